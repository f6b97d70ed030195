package query_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/generator/pg/query"
	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/tables"
)

const ddl = `
CREATE TABLE authors (id bigserial PRIMARY KEY, email citext NOT NULL UNIQUE, name text, score numeric);
CREATE TABLE books (
	id int PRIMARY KEY, author_id bigint NOT NULL REFERENCES authors ON DELETE CASCADE, editor_id bigint,
	title text, tags text[], slug text GENERATED ALWAYS AS (lower(title)) STORED);
CREATE VIEW titles AS SELECT * FROM books WHERE title IS NOT NULL;
CREATE VIEW recent AS SELECT id FROM books WHERE now() > '2020-01-01';
CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM books;
CREATE TABLE secrets (id int);
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;

CREATE TABLE notes (id int PRIMARY KEY, owner int, touched timestamptz);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN NEW.touched = now(); NEW.owner := 1; RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION touch();

CREATE TABLE folders (id int PRIMARY KEY);
CREATE TABLE files (id int PRIMARY KEY, folder int REFERENCES folders ON DELETE CASCADE);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN INSERT INTO notes VALUES (OLD.id); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER DELETE ON files FOR EACH ROW EXECUTE FUNCTION audit();
CREATE RULE quiet AS ON UPDATE TO folders DO INSTEAD NOTHING;

CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT n * 2';
CREATE FUNCTION lies() RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT count(*) FROM books';
CREATE FUNCTION purge() RETURNS void LANGUAGE sql AS 'DELETE FROM books';
CREATE FUNCTION indirect() RETURNS void LANGUAGE plpgsql AS 'BEGIN PERFORM purge(); END';

CREATE TABLE events (id int NOT NULL, kind int NOT NULL) PARTITION BY LIST (kind);
CREATE TABLE clicks PARTITION OF events FOR VALUES IN (1);
`

var placeholder = regexp.MustCompile(`\$[0-9]`)

// analyze calls the parameters p1, p2... and the result's columns r1, r2...
// A statement that starts with "one:" returns its first row only.
func analyze(t *testing.T, sql string) query.Analysis {
	t.Helper()
	s, problem := schema.Parse("schema.sql", ddl)
	if problem != nil {
		t.Fatal(problem)
	}
	call := query.Call{Results: []string{"r1", "r2", "r3", "r4"}}
	call.SQL, call.FirstRow = strings.CutPrefix(sql, "one:")
	for _, param := range placeholder.FindAllString(sql, -1) {
		for len(call.Params) < int(param[1]-'0') {
			call.Params = append(call.Params, fmt.Sprint("p", len(call.Params)+1))
		}
	}
	analysis, err := query.Analyze(s, call)
	if err != nil {
		t.Fatal(err)
	}
	return analysis
}

