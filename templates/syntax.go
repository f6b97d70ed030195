package templates

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

const commentWidth = 80

// doc starts a declaration with a wrapped comment.
func doc(sentences ...string) *jen.Statement {
	lines := []string{"//"}
	for word := range strings.FieldsSeq(strings.Join(sentences, " ")) {
		last := &lines[len(lines)-1]
		// At the start of a line, these would be read as a list, a heading or a build constraint.
		mayBreak := *last != "//" && !strings.ContainsAny(word[:1], "+-*#0123456789")
		if mayBreak && utf8.RuneCountInString(*last+word) >= commentWidth {
			lines = append(lines, "// "+word)
		} else {
			*last += " " + word
		}
	}
	return jen.Comment(strings.Join(lines, "\n")).Line()
}

// fields are the elements of a struct literal, one to a line, in order.
type fields []jen.Code

// set adds a field, unless value is nil.
func (f *fields) set(name string, value jen.Code) {
	if value != nil {
		*f = append(*f, jen.Id(name).Op(":").Add(value))
	}
}

func (f *fields) setIf(condition bool, name string, value any) {
	if condition {
		f.set(name, jen.Lit(value))
	}
}

func (f *fields) literal(of *jen.Statement) *jen.Statement {
	return of.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, *f...)
}

// oneLine is a function body short enough to stay beside its signature.
func oneLine(signature *jen.Statement, statement jen.Code) *jen.Statement {
	return signature.Op("{").Add(statement).Op("}")
}

// duration writes 5 * time.Minute, or nothing for 0.
func (n *names) duration(d time.Duration) jen.Code {
	if d == 0 {
		return nil
	}
	if d == model.Forever {
		return n.cached("Forever")
	}
	unit, name := time.Nanosecond, "Nanosecond"
	for _, larger := range []struct {
		unit time.Duration
		name string
	}{
		{time.Microsecond, "Microsecond"}, {time.Millisecond, "Millisecond"},
		{time.Second, "Second"}, {time.Minute, "Minute"}, {time.Hour, "Hour"},
	} {
		if d%larger.unit == 0 {
			unit, name = larger.unit, larger.name
		}
	}
	if d == unit {
		return n.Qual("time", "time", name)
	}
	return jen.Id(fmt.Sprint(int64(d / unit))).Op("*").Add(n.Qual("time", "time", name))
}

func ids(names ...string) []jen.Code {
	var codes []jen.Code
	for _, name := range names {
		codes = append(codes, jen.Id(name))
	}
	return codes
}

// filledLines lists string literals, several to a line.
func filledLines(texts []string) []jen.Code {
	const width = 60
	var literals []jen.Code
	used := 0
	for _, text := range texts {
		literal := jen.Lit(text)
		if used > 0 && used+len(text) > width {
			literal, used = jen.Line().Add(literal), 0
		}
		literals = append(literals, literal)
		used += len(text) + len(`"", `)
	}
	return literals
}
