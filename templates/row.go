package templates

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/tables"
)

func (n *names) tablesFunc(name string) *jen.Statement { return n.optional("tables", name) }

// A row evaluates the values of some columns, inside the loops that they need.
type row struct {
	*scope
	*model.Tables
	values    []*model.ColumnValue
	loops     []int
	variables map[*model.ColumnValue]string
	outside   bool // the loops have not run, so their values are blank
}

func (s *scope) newRow(t *model.Tables) *row {
	return &row{scope: s, Tables: t, variables: map[*model.ColumnValue]string{}}
}

// compiled returns the values in the order of their columns. NULL is nil.
func compiled(t *model.Tables, values tables.Values) []*model.ColumnValue {
	var all []*model.ColumnValue
	for _, column := range values.Columns() {
		all = append(all, t.Values[values[column].Expr])
	}
	return all
}

func isLate(t *model.Tables, values tables.Values) bool {
	return slices.ContainsFunc(compiled(t, values), func(v *model.ColumnValue) bool { return v != nil && v.Late })
}

func isFillable(t *model.Tables, values tables.Values) bool {
	return slices.ContainsFunc(compiled(t, values), func(v *model.ColumnValue) bool { return v != nil && v.Fillable })
}

func loopsOf(t *model.Tables, values tables.Values) []int {
	var loops []int
	for _, value := range compiled(t, values) {
		if value != nil {
			loops = append(loops, value.Loops...)
		}
	}
	slices.Sort(loops)
	return slices.Compact(loops)
}

func loopsKey(t *model.Tables, values tables.Values) string { return fmt.Sprint(loopsOf(t, values)) }

func sources(values []*model.ColumnValue) string {
	var text strings.Builder
	for _, value := range values {
		text.WriteString(value.Source + "\n")
	}
	return text.String()
}

// need adds values to the row. All must need the same loops.
func (r *row) need(values tables.Values) {
	r.loops = loopsOf(r.Tables, values)
	for _, value := range compiled(r.Tables, values) {
		if value != nil && !slices.Contains(r.values, value) {
			r.values = append(r.values, value)
		}
	}
}

func canBeAbsent(value *model.ColumnValue) bool {
	return value != nil && (value.Guards != nil || value.Form == model.FormDriver || value.Form == model.FormBytes)
}

func (r *row) mayBeAbsent(values tables.Values) []*model.ColumnValue {
	var absent []*model.ColumnValue
	for _, value := range compiled(r.Tables, values) {
		if canBeAbsent(value) {
			absent = append(absent, value)
		}
	}
	return absent
}

// evaluate writes body once for each element of the loops. ifEmpty, unless it is
// nil, gives what runs instead when a list is missing or an argument is empty.
func (r *row) evaluate(body, ifEmpty func() []jen.Code) []jen.Code {
	before := r.declare(func(v *model.ColumnValue) bool { return v.Loops == nil })
	if r.loops == nil {
		return append(before, body()...)
	}
	defer r.block()()
	r.elements = make([]string, len(r.Loops))
	for _, i := range r.loops {
		r.elements[i] = r.local(r.Loops[i].Name)
	}
	statements := r.declare(func(v *model.ColumnValue) bool { return v.Loops != nil })
	statements = append(statements, body()...)
	var conditions []model.Code
	for _, i := range slices.Backward(r.loops) {
		over := r.Loops[i].Over
		statements = []jen.Code{r.rangeOver(r.Loops[i], r.elements[i]).Block(statements...)}
		switch {
		case over.Code.Uses(model.Element):
			statements = r.guarded(over.Guards, statements)
		case ifEmpty == nil || over.Code.Uses(model.Result):
			conditions = slices.Concat(over.Guards, conditions)
		default:
			hasElements := slices.Concat(model.Literal("len("), over.Code, model.Literal(") > 0"))
			conditions = slices.Concat(over.Guards, []model.Code{hasElements}, conditions)
		}
	}
	var otherwise []jen.Code
	if ifEmpty != nil && conditions != nil {
		r.outside = true
		otherwise = ifEmpty()
	}
	return append(before, r.guarded(conditions, statements, otherwise...)...)
}

// declare puts into variables those of the chosen values that need nil checks, or
// that a write will ask about. A variable stays absent if its checks fail.
func (r *row) declare(chosen func(*model.ColumnValue) bool) []jen.Code {
	var guarded []string
	var clauses []clause
	for _, value := range r.values {
		isAsked := r.Write != nil && !r.Derived && canBeAbsent(value)
		if !chosen(value) || value.Guards == nil && !isAsked {
			continue
		}
		converted := r.code(value)
		name, assign := r.local(variableName(value.Column)), ":="
		if value.Guards != nil {
			guarded, assign = append(guarded, name), "="
		}
		r.variables[value] = name
		clauses = append(clauses, clause{value.Guards, []jen.Code{jen.Id(name).Op(assign).Add(converted)}})
	}
	if guarded == nil {
		return r.merge(clauses)
	}
	return append([]jen.Code{jen.Var().List(ids(guarded...)...).Add(r.tablesFunc("Value"))}, r.merge(clauses)...)
}

// variableName turns author_id into authorID.
func variableName(column string) string {
	first, rest, _ := strings.Cut(column, "_")
	name := first
	for word := range strings.SplitSeq(rest, "_") {
		if word != "" {
			name += either(word == "id", "ID", model.Capitalize(word))
		}
	}
	return either(token.IsIdentifier(name), name, "value")
}

// code is an expression of type tables.Value.
func (r *row) code(value *model.ColumnValue) jen.Code {
	switch {
	case value == nil || r.outside && value.Loops != nil:
		return r.tablesFunc("Value").Values()
	case r.variables[value] != "":
		return jen.Id(r.variables[value])
	case value.Form == model.FormDriver && r.Read != nil && !r.Derived:
		return r.tablesFunc("Filter").Call(r.expr(value.Expr))
	}
	return r.tablesFunc(string(value.Form)).Call(r.expr(value.Expr))
}

func (r *row) codes(values tables.Values) []jen.Code {
	var codes []jen.Code
	for _, value := range compiled(r.Tables, values) {
		codes = append(codes, r.code(value))
	}
	return codes
}

// write writes the values to the key that start gives.
func (r *row) write(start *jen.Statement, values tables.Values) jen.Code {
	if len(values) == 0 {
		return start
	}
	return r.tablesFunc("Write").Call(append([]jen.Code{start}, r.codes(values)...)...)
}
