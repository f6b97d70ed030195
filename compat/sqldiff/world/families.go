package world

import "fmt"

// A partitioned table, and one with an heir. Both refer to the table that their queries are made for.
const families = `
CREATE TABLE events (parent %[1]s NOT NULL REFERENCES %[2]s ON DELETE CASCADE ON UPDATE CASCADE, n bigint NOT NULL)
	PARTITION BY RANGE (n);
CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (2);
CREATE TABLE late (LIKE events);
ALTER TABLE events ATTACH PARTITION late DEFAULT;
CREATE TABLE notes (n bigint PRIMARY KEY, id %[1]s NOT NULL);
CREATE TABLE memos () INHERITS (notes);
`

var familyQueries = []string{
	"ReadEvents :many SELECT {out n} FROM events WHERE parent = {$ id}",
	"ReadEarly :one SELECT {int}count(*) FROM early WHERE parent = {$ id}",
	"ReadNote :one SELECT {out id} FROM notes WHERE n = {$ n} ORDER BY id",
	"ReadMemos :many SELECT {out n}, {out id} FROM memos",

	"WriteInsertEvent :exec INSERT INTO events VALUES ({$ id}, {$ n})",
	"WriteLate :exec INSERT INTO late VALUES ({$ id}, 3)",
	"WriteMoveEvents :exec UPDATE events SET n = {$ n} WHERE parent = {$ id}",
	"WriteEmptyEarly :exec TRUNCATE early",
	"WriteNote :exec MERGE INTO notes USING (SELECT {$ n}::bigint AS k) s ON n = k " +
		"WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (k, {$ id})",
	"WriteInsertMemo :exec INSERT INTO memos VALUES ({$ n}, {$ id})",
	"WriteMoveNote :one UPDATE notes SET n = (n + 1) % 5 WHERE n = {$ n} RETURNING {out n}, {out id}",
}

func (w *World) addFamilies() {
	for _, t := range w.tables {
		if t.id.kind != integer {
			continue
		}
		fmt.Fprintf(&w.ddl, families, t.id.sql, t.name)
		for _, template := range familyQueries {
			w.add(t, template)
		}
	}
}