func describe(statement tables.Statement) string {
	var words []string
	add := func(when bool, format string, args ...any) {
		if when {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	for _, o := range statement.Occurrences {
		add(true, "%s(%s)", o.Table, o.Bound)
		add(len(o.Shown) > 0, "shows(%s)", o.Shown)
		add(len(o.Lookup) > 0, "lookup(%s)", o.Lookup)
		add(o.Referenced, "referenced")
		add(o.Aggregated, "hidden")
		add(o.Nullable, "nullable")
		add(o.Offset, "offset")
		add(o.Unique, "unique")
	}
	for _, c := range statement.Changes {
		add(true, "%s %s", c.Op, c.Table)
		add(len(c.Old) > 0, "old(%s)", c.Old)
		add(len(c.New) > 0, "new(%s)", c.New)
		add(len(c.Set) > 0, "set%v", c.Set)
	}
	return strings.Join(words, " ")
}

type example struct{ sql, want string }

func check(t *testing.T, examples []example) {
	for _, e := range examples {
		analysis := analyze(t, e.sql)
		if got := describe(analysis.Statement); got != e.want || analysis.Opaque != "" {
			t.Errorf("%s\n got %s\nwant %s\n%s", e.sql, got, e.want, analysis.NotCached)
		}
	}
}

func TestBinding(t *testing.T) {
	check(t, []example{
		{"SELECT 1 FROM books WHERE $1 = author_id AND title = 'a'", `books(author_id=p1,title="a")`},
		{"SELECT 1 FROM books WHERE id = ANY($1::int[])", "books(id=each(p1))"},
		{"SELECT 1 FROM books JOIN unnest($1::int[]) u(id) USING (id)", "books(id=each(p1))"},
		{"SELECT 1 FROM books WHERE id = $1 OR id = $2", "books()"},
		{"SELECT 1 FROM books WHERE ($1::int IS NULL OR id = $1)", "books()"},
		{"SELECT 1 FROM books WHERE NOT id = $1 AND author_id > $2", "books()"},
		{"SELECT 1 FROM books WHERE title = $1::varchar(3)", "books()"},
		{"SELECT 1 FROM books WHERE id = $1::numeric", "books()"},
		{"SELECT 1 FROM authors WHERE score = $1", "authors()"},
		{"SELECT 1 FROM titles WHERE id = $1", "books(id=p1)"},
		{"SELECT 1 FROM clicks WHERE id = $1", "events(id=p1)"},

		{
			"SELECT 1 FROM authors a, books b WHERE a.id = b.author_id AND a.id = $1",
			"authors(id=p1) books(author_id=p1)",
		},
		{"SELECT 1 FROM authors a LEFT JOIN books b ON a.id = $1 AND b.id = $2", "authors() books(id=p2) nullable"},
		{
			"SELECT 1 FROM authors a RIGHT JOIN books b ON a.id = $1 AND b.id = $2",
			"authors(id=p1) nullable books()",
		},
		{"SELECT 1 FROM authors a FULL JOIN books b ON a.id = $1", "authors() nullable books() nullable"},

		{
			"SELECT 1 FROM authors a WHERE id = $1 AND NOT EXISTS (SELECT FROM books WHERE author_id = a.id)",
			"authors(id=p1) books(author_id=p1) hidden",
		},
		{
			"SELECT 1 FROM authors a WHERE NOT EXISTS (SELECT FROM books WHERE a.id = $1)",
			"authors() books() hidden",
		},
		{
			"SELECT 1 FROM authors WHERE id IN (SELECT author_id FROM books WHERE author_id = $1)",
			"authors(id=p1) books(author_id=p1) hidden",
		},
		{"SELECT 1 FROM (SELECT * FROM books LIMIT 5) b WHERE id = $1", "books() hidden"},
		{"SELECT 1 FROM (SELECT id, rank() OVER (ORDER BY title) FROM books) b WHERE id = $1", "books() hidden"},
		{"SELECT 1 FROM (SELECT DISTINCT ON (title) id FROM books) b WHERE id = $1", "books() hidden"},
		{"SELECT 1 FROM (SELECT id FROM books GROUP BY id) b WHERE id = $1", "books(id=p1) hidden"},
		{"WITH b AS (SELECT * FROM books) SELECT 1 FROM b, b c WHERE b.id = $1", "books(id=p1) books()"},
		{
			`WITH RECURSIVE r AS (SELECT id FROM books WHERE id = $1
			UNION SELECT b.id FROM books b JOIN r ON b.editor_id = r.id) SELECT * FROM r`,
			"books(id=p1) hidden books() hidden",
		},
	})
}

func TestRowsShown(t *testing.T) {
	const joined = "SELECT b.author_id, a.score FROM books b JOIN authors a ON a.id = b.author_id"
	check(t, []example{
		{"SELECT id, tags FROM books OFFSET 1", "books() shows(id=r1) offset"},
		{"SELECT DISTINCT id FROM books", "books() hidden"},
		{"SELECT id, count(*) OVER () FROM books", "books() hidden"},
		{"one:SELECT id FROM authors WHERE email = $1", "authors(email=p1) shows(id=r1) unique"},
		{"one:SELECT id FROM authors WHERE name = $1", "authors(name=p1) shows(id=r1)"},

		{joined, "books() shows(author_id=r1) authors() shows(id=r1) lookup(id=r1) referenced"},
		{joined + " WHERE a.name > 'a'", "books() shows(author_id=r1) authors() shows(id=r1)"},
		{joined + " ORDER BY name LIMIT 10", "books() shows(author_id=r1) authors() shows(id=r1)"},

		{
			"SELECT editor_id FROM books JOIN authors a ON a.id = editor_id",
			"books() shows(editor_id=r1) authors() shows(id=r1)",
		},
		{
			"SELECT editor_id FROM books LEFT JOIN authors a ON a.id = editor_id",
			"books() shows(editor_id=r1) authors() shows(id=r1) lookup(id=r1) nullable",
		},
		{
			"SELECT a.id FROM books LEFT JOIN authors a ON a.id = editor_id",
			"books() authors() shows(id=r1) nullable",
		},
		{
			"SELECT editor_id FROM books LEFT JOIN authors a ON true WHERE a.id = editor_id",
			"books() shows(editor_id=r1) authors() shows(id=r1) nullable",
		},
	})
}

func TestColumnsUsed(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT count(*) FROM books":                                  "[] []",
		"SELECT title AS t FROM books WHERE id = 1 ORDER BY t":        "[id title] [id title]",
		"SELECT id, unnest(tags) FROM books":                          "[id tags] [tags]",
		"SELECT to_json(f) FROM files f":                              "[id folder] []",
		"SELECT id, (SELECT 1 WHERE b.title > '') FROM books b":       "[id title] [title]",
		"SELECT 1 FROM (SELECT id + 1 AS n FROM books) b WHERE n > 1": "[id] [id]",
		"SELECT id FROM clicks":                                       "[id kind] [id kind]",
	} {
		o := analyze(t, sql).Occurrences[0]
		if got := fmt.Sprint(o.Mentions, o.Filters); got != want {
			t.Errorf("%s mentions and filters on %s, want %s", sql, got, want)
		}
	}
}

func TestWrites(t *testing.T) {
	check(t, []example{
		{"one:INSERT INTO authors (email) VALUES ($1) RETURNING id", "insert authors new(email=p1,id=r1,name=nil)"},
		{
			"INSERT INTO files VALUES ($1, 1), ($2, NULL)",
			"insert files new(folder=1,id=p1) insert files new(folder=nil,id=p2)",
		},
		{"INSERT INTO files SELECT unnest($1::int[]), $2", "insert files new(folder=p2,id=each(p1))"},
		{"INSERT INTO files SELECT * FROM unnest($1::int[], $2::int[])", "insert files new(folder=each(p2))"},
		{
			"INSERT INTO files VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET folder = excluded.folder",
			"insert files new(folder=p2,id=p1) update files old(id=p1) new(folder=p2) set[folder]",
		},
		{"INSERT INTO notes (id, owner) VALUES ($1, $2)", "insert notes new(id=p1)"},

		{"UPDATE notes SET owner = $2 WHERE id = $1", "update notes old(id=p1) set[owner touched]"},
		{
			"UPDATE titles SET (title, tags) = ($2, $3) WHERE id = $1",
			"update books old(id=p1) new(title=p2) set[title tags]",
		},
		{
			"one:UPDATE books SET title = upper(title) WHERE id = $1 RETURNING author_id, title, slug",
			"update books old(author_id=r1,id=p1) new(slug=r3,title=r2) set[title]",
		},
		{"one:DELETE FROM books WHERE title = $1 RETURNING id", "delete books old(title=p1)"},
		{"one:DELETE FROM books WHERE id = (SELECT id FROM books LIMIT 1) RETURNING id", "delete books old(id=r1)"},
		{"one:DELETE FROM books b WHERE id = (SELECT b.id) RETURNING id", "delete books"},
		{
			"DELETE FROM books USING authors a WHERE a.id = author_id AND a.id = $1",
			"delete books old(author_id=p1)",
		},

		{
			"WITH gone AS (DELETE FROM books WHERE id = $1 RETURNING *) SELECT id FROM gone",
			"delete books old(id=p1)",
		},
		{"TRUNCATE authors CASCADE", "delete authors delete books"},
		{
			`MERGE INTO books b USING authors a ON a.id = b.id
			WHEN MATCHED THEN UPDATE SET title = $1 WHEN NOT MATCHED THEN DO NOTHING`,
			"update books set[title]",
		},
	})
}

func TestReadsThatAreNotCached(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT id FROM books FOR UPDATE":                     "locks rows",
		"SELECT id FROM books WHERE now() > $1":               "now()",
		"SELECT id, CURRENT_DATE FROM books":                  "CURRENT_DATE",
		"SELECT id FROM notes WHERE touched > 'Today'":        "'today'",
		"SELECT * FROM recent":                                "now()",
		"SELECT id, nextval('s') FROM books":                  "nextval()",
		"SELECT id, lies() FROM books":                        "lies()",
		"SELECT mystery(id) FROM books":                       "cannot tell what that does",
		"SELECT * FROM pg_catalog.pg_class":                   "no table pg_class",
		"SELECT * FROM totals":                                "materialised view totals",
		"SELECT * FROM secrets":                               "row security",
		"SELECT xmin FROM books":                              "system column",
		"SELECT missing FROM books":                           "no column missing",
		"SELECT id FROM books TABLESAMPLE SYSTEM (1)":         "RangeTableSample",
		"SELECT JSON_ARRAYAGG(id) FROM books":                 "JsonArrayAgg",
		"SELECT (SELECT max(b.id) FROM authors) FROM books b": "outer query",
		"SELECT 1": "no table",
		"SELECT twice(id), lower(title) FROM books": "",
	} {
		analysis := analyze(t, sql)
		cached := len(analysis.Occurrences) > 0
		if !strings.Contains(analysis.NotCached, want) || cached != (want == "") || analysis.Opaque != "" {
			t.Errorf("%s: got %+v, want the reason %q", sql, analysis, want)
		}
	}
}

