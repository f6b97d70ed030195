package world

const (
	columns = "(id, parent, ref, code, a, b, n)"
	values  = "({$ id}, {$ parent}, {$ ref}, {$ code}, {$ a}, {$ b}, {$ n})"
)

// Every table gets these. The workload runs those whose names have "Insert" more often.
var everyTableWrites = []string{
	"Insert :exec INSERT INTO {t} " + columns + " VALUES " + values,
	"InsertNew :one INSERT INTO {t} (parent, a, n, stamp) VALUES ({$ parent}, {$ a}, {$ n}, {$ stamp}) " +
		"RETURNING {out id}",
	"SetN :exec UPDATE {t} SET n = {$ n} WHERE id = {$ id}",
	"SetX :execrows UPDATE {t} SET {col x} = {$ x} WHERE id = {$ id}",
	"SetCode :exec UPDATE {t} SET code = {$ code} WHERE id = {$ id}",
	"Move :one UPDATE {t} SET parent = {$ parent} WHERE id = {$ id} RETURNING {out parent}, {out a}, {out parity}",
	"Rekey :exec UPDATE {t} SET id = {$ id} WHERE id = {$ id}",
	"Delete :exec DELETE FROM {t} WHERE id = {$ id}",
	"DeleteRows :execrows DELETE FROM {t} WHERE id = ANY({$[] id}) AND n > 0",
	"BumpFirst :one UPDATE {t} SET n = (n + 1) % 5 WHERE n < {$ n} RETURNING {out id}, {out parent}",
	"Upsert :exec INSERT INTO {t} " + columns + " VALUES " + values +
		" ON CONFLICT (id) DO UPDATE SET {col x} = excluded.{col x}, n = excluded.n",
}

// Each of these goes to one table.
var writes = []string{
	"InsertTwo :exec INSERT INTO {t} " + columns + " VALUES " + values + ", " + values + " ON CONFLICT DO NOTHING",
	"InsertIfAbsent :one INSERT INTO {t} " + columns + " VALUES " + values + " ON CONFLICT DO NOTHING " +
		"RETURNING {out id}",
	"InsertList :exec INSERT INTO {t} (id, parent, a) SELECT unnest({$[] id}), {$ parent}, {$ a} " +
		"ON CONFLICT DO NOTHING",
	"InsertForEach :many INSERT INTO {t} (parent, a) SELECT id, {$ a} FROM {p} WHERE n = {$ n} " +
		"ON CONFLICT DO NOTHING RETURNING {out id}, {out parent}",
	"UpsertByCode :one INSERT INTO {t} (parent, code, a) VALUES ({$ parent}, {$ code}, {$ a}) " +
		"ON CONFLICT (code) DO UPDATE SET parent = excluded.parent, b = {$ b} RETURNING {out id}, {out a}",
	"SetByCode :exec UPDATE {t} SET n = {$ n} WHERE code = {$ code}",
	"SetConstant :exec UPDATE {t} SET {col x} = {lit x}, code = NULL WHERE n = {$ n} AND id <> {$ id}",
	"Swap :exec UPDATE {t} SET {col x} = {$ x} WHERE {col x} = {$ x}",
	"SetBoth :exec UPDATE {t} SET ({col x}, n) = ({$ x}, {$ n}) WHERE id = {$ id} AND {col y} = {$ y}",
	"SetEither :exec UPDATE {t} SET {col x} = {$ x} WHERE id = {$ id} OR n = {$ n}",
	"SetAny :exec UPDATE {t} SET n = {$ n} WHERE id = ANY({$[] id})",
	"SetPairs :exec UPDATE {t} SET n = v.n FROM unnest({$[] id}, {$[] n}) v(id, n) WHERE v.id = {t}.id AND v.n >= 0",
	"SetReturning :many UPDATE {t} SET n = {$ n} WHERE {col x} = {$ x} " +
		"RETURNING {out id}, {out y}, {out parity}, {out stamp}",
	"SetFrom :exec UPDATE {t} t SET n = p.n FROM {p} p WHERE p.id = t.parent AND p.id = {$ p.id}",
	"SetView :exec UPDATE {t}_view SET {col x} = {$ x} WHERE id = {$ id}",
	"SetStamp :exec UPDATE {t} SET stamp = {$ stamp} WHERE id = {$ id}",
	"DeleteOne :one DELETE FROM {t} WHERE id = {$ id} RETURNING {out parent}, {out x}, {out parity}",
	"DeleteMany :many DELETE FROM {t} WHERE {col x} = {$ x} AND n > 1 RETURNING {out id}, {out parent}",
	"DeleteNext :one DELETE FROM {t} WHERE id = (SELECT id FROM {t} WHERE n = {$ n} ORDER BY id LIMIT 1) " +
		"RETURNING {out id}",
	"DeleteUsing :exec DELETE FROM {t} t USING {r} r WHERE r.id = t.ref AND r.id = {$ r.id}",
	"Chained :many WITH moved AS (UPDATE {t} SET n = {$ n} WHERE id = {$ id} RETURNING ref) " +
		"UPDATE {r} r SET b = {$ r.b} WHERE id IN (SELECT ref FROM moved) RETURNING {out r.id}",
	"InCTE :one WITH gone AS (DELETE FROM {t} WHERE id = {$ id} RETURNING id) SELECT {int}count(*) FROM gone",
}

func (w *World) addWrites() {
	for _, t := range w.tables {
		for _, template := range everyTableWrites {
			w.add(t, "Write"+template)
		}
	}
	for _, template := range writes {
		w.add(pick(w, w.tables...), "Write"+template)
	}
}
