package directive

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cachegen/cachegen/generator/diag"
)

// A Row is table(column=value,...), or a bare table.
type Row struct {
	Table   Word
	Columns []Binding
	Set     []Binding // of an update
}

// A Binding is column=value. In a cascade, the value is a column of the parent.
type Binding struct{ Column, Value Word }

// TableVerbs are those by which a method says what it changes.
var TableVerbs = []Verb{Insert, Update, Delete}

// UsesTables reports whether the file has a directive or option about tables.
func (f *File) UsesTables() bool {
	for _, t := range f.Types {
		if t.Wrap != nil && t.Wrap.Options["sqlc"] != nil {
			return true
		}
		for _, m := range t.Methods {
			if slices.ContainsFunc(m.Directives, (*Directive).NamesTables) {
				return true
			}
		}
	}
	return f.Tables != nil
}

// NamesTables reports whether a method's directive says what it reads or changes.
func (d *Directive) NamesTables() bool {
	return slices.Contains(TableVerbs, d.Verb) || d.Options["reads"] != nil
}

// parseRows fills in Rows, for the directives that have any.
func (d *Directive) parseRows(problems *diag.List) {
	words := d.Args
	switch {
	case d.Options["reads"] != nil:
		words = d.Options["reads"].Items
	case d.Verb == Table:
		d.checkTableFlags(problems)
		words = words[:1]
	case d.Verb != Cascade && !slices.Contains(TableVerbs, d.Verb):
		return
	}
	for i, word := range words {
		row, ok := parseRow(word, problems)
		isSet := strings.HasPrefix(word.Text, "set(")
		switch {
		case !ok:
			return
		case isSet && d.Verb != Update:
			problems.Addf(word.Pos, "only update has set(...); put the values inside the table's own parentheses")
		case isSet && (d.Rows == nil || d.Rows[len(d.Rows)-1].Set != nil):
			problems.Addf(word.Pos, "set(...) must follow a table, once; write //cache:%s", verbs[Update].usage)
		case isSet:
			d.Rows[len(d.Rows)-1].Set = row.Columns
		case i == 0 && row.Columns != nil && verbs[d.Verb].place == onFile:
			problems.Addf(word.Pos, "%s takes no columns here; write //cache:%s", row.Table.Text, verbs[d.Verb].usage)
		default:
			d.Rows = append(d.Rows, row)
		}
	}
}

func (d *Directive) checkTableFlags(problems *diag.List) {
	flags := []string{"readonly", "scoped"}
	for _, flag := range d.Args[1:] {
		if !slices.Contains(flags, flag.Text) {
			problems.Addf(flag.Pos, "unexpected %q; %s", flag.Text,
				diag.Remedy(flag.Text, slices.Values(flags), "write //cache:"+verbs[Table].usage))
		}
	}
}

func parseRow(word Word, problems *diag.List) (row Row, ok bool) {
	open, _ := scanTo(word.Text, func(r rune) bool { return r == '(' })
	row.Table, ok = Name(word.slice(0, open))
	if !ok || open < len(word.Text) && !isOneGroup(word.Text[open:]) {
		problems.Addf(word.Pos, "%s is not a table; write its name and any values, as in books(id=id)", word.Text)
		return row, false
	}
	if open == len(word.Text) {
		return row, true
	}
	for _, item := range word.slice(open+1, len(word.Text)-1).items() {
		item = item.trimmed()
		if item.Text == "" {
			continue
		}
		equals, _ := scanTo(item.Text, func(r rune) bool { return r == '=' })
		column, isName := Name(item.slice(0, equals).trimmed())
		value := item.from(min(equals+1, len(item.Text))).trimmed()
		switch {
		case !isName || value.Text == "" || value.Text[0] == '=':
			problems.Addf(item.Pos, "%s does not give a column its value; write column=value, as in %s(id=id)",
				item.Text, row.Table.Text)
			return row, false
		case slices.ContainsFunc(row.Columns, func(b Binding) bool { return b.Column.Text == column.Text }):
			problems.Addf(item.Pos, "column %s is repeated; give it once, or name the table again for other rows",
				column.Text)
			return row, false
		}
		row.Columns = append(row.Columns, Binding{column, value})
	}
	return row, true
}

// isOneGroup reports whether the parenthesis that text starts with closes at its end.
func isOneGroup(text string) bool {
	_, balanced := scanTo(text[1:len(text)-1], func(rune) bool { return false })
	return balanced && strings.HasSuffix(text, ")")
}

var plainName = regexp.MustCompile(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)*$`)

// Name reads the name of a table or column, which needs quotes if it is unusual.
func Name(word Word) (Word, bool) {
	name := Unquoted(word)
	fits := name.Text != "" && len(name.Text) <= MaxNameLength
	return name, fits && (name != word || plainName.MatchString(word.Text))
}

// Unquoted returns the content of a Go string literal, and any other word as it is.
func Unquoted(word Word) Word {
	if text, err := strconv.Unquote(word.Text); err == nil {
		word.Text = text
	}
	return word
}

func (w Word) trimmed() Word {
	w = w.from(len(w.Text) - len(strings.TrimLeftFunc(w.Text, unicode.IsSpace)))
	return w.slice(0, len(strings.TrimRightFunc(w.Text, unicode.IsSpace)))
}
