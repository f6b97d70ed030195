package world

// Every table gets these. A result's order counts only if the name has "Sorted".
var everyTableReads = []string{
	"Get :one SELECT {out id}, {out parent}, {out a}, {out b}, {out parity} FROM {t} WHERE id = {$ id}",
	"ByCode :one SELECT {out id}, {out n} FROM {t} WHERE code = {$ code}",
	"Children :many SELECT {out id}, {out x}, {out n} FROM {t} WHERE parent = {$ parent}",
	"Count :one SELECT {int}count(*) FROM {t} WHERE parent = {$ parent}",
	"CountByCode :one SELECT {int}count(*) FROM {t} WHERE code = {$ code}",
	"SortedPage :many SELECT {out id}, {out b} FROM {t} ORDER BY n, id LIMIT 2 OFFSET 1",
	"Stamps :many SELECT {out id}, {out stamp} FROM {t} WHERE stamp = {$ stamp}",
	"Parity :many SELECT {out id} FROM {t} WHERE parity = {$ parity}",
	"Ref :many SELECT {out t.ref}, {out? r.n} FROM {t} t LEFT JOIN {r} r ON r.id = t.ref WHERE t.a = {$ a}",
	"InnerRef :many SELECT {out t.ref}, {out r.n} FROM {t} t JOIN {r} r ON r.id = t.ref",
	"Gaps :many SELECT {int}v::bigint, {out? t.id} FROM generate_series(0, 4) v LEFT JOIN {t} t ON t.n = v " +
		"WHERE t.id IS NULL",
	"Family :many SELECT {out p.id}, {out? t.id} FROM {p} p LEFT JOIN {t} t ON t.parent = p.id " +
		"WHERE t.n IS NULL OR t.n > 1",
}

