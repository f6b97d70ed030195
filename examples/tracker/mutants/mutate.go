package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A mutant is the tracker's store.go and schema.sql, with one mistake.
type mutant struct {
	what          string
	store, schema string
}

type column struct{ name, kind string }

var (
	tableDefinition  = regexp.MustCompile(`(?s)CREATE TABLE (\w+) \((.*?)\n\);`)
	columnDefinition = regexp.MustCompile(`(?m)^ +([a-z_]+) +(bigint|text)`)
	cascade          = regexp.MustCompile(`REFERENCES (\w+) ON DELETE CASCADE`)

	// directive matches a method's table directive, any other directives, its name and its parameters.
	directive = regexp.MustCompile(
		`\t//cache:(get .*reads=|insert |update |delete )(\S+(?: set\S+)?).*\n((?:\t//cache:.*\n)*)\t(\w+)\((.*?)\)`)
	mention   = regexp.MustCompile(`(\w+)(\((?:[^()]|\([^()]*\))*\))?`)
	binding   = regexp.MustCompile(`(\w+)=((?:each\(ret\))?[\w.]+)`)
	setClause = regexp.MustCompile(` set\S+`)
	idParam   = regexp.MustCompile(`\b(id|to|\w+ID)\b`)
)

// mutator makes the mistakes that people make: a table left out, a cascade forgotten, a wrong
// column, a wrong value, and a new value given as if the row already had it.
type mutator struct {
	store, schema string
	tables        []string
	columns       map[string][]column
	mutants       []mutant
}

func mutate(store, schema string) []mutant {
	m := &mutator{store: store, schema: schema, columns: map[string][]column{}}
	for _, table := range tableDefinition.FindAllStringSubmatch(schema, -1) {
		m.tables = append(m.tables, table[1])
		for _, c := range columnDefinition.FindAllStringSubmatch(table[2], -1)[1:] { // the first is the tenant
			m.columns[table[1]] = append(m.columns[table[1]], column{c[1], c[2]})
		}
		if forgotten := cascade.ReplaceAllString(table[0], "REFERENCES $1"); forgotten != table[0] {
			m.mutants = append(m.mutants,
				mutant{"no cascade to " + table[1], store, strings.Replace(schema, table[0], forgotten, 1)})
		}
	}
	for _, match := range directive.FindAllStringSubmatch(store, -1) {
		d := site{mutator: m, whole: match[0], verb: match[1], clauses: match[2], method: match[4], params: match[5]}
		if strings.HasPrefix(d.verb, "get") {
			d.mutateRead()
		} else {
			d.mutateWrite(match[3] != "")
		}
		d.mutateBindings()
	}
	return m.mutants
}

// site is one method's directive.
type site struct {
	*mutator
	whole, verb, clauses, method, params string
}

func (d site) add(verb, clauses string) {
	changed := strings.Replace(d.whole, d.verb+d.clauses, verb+clauses, 1)
	if verb == "" {
		_, changed, _ = strings.Cut(d.whole, "\n")
		verb = "no table"
	}
	what := fmt.Sprintf("%s: %s%s", d.method, verb, clauses)
	if changed != d.whole && !slices.ContainsFunc(d.mutants, func(m mutant) bool { return m.what == what }) {
		d.mutants = append(d.mutants, mutant{what, strings.Replace(d.store, d.whole, changed, 1), d.schema})
	}
}

func (d site) mutateRead() {
	mentions := mention.FindAllString(d.clauses, -1)
	for i := range mentions {
		if len(mentions) > 1 {
			d.add(d.verb, strings.Join(slices.Delete(slices.Clone(mentions), i, i+1), ","))
		}
	}
	if len(mentions) == 1 {
		d.add(d.verb, d.otherTable())
	}
}

func (d site) mutateWrite(hasOtherDirectives bool) {
	if hasOtherDirectives {
		d.add("", "")
	} else {
		d.add("pass", "")
	}
	d.add(d.verb, setClause.ReplaceAllString(d.clauses, ""))
	if d.verb == "delete " {
		d.add("update ", d.clauses) // which no cascade follows
	}
	table := mention.FindStringSubmatch(d.clauses)[1]
	for _, param := range idParam.FindAllString(d.params, -1) {
		free := d.freeColumn(table, d.clauses, "bigint")
		if d.verb == "update " && free != "" && !strings.Contains(d.clauses, "="+param) {
			d.add(d.verb, strings.Replace(d.clauses, ")", ","+free+"="+param+")", 1))
		}
	}
}

// mutateBindings gives each column=value another column, and another value.
func (d site) mutateBindings() {
	table := ""
	for _, match := range mention.FindAllStringSubmatch(d.clauses, -1) {
		if match[1] != "set" {
			table = match[1]
		}
		replace := func(old, with string) {
			d.add(d.verb, strings.Replace(d.clauses, match[0], strings.Replace(match[0], old, with, 1), 1))
		}
		for _, b := range binding.FindAllStringSubmatch(match[2], -1) {
			at := slices.IndexFunc(d.columns[table], func(c column) bool { return c.name == b[1] })
			kind := d.columns[table][at].kind
			if other := d.freeColumn(table, match[0], kind); other != "" {
				replace(b[0], other+"="+b[2])
			}
			params := slices.DeleteFunc(idParam.FindAllString(d.params, -1), func(p string) bool { return p == b[2] })
			if kind == "bigint" && len(params) > 0 && !strings.HasPrefix(d.verb, "get") {
				replace(b[0], b[1]+"="+params[len(params)-1])
			}
		}
	}
}

// freeColumn returns a column of this kind that the text gives no value for, or "".
func (d site) freeColumn(table, text, kind string) string {
	for _, c := range slices.Backward(d.columns[table]) {
		if c.kind == kind && !regexp.MustCompile(`\b`+c.name+`=`).MatchString(text) {
			return c.name
		}
	}
	return ""
}

func (d site) otherTable() string {
	at := slices.Index(d.tables, mention.FindStringSubmatch(d.clauses)[1])
	return d.tables[(at+1)%len(d.tables)]
}
