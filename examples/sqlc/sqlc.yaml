version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: query.sql
    gen:
      go:
        package: library
        out: .
        sql_package: pgx/v5
        emit_interface: true
