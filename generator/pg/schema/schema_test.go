package schema_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/generator/pg/schema"
)

// describe writes a schema as "table(column:kind...) key[...] child>parent/ondelete".
func describe(s *schema.Schema) string {
	var words []string
	summary := s.Tables()
	for _, name := range slices.Sorted(maps.Keys(summary.Tables)) {
		table := summary.Tables[name]
		var columns []string
		for _, column := range table.Columns {
			text := strings.TrimSuffix(column.Name+":"+string(column.Kind), ":")
			columns = append(columns, strings.Join(append([]string{text}, column.Inputs...), "<"))
		}
		words = append(words, name+"("+strings.Join(columns, " ")+")")
		for _, key := range table.Keys {
			words = append(words, fmt.Sprint("key", key))
		}
		if table.Triggered != nil {
			words = append(words, fmt.Sprint("sets", table.Triggered))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(summary.Views)) {
		words = append(words, fmt.Sprint(name, "=", summary.Views[name]))
	}
	for _, c := range summary.Cascades {
		words = append(words, fmt.Sprint(c.Child, c.ChildColumns, ">", c.Parent, c.ParentColumns, "/", int(c.OnDelete)))
	}
	return strings.Join(words, " ")
}

func trigger(body string) string {
	return `CREATE TABLE t (a real, "B" real, c real);
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN ` + body + ` END $$;
		CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f();`
}

func TestReplay(t *testing.T) {
	const family = `CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p ON DELETE CASCADE);`
	long := strings.Repeat("n", 60)
	for name, c := range map[string]struct{ ddl, want string }{
		"types": {
			`CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN id AS uuid;
			CREATE COLLATION loose (provider = icu, locale = 'und', deterministic = false);
			CREATE TABLE t (a serial, b mood, c id, d text COLLATE loose, e numeric, f int[], g varchar(3))`,
			"t(a:integer b:text c:uuid d e f g:text)",
		},
		"keys": {
			`CREATE TABLE t (a real UNIQUE, b real UNIQUE DEFERRABLE, c real, PRIMARY KEY (b, c));
			CREATE UNIQUE INDEX ON t (c) WHERE a > 0;
			CREATE UNIQUE INDEX ON t (abs(c)); CREATE UNIQUE INDEX ON t (a, c)`,
			"t(a b c) key[b c] key[a] key[a c]",
		},
		"keys dropped by their default names": {
			`CREATE TABLE t (a real PRIMARY KEY, b real UNIQUE, c real);
			CREATE INDEX ON t (c); CREATE UNIQUE INDEX ON t (c);
			ALTER TABLE t RENAME TO u; ALTER TABLE u DROP CONSTRAINT t_b_key; DROP INDEX t_c_idx1`,
			"u(a b c) key[a]",
		},
		"a default name that is cut short": {
			"CREATE TABLE " + long + " (a real UNIQUE, b real UNIQUE); ALTER TABLE " + long +
				" DROP CONSTRAINT " + long[:57] + "_a_key",
			long + "(a b) key[b]",
		},
		"a foreign key is replaced": {
			family + `ALTER TABLE c ADD CONSTRAINT c_p_fkey FOREIGN KEY (p) REFERENCES p ON DELETE SET NULL,
				DROP CONSTRAINT c_p_fkey`,
			"c(p:integer) p(id:integer) key[id] c[p]>p[id]/2",
		},
		"renames": {
			family + `CREATE VIEW v AS SELECT * FROM c; ALTER TABLE p RENAME id TO n; ALTER TABLE c RENAME TO d;
			CREATE SCHEMA s; ALTER TABLE d SET SCHEMA s`,
			"p(n:integer) key[n] s.d(p:integer) v=[s.d] s.d[p]>p[n]/1",
		},
		"drops": {family + `CREATE VIEW v AS SELECT * FROM p; DROP TABLE p CASCADE`, "c(p:integer)"},
		"columns": {
			`CREATE TABLE t (a int UNIQUE, b int); CREATE TABLE IF NOT EXISTS t (z int);
			ALTER TABLE t DROP a, ALTER b TYPE numeric, ADD c int GENERATED ALWAYS AS (b + 1) STORED`,
			"t(b c:integer<b)",
		},
		"partitions": {
			`CREATE TABLE t (a real PRIMARY KEY) PARTITION BY RANGE (a); CREATE TABLE a PARTITION OF t DEFAULT;
			CREATE TABLE b (a real); ALTER TABLE t ATTACH PARTITION b FOR VALUES FROM (1) TO (2)`,
			"t(a) key[a]",
		},
		"a key does not reach heirs": {
			`CREATE TABLE t (a real PRIMARY KEY); CREATE TABLE h (b real) INHERITS (t)`, "t(a b)",
		},
		"a dump": {
			"\\restrict x\nSET lock_timeout = 0; SELECT pg_catalog.set_config('search_path', '', false);\n" +
				"CREATE TABLE public.t (a real); CREATE SEQUENCE public.s; ALTER TABLE public.s OWNER TO me;\n" +
				"ALTER TABLE ONLY public.t ADD CONSTRAINT k PRIMARY KEY (a);\n\\unrestrict x\n",
			"t(a) key[a]",
		},
		"a trigger sets columns": {
			trigger(`IF TG_OP = 'UPDATE' THEN NEW.A = 1; END IF; new."B" := NEW.c; RETURN NEW;`), "t(a B c) sets[a B]",
		},
		"a trigger selects into a column": {trigger(`SELECT 1 INTO NEW.c; RETURN NEW;`), "t(a B c) sets[c]"},
		"a trigger selects into NEW":      {trigger(`SELECT * INTO NEW FROM t; RETURN NEW;`), "t(a B c) sets[a B c]"},
		"a trigger returns another row":   {trigger(`r := NEW; RETURN r;`), "t(a B c) sets[a B c]"},
		"a trigger's function is replaced": {
			trigger(`RETURN NEW;`) + `CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
				AS 'BEGIN NEW.c = 1; RETURN NEW; END'`,
			"t(a B c) sets[c]",
		},
		"a trigger's function is replaced in a renamed schema": {
			`CREATE SCHEMA a; CREATE TABLE t (c real);
				CREATE FUNCTION a.f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
				CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION a.f();
				ALTER SCHEMA a RENAME TO b;
				CREATE OR REPLACE FUNCTION b.f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.c = 1; RETURN NEW; END'`,
			"t(c) sets[c]",
		},
		"a trigger is dropped": {trigger(`NEW.a = 1; RETURN NEW;`) + "DROP TRIGGER g ON t", "t(a B c)"},
	} {
		s, problem := schema.Parse("s.sql", c.ddl)
		if problem != nil {
			t.Errorf("%s: %v", name, problem)
		} else if got := describe(s); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for ddl, want := range map[string]string{
		"-- é\n  DO $$ BEGIN END $$":                "s.sql:2:3: cachegen cannot tell what a DO block does",
		"SELECT 1;\nSELECT create_hypertable('t')":  "s.sql:2:1: cachegen cannot tell what create_hypertable() does",
		"ALTER TABLE t ADD a int":                   "s.sql:1:1: no earlier statement creates t; point //cache:schema",
		"CREATE TABLE t (); ALTER TABLE t DROP a":   "s.sql:1:20: no earlier statement gives t a column a",
		"BEGIN; CREATE TABLE t (); ROLLBACK":        "ROLLBACK",
		"DROP OWNED BY me":                          "DropOwnedStmt",
		"CREATE TABLE é (\n id int AUTO_INCREMENT)": "s.sql:2:9: syntax error at or near",
		"CREATE TABLE `t` ()":                       "reads PostgreSQL only",
		"\xff\xfeC\x00R\x00":                        "save it as UTF-8",
	} {
		if _, problem := schema.Parse("s.sql", ddl); problem == nil || !strings.Contains(problem.String(), want) {
			t.Errorf("%q: got %v, want %q", ddl, problem, want)
		}
	}
}

func directory(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestMigrations(t *testing.T) {
	const create, alter, drop = "CREATE TABLE t (a real);\n", "ALTER TABLE t ADD b real;\n", "DROP TABLE t;\n"
	var checksums []uint64
	for tool, files := range map[string]map[string]string{
		"golang-migrate": {"9_a.up.sql": create, "9_a.down.sql": drop, "10_b.up.sql": alter, "embed.go": ""},
		"goose": {
			"001_a.sql": "-- +goose Up\n-- +goose StatementBegin\n" + create + "-- +goose Down\n" + drop,
			"002_b.sql": "-- +goose down\n" + drop + "-- +goose up\n" + alter,
		},
		"dbmate, saved on Windows": {
			"20240101_a.sql": strings.ReplaceAll("\ufeff-- migrate:up\n"+create+"-- migrate:down\n"+drop, "\n", "\r\n"),
			"20240102_b.sql": "-- migrate:up transaction:false\n" + alter,
		},
	} {
		s, problem := schema.Load(directory(t, files))
		if problem != nil {
			t.Fatalf("%s: %v", tool, problem)
		}
		if got := describe(s); got != "t(a b)" {
			t.Errorf("%s: got %s", tool, got)
		}
		checksums = append(checksums, s.Checksum)
	}
	other, _ := schema.Parse("s.sql", create+"ALTER TABLE t ADD c real")
	if len(slices.Compact(checksums)) != 1 || checksums[0] == other.Checksum {
		t.Errorf("equal statements have the checksums %x, and others %x", checksums, other.Checksum)
	}
}

func TestDirectoriesThatCannotBeFollowed(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"has no .sql files": {"README": ""},
		"a migration in Go": {"1_a.sql": "", "2_b.go": ""},
	} {
		if _, problem := schema.Load(directory(t, files)); problem == nil || !strings.Contains(problem.Message, want) {
			t.Errorf("got %v, want %q", problem, want)
		}
	}
}
