package query

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/schema"
	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// A scope holds the names that one query can see.
type scope struct {
	outer *scope
	ctes  map[string]*cte
	view  *schema.ViewBody // whose query this is
	from  rowSet
	query *selection // nil outside a SELECT

	crossed bool // a name was looked for in the scopes outside this one
}

// A field is a named column of a FROM item or a result.
type field struct {
	name string
	*term
}

// A rowSet is one or more FROM items, joined.
type rowSet struct {
	fields  []field            // what * gives
	aliases map[string]*rowSet // the items, by name
	terms   []*term            // all that a condition on these rows can restrict
	// unnamed stands for any further column, where a function's columns are not known.
	unnamed *term
}

func (r rowSet) named(alias string) rowSet {
	item := r
	r.aliases = map[string]*rowSet{alias: &item}
	return r
}

func (r rowSet) plus(other rowSet) rowSet {
	sum := rowSet{
		fields:  slices.Concat(r.fields, other.fields),
		terms:   slices.Concat(r.terms, other.terms),
		aliases: map[string]*rowSet{},
	}
	for _, part := range []rowSet{r, other} {
		for alias, item := range part.aliases {
			if sum.aliases[alias] != nil {
				item = nil // It is the name of tables in two schemas.
			}
			sum.aliases[alias] = item
		}
		if part.unnamed != nil && sum.unnamed != nil {
			sum.unnamed = computed(sum.unnamed, part.unnamed)
		} else if part.unnamed != nil {
			sum.unnamed = part.unnamed
		}
	}
	return sum
}

func (r rowSet) find(name string) *term {
	for _, f := range r.fields {
		if f.name == name {
			return f.term
		}
	}
	return nil
}

// whole returns a term for the whole row.
func (r rowSet) whole() *term {
	all := termsOf(r.fields)
	if r.unnamed != nil {
		all = append(all, r.unnamed)
	}
	return computed(all...)
}

func termsOf(fields []field) []*term {
	terms := make([]*term, len(fields))
	for i, f := range fields {
		terms[i] = f.term
	}
	return terms
}

func renamed(fields []field, names []string) []field {
	fields = slices.Clone(fields)
	for i := range min(len(fields), len(names)) {
		fields[i].name = names[i]
	}
	return fields
}

func (s *scope) item(alias string) *rowSet {
	for ; s != nil; s = s.outer {
		if item, ok := s.from.aliases[alias]; ok {
			return item
		}
		s.crossed = true
	}
	return nil
}

// column returns what a name without a table means, or nil.
func (s *scope) column(name string) *term {
	if s == nil {
		return nil
	}
	if t := s.from.find(name); t != nil {
		return t
	}
	s.crossed = true
	outer := s.outer.column(name)
	switch {
	case s.from.unnamed == nil:
		return outer
	case outer == nil:
		return s.from.unnamed
	}
	return computed(s.from.unnamed, outer) // It could be either.
}

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}

func (a *analyzer) columnRef(ref *ast.ColumnRef, s *scope) *term {
	parts := syntax.Strings(ref.Fields)
	name := parts[len(parts)-1] // It is empty for *.
	if len(parts) == 1 {
		t := s.column(name)
		if t != nil && (t.column != nil || t.value != "" || t.equals != nil) {
			return t
		}
		// It may be a whole row, even if a function could have a column of that name.
		switch row := s.item(name); {
		case t != nil && row != nil:
			return computed(t, row.whole())
		case t != nil:
			return t
		case row != nil:
			return row.whole()
		}
	} else if row := s.item(parts[len(parts)-2]); row != nil {
		if t := row.find(name); t != nil {
			return t
		}
		if name == "" || row.unnamed != nil {
			return row.whole()
		}
	}
	if slices.Contains(systemColumns, name) {
		a.notCached("it reads the system column %s", name)
	} else {
		a.notUnderstood("the schema has no column %s", strings.Join(parts, "."))
	}
	return computed()
}

// A cte is a query that WITH names.
type cte struct {
	*ast.CommonTableExpr
	scope *scope // in which it was defined

	// fields is set once the columns are known without expanding the query: for a
	// write, which runs once, and inside a recursive query.
	fields    []field
	known     bool
	expanding bool
}

func (s *scope) cte(name *ast.RangeVar) *cte {
	for ; s != nil && name.Schemaname == ""; s = s.outer {
		if found := s.ctes[name.Relname]; found != nil {
			return found
		}
	}
	return nil
}

// with returns a scope that has the clause's queries. Those that write are analysed at once,
// since they run whether or not anything reads them.
func (a *analyzer) with(clause *ast.WithClause, s *scope) *scope {
	var defined []*cte
	for _, node := range clause.GetCtes() {
		next := &cte{CommonTableExpr: node.GetCommonTableExpr(), scope: s}
		s = &scope{outer: s, view: s.view, ctes: map[string]*cte{next.Ctename: next}}
		defined = append(defined, next)
	}
	for _, next := range defined {
		if clause.Recursive {
			next.scope = s
		}
	}
	for _, next := range defined {
		if next.Ctequery.GetSelectStmt() == nil {
			next.fields = a.write(syntax.Unwrap(next.Ctequery), next.scope, false)
			next.known = true
		}
	}
	return s
}