func TestOpaqueWrites(t *testing.T) {
	for sql, want := range map[string]string{
		"DELETE FROM files":                    "trigger audit on files",
		"DELETE FROM folders":                  "trigger audit on files",
		"UPDATE folders SET id = 1":            "rule quiet",
		"SELECT purge()":                       "purge()",
		"SELECT indirect()":                    "indirect()",
		"CALL mystery()":                       "mystery()",
		"UPDATE books SET title = mystery()":   "mystery()",
		"UPDATE books SET missing = 1":         "no column missing",
		"DELETE FROM missing":                  "no table missing",
		"DO 'BEGIN END'":                       "DoStmt",
		"DELETE FROM books; DELETE FROM notes": "2 statements",
	} {
		if got := analyze(t, sql).Opaque; !strings.Contains(got, want) {
			t.Errorf("%s is opaque because %q, want %q", sql, got, want)
		}
	}
}

func TestDoublingCTEsAreRefusedQuickly(t *testing.T) {
	sql := "WITH c0 AS (SELECT id FROM books)"
	for i := range 60 {
		sql += fmt.Sprintf(", c%d AS (SELECT a.id FROM c%d a, c%[2]d b)", i+1, i)
	}
	if got := analyze(t, sql+" SELECT * FROM c60").NotCached; !strings.Contains(got, "more than 500") {
		t.Errorf("it is not cached because %q", got)
	}
}
