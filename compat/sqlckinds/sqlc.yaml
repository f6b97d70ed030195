version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: [query.sql, pgx.sql]
    gen:
      go:
        package: pgxdb
        out: pgxdb
        sql_package: pgx/v5
        emit_interface: true
        emit_methods_with_db_argument: true
        emit_params_struct_pointers: true
        emit_result_struct_pointers: true
        emit_pointers_for_null_types: true
        rename: {team_id: Club}
        overrides:
          - {column: teams.id, go_type: string}
  - engine: postgresql
    schema: migrations
    queries: [query.sql, std.sql]
    gen:
      go:
        package: stddb
        out: stddb
        emit_interface: true
        emit_prepared_queries: true
        emit_exported_queries: true
        wrap_errors: true