// Each of these goes to one table.
var reads = []string{
	"Both :many SELECT {out id}, {out n} FROM {t} WHERE {col x} = {$ x} AND {col y} = {$ y}",
	"Either :many SELECT {out id} FROM {t} WHERE {col x} = {$ x} OR n = {$ n}",
	"Constant :many SELECT {out id}, {out y} FROM {t} WHERE {col x} = {lit x} AND n >= {$ n}",
	"Nulls :many SELECT {out id} FROM {t} WHERE {col x} IS NOT DISTINCT FROM {$ x}",
	"Any :many SELECT {out id}, {out x} FROM {t} WHERE id = ANY({$[] id})",
	"Unnest :many SELECT {out t.id}, {out t.n} FROM unnest({$[] x}) v(v) JOIN {t} t ON t.{col x} = v",
	"First :one SELECT {out id}, {out y} FROM {t} WHERE {col x} = {$ x} ORDER BY n, id",
	"SortedTop :many SELECT {out id}, {out y} FROM {t} WHERE n < {$ n} ORDER BY {col x}, id LIMIT 2",
	"Sum :one SELECT {int}sum(n)::bigint FROM {t} WHERE {col x} = {$ x}",
	"Exists :one SELECT {int}(EXISTS (SELECT FROM {t} WHERE id = {$ id} AND n > 1))::int",
	"Groups :many SELECT {out g}, {int}count(*) FROM {t} GROUP BY 1",
	"Having :many SELECT {out n}, {int}count(*) FROM {t} GROUP BY n HAVING count(*) < 2",
	"Distinct :many SELECT DISTINCT ON (parity) {out id} FROM {t} ORDER BY parity, id",
	"Window :many SELECT {out id}, {int}count(*) OVER () FROM {t} ORDER BY id LIMIT 1",
	"Ranked :many SELECT {out id}, {int}r FROM (SELECT id, rank() OVER (ORDER BY n) r FROM {t}) s WHERE id = {$ id}",
	"InTop :many SELECT {out id} FROM (SELECT * FROM {t} ORDER BY n, id LIMIT 2) s WHERE id = {$ id}",
	"Series :many SELECT {out id}, {int}generate_series(1, n) FROM {t}",
	"View :many SELECT {out id}, {out y} FROM {t}_view WHERE {col x} = {$ x}",
	"Union :many SELECT {out id} FROM {t} WHERE {col x} = {$ x} UNION ALL SELECT id FROM {t} WHERE n = {$ n}",
	"Except :many SELECT {out n} FROM {t} EXCEPT SELECT n FROM {p} WHERE id = {$ p.id}",

	"WithParent :one SELECT {out t.id}, {out t.parent}, {out p.n} FROM {t} t JOIN {p} p ON p.id = t.parent " +
		"WHERE t.id = {$ id}",
	"Parents :many SELECT {out t.id}, {out p.id}, {out p.b} FROM {t} t, {p} p " +
		"WHERE p.id = t.parent AND t.{col x} = {$ x}",
	"FilteredParents :many SELECT {out t.id}, {out p.id} FROM {t} t JOIN {p} p ON p.id = t.parent WHERE p.n > 1",
	"SortedByParent :many SELECT {out t.id}, {out p.id} FROM {t} t JOIN {p} p ON p.id = t.parent " +
		"ORDER BY p.n, t.id LIMIT 1",
	"OfParent :many SELECT {out t.id}, {out p.a} FROM {p} p JOIN {t} t ON t.parent = p.id WHERE p.id = {$ p.id}",
	"OnlyRef :many SELECT {out t.id}, {out? r.id} FROM {t} t LEFT JOIN {r} r ON r.id = t.ref",
	"LeftOn :many SELECT {out p.id}, {out? t.id} FROM {p} p LEFT JOIN {t} t ON t.parent = p.id AND p.id = {$ p.id}",
	"RightOn :many SELECT {out? p.id}, {out t.id} FROM {p} p RIGHT JOIN {t} t ON t.parent = p.id AND t.id = {$ id}",
	"Full :many SELECT {out? r.id}, {out? t.id} FROM {r} r FULL JOIN {t} t ON t.ref = r.id AND t.n = {$ n}",
	"Using :many SELECT {out t.id}, {out p.id} FROM {t} t JOIN {p} p USING (n) WHERE n = {$ n}",
	"Siblings :many SELECT {out u.id} FROM {t} t JOIN {t} u ON u.parent = t.parent WHERE t.id = {$ id}",
	"Childless :many SELECT {out p.id} FROM {p} p WHERE NOT EXISTS (SELECT FROM {t} WHERE parent = p.id AND n = {$ n})",
	"In :many SELECT {out p.id} FROM {p} p WHERE id IN (SELECT parent FROM {t} WHERE {col x} = {$ x})",
	"NotIn :many SELECT {out p.id} FROM {p} p WHERE id = {$ p.id} AND id NOT IN (SELECT parent FROM {t})",
	"Scalar :one SELECT {out p.id}, {int}(SELECT count(*) FROM {t} WHERE parent = p.id) FROM {p} p WHERE id = {$ p.id}",
	"Lateral :many SELECT {out p.id}, {out t.id} FROM {p} p, " +
		"LATERAL (SELECT id FROM {t} WHERE parent = p.id ORDER BY n, id LIMIT 1) t WHERE p.n = {$ n}",
	"CTE :many WITH c AS (SELECT * FROM {t}) SELECT {out t.id}, {out u.n} FROM c t, c u " +
		"WHERE t.id = {$ id} AND u.n > t.n",
	"Recursive :many WITH RECURSIVE c AS (SELECT id, n FROM {t} WHERE id = {$ id} " +
		"UNION SELECT t.id, t.n FROM {t} t JOIN c ON t.n = c.n + 1) SELECT {out id} FROM c",
	"Function :many SELECT {out id}, {int}total() FROM {t} WHERE id = {$ id}",
}

func (w *World) addReads() {
	for _, t := range w.tables {
		for _, template := range everyTableReads {
			w.add(t, "Read"+template)
		}
		if t.id.kind == text || t.id.kind == citext {
			w.add(t, "ReadCut :many SELECT {out id} FROM {t} WHERE id = {$text}::varchar(1)")
		}
	}
	for _, template := range reads {
		w.add(pick(w, w.tables...), "Read"+template)
	}
}
