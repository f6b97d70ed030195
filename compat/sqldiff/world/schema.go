// Package world makes a random schema with random queries, and writes them as sqlc would.
package world

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A kind is a SQL type, with the Go types that sqlc may give it under various options and overrides.
type kind struct {
	sql               string
	plain, nullable   []string
	literal, sequence string // a constant, and a default that makes keys
	// loose is set if equal values can be told apart, so that GROUP BY could show either.
	loose bool
}

var (
	texts         = []string{"string"}
	nullableTexts = []string{"pgtype.Text", "*string", "sql.NullString"}

	integer = &kind{
		sql: "bigint", plain: []string{"int64", "int32"}, nullable: []string{"pgtype.Int8", "*int32", "sql.NullInt64"},
		literal: "1", sequence: "nextval('keys')",
	}
	uuid = &kind{
		sql: "uuid", plain: []string{"pgtype.UUID", "workload.UUID"},
		nullable: []string{"pgtype.UUID", "*workload.UUID"},
		literal:  "'ab000000-0000-0000-0000-000000000001'",
		sequence: "('ab000000-0000-0000-0000-00000000000' || nextval('keys'))::uuid",
	}
	text    = &kind{sql: "text", plain: texts, nullable: nullableTexts, literal: "'a'", sequence: letter}
	citext  = &kind{sql: "citext", plain: texts, nullable: nullableTexts, literal: "'A'", sequence: letter, loose: true}
	varchar = &kind{sql: "varchar(2)", plain: texts, nullable: nullableTexts, literal: "'b'"}
	char    = &kind{sql: "char(3)", plain: texts, nullable: nullableTexts, literal: "'a '"}
	enum    = &kind{
		sql: "mood", plain: []string{"workload.Mood"}, nullable: []string{"*workload.Mood"}, literal: "'ok'",
	}
	boolean = &kind{sql: "bool", plain: []string{"bool"}, nullable: []string{"pgtype.Bool", "*bool"}, literal: "true"}
	numeric = &kind{
		sql: "numeric", plain: []string{"workload.Decimal"}, nullable: []string{"*workload.Decimal"},
		literal: "1.0", loose: true,
	}
	// This collation ignores punctuation, which tags do not.
	collated = &kind{sql: "text COLLATE loose", plain: texts, nullable: nullableTexts, literal: "'a'", loose: true}
)

const letter = "chr(97 + nextval('keys')::int % 4)"

// cast is the type's name without a length or a collation.
func (k *kind) cast() string { return k.sql[:strings.IndexAny(k.sql+" ", " (")] }

type column struct {
	name string
	*kind
	null bool
}

// Every table has the same columns, of different types.
type table struct {
	name        string
	parentTable *table // which parent refers to
	refTable    *table // which ref refers to, without a foreign key

	id, parent, ref, code, a, b, n *column
	parity                         *column // generated from n
	stamp                          *column // set by a trigger
}

// A World is a schema and its queries.
type World struct {
	random  *rand.Rand
	tables  []*table
	queries []*query
	ddl     strings.Builder
}

func pick[T any](w *World, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func shuffled[T any](w *World, items ...T) []T {
	w.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// New makes the world of a seed.
func New(seed uint64) *World {
	w := &World{random: rand.New(rand.NewPCG(seed, 0))}
	w.ddl.WriteString(prelude)
	ids := shuffled(w, integer, uuid, pick(w, text, citext))
	codes := shuffled(w, citext, numeric, collated)
	actions := shuffled(w, "CASCADE", "SET NULL", pick(w, "CASCADE", "SET DEFAULT", "NO ACTION"))
	for i, id := range ids {
		w.tables = append(w.tables, &table{name: fmt.Sprint("t", i), id: &column{"id", id, false}})
	}
	for i, t := range w.tables {
		t.parentTable = w.tables[max(i-1, 0)] // The first refers to itself.
		t.refTable = pick(w, w.tables...)
		t.parent = &column{"parent", t.parentTable.id.kind, i == 0 || actions[i] != "CASCADE"}
		t.ref = &column{"ref", t.refTable.id.kind, true}
		t.code = &column{"code", codes[i], true}
		t.a = &column{"a", pick(w, integer, text, enum, boolean), pick(w, true, false)}
		t.b = &column{"b", pick(w, integer, uuid, text, citext, varchar, char), true}
		t.n = &column{"n", integer, false}
		t.parity = &column{"parity", integer, true}
		t.stamp = &column{"stamp", integer, false}
		w.createTable(t, actions[i])
	}
	w.addReads()
	w.addWrites()
	w.addFamilies()
	return w
}

const prelude = `
CREATE EXTENSION citext;
CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1-ka-shifted', deterministic = false);
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
CREATE SEQUENCE keys MINVALUE 0 MAXVALUE 4 CYCLE;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	NEW.stamp := (NEW.stamp + 1) % 3;
	RETURN NEW;
END $$;
CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
	RETURN (SELECT sum(n) FROM t1);
END $$;
`

func (c *column) definition() string {
	if c.null {
		return c.name + " " + c.sql
	}
	return c.name + " " + c.sql + " NOT NULL"
}

// createTable takes a roundabout way, as migrations do.
func (w *World) createTable(t *table, onDelete string) {
	parentDefault := ""
	if onDelete == "SET DEFAULT" {
		parentDefault = " DEFAULT " + t.parent.literal
	}
	statements := []string{
		fmt.Sprintf("CREATE TABLE draft (%s PRIMARY KEY DEFAULT %s, %s%s, %s, %s UNIQUE, %s UNIQUE, renamed real)",
			t.id.definition(), t.id.sequence, t.parent.definition(), parentDefault, t.ref.definition(),
			t.code.definition(), t.a.definition()),
		"ALTER TABLE draft DROP CONSTRAINT draft_a_key, ADD n bigint NOT NULL DEFAULT 0",
		"ALTER TABLE draft RENAME renamed TO b",
		fmt.Sprintf("ALTER TABLE draft ALTER b TYPE %s USING NULL", t.b.sql),
		"ALTER TABLE draft RENAME TO {t}",
		"ALTER TABLE {t} ADD parity bigint GENERATED ALWAYS AS (n % 2) STORED, ADD stamp bigint NOT NULL DEFAULT 0",
		fmt.Sprintf("ALTER TABLE {t} ADD FOREIGN KEY (parent) REFERENCES %s ON DELETE %s ON UPDATE CASCADE",
			t.parentTable.name, onDelete),
		"CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON {t} FOR EACH ROW EXECUTE FUNCTION stamp()",
		"CREATE VIEW {t}_view AS SELECT * FROM {t} WHERE n < 3",
	}
	for _, statement := range statements {
		w.ddl.WriteString(strings.ReplaceAll(statement, "{t}", t.name) + ";\n")
	}
}
