// Package directive finds and parses //cache: comments. It knows their syntax
// and the form of each option's value, and nothing of types.
package directive

import (
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cachegen/cachegen/generator/diag"
)

const (
	maxLength = 4096      // of one directive, in bytes
	many      = maxLength // arguments, for a verb that takes any number
)

// A Verb is the word after "cache:".
type Verb string

// The verbs.
const (
	Wrap   Verb = "wrap"
	Get    Verb = "get"
	Batch  Verb = "batch"
	Evict  Verb = "evict"
	Put    Verb = "put"
	Lock   Verb = "lock"
	Tx     Verb = "tx"
	Pass   Verb = "pass"
	Import Verb = "import"
	Codec  Verb = "codec"

	Insert  Verb = "insert"
	Update  Verb = "update"
	Delete  Verb = "delete"
	Cascade Verb = "cascade"
	Table   Verb = "table"
	Schema  Verb = "schema"
)

// A place is what a directive is written on.
type place int

const (
	onFile place = iota
	onInterface
	onMethod
)

// verbs gives each verb's place, how many arguments it takes, and its form.
var verbs = map[Verb]struct {
	place    place
	min, max int
	usage    string
}{
	Wrap:   {onInterface, 0, 0, "wrap [options]"},
	Get:    {onMethod, 0, 0, "get [options]"},
	Batch:  {onMethod, 1, 1, "batch ids [of=Getter] [by=Field] [options]"},
	Evict:  {onMethod, 1, many, "evict target..."},
	Put:    {onMethod, 1, many, "put Getter(args)..."},
	Lock:   {onMethod, 1, many, "lock name(args) [wait=5s]"},
	Tx:     {onMethod, 0, 0, "tx"},
	Pass:   {onMethod, 0, 0, "pass"},
	Import: {onFile, 1, 2, `import [name] "path"`},
	Codec:  {onFile, 3, 3, "codec Type Encode Decode"},

	Insert:  {onMethod, 1, many, "insert table(column=value,...)..."},
	Update:  {onMethod, 1, many, "update table(column=value,...) [set(column=value,...)]..."},
	Delete:  {onMethod, 1, many, "delete table(column=value,...)..."},
	Cascade: {onFile, 2, many, "cascade parent child(column=parentcolumn)..."},
	Table:   {onFile, 1, 3, "table name [readonly] [scoped]"},
	Schema:  {onFile, 1, many, "schema path..."},
}

// A Directive is one parsed comment line.
type Directive struct {
	Verb    Verb
	Pos     token.Pos
	Text    string // from the verb on, with single spaces between words
	Args    []Word
	Options map[string]*Option
	Rows    []Row // the tables that Args, or reads=, name
	// Broken is set when a problem was reported. Args and Options hold what
	// could be read, so later stages should not complain of what is missing.
	Broken bool
}

// Parse reads a comment that starts at pos. It returns nil when the comment
// does not have the form of a directive.
func Parse(comment string, pos token.Pos, problems *diag.List) *Directive {
	body, ok := cutPrefix(comment)
	if !ok {
		return nil
	}
	d := &Directive{Verb: verbOf(body), Pos: pos, Options: map[string]*Option{}}
	before := len(problems.Items)
	if len(comment) > maxLength {
		problems.Addf(pos, "this directive has %d bytes and the limit is %d; "+
			"split it over several directives, or move expressions into functions",
			len(comment), maxLength)
	} else {
		d.parse(Word{body, pos + token.Pos(len(comment)-len(body))}, problems)
	}
	d.Broken = len(problems.Items) > before
	return d
}

// cutPrefix returns what follows "//cache:" or "// cache:".
func cutPrefix(comment string) (string, bool) {
	text, isLine := strings.CutPrefix(comment, "//")
	body, ok := strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), "cache:")
	return body, isLine && ok && verbOf(body) != ""
}

func verbOf(body string) Verb {
	if end := strings.IndexFunc(body, unicode.IsSpace); end >= 0 {
		body = body[:end]
	}
	return Verb(body)
}

func verbNames() []string {
	var names []string
	for _, verb := range slices.Sorted(maps.Keys(verbs)) {
		names = append(names, string(verb))
	}
	return names
}

func (d *Directive) parse(body Word, problems *diag.List) {
	if invisibleCharacter(body, problems) || secondDirective(body, problems) {
		return
	}
	rule, known := verbs[d.Verb]
	if !known {
		names := verbNames()
		problems.Addf(body.Pos, "unknown directive %+q; %s", d.Verb,
			diag.Remedy(string(d.Verb), slices.Values(names), "use one of "+strings.Join(names, ", ")))
		return
	}
	words, ok := body.from(len(d.Verb)).words(problems)
	if !ok {
		return
	}
	texts := []string{string(d.Verb)}
	before := len(problems.Items)
	for _, word := range words {
		texts = append(texts, word.Text)
		switch {
		case isOption(word.Text), len(d.Args) == rule.max && takesOptions(d.Verb):
			if !d.addOption(word, problems) {
				return
			}
		case rule.max == many:
			d.Args = append(d.Args, slices.DeleteFunc(word.items(), func(w Word) bool { return w.Text == "" })...)
		case len(d.Args) < rule.max:
			d.Args = append(d.Args, word)
		default:
			problems.Addf(word.Pos, "unexpected %q; write //cache:%s", word.Text, rule.usage)
			return
		}
	}
	d.Text = strings.Join(texts, " ")
	switch {
	case len(problems.Items) > before:
	case len(d.Args) < rule.min:
		problems.Addf(body.Pos, "%s lacks an argument; write //cache:%s", d.Verb, rule.usage)
	case d.Verb == Import:
		if name, path := d.Imported(); path == "" || name != "" && (!token.IsIdentifier(name) || name == "_") {
			problems.Addf(d.Args[0].Pos, "malformed import; write //cache:%s", rule.usage)
		}
	default:
		d.parseRows(problems)
	}
}

// Imported returns the name, if given, and the path of an import directive.
func (d *Directive) Imported() (name, path string) {
	if len(d.Args) == 2 {
		name = d.Args[0].Text
	}
	path, _ = strconv.Unquote(d.Args[len(d.Args)-1].Text) // a bad literal gives "", which parse reports
	return name, path
}
