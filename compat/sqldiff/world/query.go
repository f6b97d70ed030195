package world

import (
	"fmt"
	"regexp"
	"strings"
)

// A query is one of sqlc's.
type query struct {
	name, kind, sql string
	params, results []string // their Go types
}

// A hole in a template is {word}, {word column} or {word alias.column}.
var hole = regexp.MustCompile(`\{(\S+?)(?: (?:(\w+)\.)?(\w+))?\}`)

// add makes a query from a template, which starts with a name and a kind, as in "Get :one".
//
// The alias t, which is the default, is the given table. p is its parent, r is the table that its ref
// refers to, and u is itself again. {t}, {p} and {r} are the tables' names. The columns x and y stand
// for two that are chosen at random, and g for one that can be grouped by. The other holes are:
//
//	{$ c}      a parameter for the column c
//	{$[] c}    a parameter that is a list of such values
//	{lit c}    a constant
//	{col c}    the column's name
//	{out c}    the column, as part of the result; {out? c} if an outer join may make it NULL
//	{int}      nothing, but says that the next column of the result is an integer
func (w *World) add(t *table, template string) {
	fields := strings.SplitN(template, " ", 3)
	q := &query{name: fmt.Sprint(fields[0], strings.ToUpper(t.name), "N", len(w.queries)), kind: fields[1]}
	chosen := shuffled(w, t.parent, t.ref, t.a, t.b)
	grouped := t.n
	if !chosen[1].loose {
		grouped = chosen[1]
	}
	aliases := map[string]*table{"": t, "t": t, "u": t, "p": t.parentTable, "r": t.refTable}

	q.sql = hole.ReplaceAllStringFunc(fields[2], func(text string) string {
		parts := hole.FindStringSubmatch(text)
		word, alias, name := parts[1], parts[2], parts[3]
		of := aliases[alias]
		c := map[string]*column{
			"id": of.id, "parent": of.parent, "ref": of.ref, "code": of.code, "a": of.a, "b": of.b, "n": of.n,
			"parity": of.parity, "stamp": of.stamp, "x": chosen[0], "y": chosen[1], "g": grouped,
		}[name]
		switch word {
		case "$":
			q.params = append(q.params, w.goType(c, c.null))
			return fmt.Sprint("$", len(q.params))
		case "$[]":
			q.params = append(q.params, "[]"+w.goType(c, false))
			return fmt.Sprint("$", len(q.params), "::", c.cast(), "[]")
		case "$text":
			q.params = append(q.params, "string")
			return fmt.Sprint("$", len(q.params))
		case "lit":
			return c.literal
		case "col":
			return c.name
		case "out", "out?":
			q.results = append(q.results, w.goType(c, c.null || word == "out?"))
			return strings.TrimPrefix(alias+"."+c.name, ".")
		case "int":
			q.results = append(q.results, "pgtype.Int8")
			return ""
		}
		return aliases[word].name
	})
	w.queries = append(w.queries, q)
}

func (w *World) goType(c *column, null bool) string {
	if null {
		return pick(w, c.nullable...)
	}
	return pick(w, c.plain...)
}
