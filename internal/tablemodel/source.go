package tablemodel

import (
	"fmt"
	"strings"
)

const header = `package %s

import (
	"context"

	. "github.com/cachegen/cachegen/internal/tablemodel"
)

`

const moduleDirectives = `//cache:cascade parents children(a=id) notes(p=id)
//cache:cascade children leaves(a=id)
//cache:table notes scoped
//cache:table drafts scoped

`

const declarations = `//cache:wrap ttl=1h nullttl=1h%s
type Repository interface {
%s}

type Origin struct{ DB *DB }
%s`

// Source writes the package that has the methods with scope=, or the others.
func (s *Spec) Source(name string, scoped bool) string {
	var methods, origin strings.Builder
	add := func(directive, name, signature, call string) {
		fmt.Fprintf(&methods, "\t//cache:%s\n\t%s%s\n", directive, name, signature)
		fmt.Fprintf(&origin, "\nfunc (o Origin) %s%s {\n\treturn o.DB.%s\n}\n", name, signature, call)
	}
	for i, read := range s.Reads {
		if read.Scoped != scoped {
			continue
		}
		signature, call := read.signature()
		add(read.directive(), read.Name, signature, fmt.Sprintf(call, i))
		if read.Shape == Filtered {
			add("pass", read.Name+"IDs", "(ctx context.Context) ([]int64, error)", fmt.Sprintf("IDs(ctx, %d)", i))
		}
	}
	for i, write := range s.Writes {
		if write.Scoped == scoped {
			add(write.directive(), write.Name, "(ctx context.Context, where, to *Row, ids []int64) (*Row, error)",
				fmt.Sprintf("Write(ctx, %d, where, to, ids)", i))
		}
	}
	text, options := fmt.Sprintf(header, name), ""
	if scoped {
		text, options = text+moduleDirectives, " scope=Tenant"
	}
	return text + fmt.Sprintf(declarations, options, &methods, &origin)
}

func (r Read) signature() (signature, call string) {
	switch r.Shape {
	case First, Shown:
		return "(ctx context.Context, q Row) (*View, error)", "First(ctx, %d, q, nil)"
	case Count:
		return "(ctx context.Context, q Row) (int, error)", "Count(ctx, %d, q)"
	case AmongIDs:
		return "(ctx context.Context, q Row, ids []int64) ([]View, error)", "List(ctx, %d, q, ids)"
	case Batch:
		return "(ctx context.Context, q Row, ids []int64) (map[int64]*View, error)", "Batch(ctx, %d, q, ids)"
	case Filtered:
		return "(ctx context.Context, id int64) (*View, error)", "First(ctx, %d, Row{}, []int64{id})"
	default:
		return "(ctx context.Context, q Row) ([]View, error)", "List(ctx, %d, q, nil)"
	}
}

// bindings gives columns the values of the fields of a variable: a=q.A.
func bindings(names []string, variable string) []string {
	var all []string
	for _, name := range names {
		all = append(all, name+"="+variable+"."+strings.ToUpper(name))
	}
	return all
}

func row(table string, values []string) string { return table + "(" + strings.Join(values, ",") + ")" }

func (r Read) directive() string {
	verb, values, label := "get", bindings(r.Declared, "q"), "ret.B"
	switch r.Shape {
	case Shown:
		values = append(values, "id=ret.ID")
		if len(values) == 1 {
			values = nil
		}
	case List:
		label = "each(ret).B"
	case AmongIDs:
		values = append(values, "id=each(ids)")
	case Batch:
		verb, values = "batch ids", append(values, "id=each(ids)")
	case Filtered:
		verb, values = "get bloomsize=1000 bloom="+r.Name+"IDs", []string{"id=id"}
	default:
	}
	text := verb + " reads=" + row(r.Table, values)
	if r.Joins {
		text += ",labels(id=" + label + ")"
	}
	if r.Local {
		text += " local=1h"
	}
	return text
}

func (w Write) directive() string {
	variable := "where"
	if w.Op == "insert" {
		variable = "to"
	}
	values := append(bindings(w.Declared, variable), bindings(w.Returned, "ret")...)
	if w.ManyIDs {
		values = append(values, "id=each(ids)")
	}
	text := w.Op + " " + row(w.Table, values)
	if len(w.DeclaredSet) > 0 {
		text += " " + row("set", bindings(w.DeclaredSet, "to"))
	}
	return text
}
