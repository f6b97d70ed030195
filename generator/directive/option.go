package directive

import (
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/model"
)

// MaxNameLength is the most bytes in the readable part of a key.
const MaxNameLength = 200

const (
	maxDuration  = 10 * 365 * 24 * time.Hour // lifetimes are added up, and must not overflow
	maxBloomSize = 100_000_000
)

// An Option is one name=value of a directive. Of the parsed forms, only the one
// that suits the option is set.
type Option struct {
	Name  Word
	Value Word

	Items    []Word
	Duration time.Duration // 0 for "off"
	Share    float64       // 0.1 for 10%
	Count    int
}

var (
	onReads    = []Verb{Wrap, Get, Batch}
	onGetters  = []Verb{Wrap, Get}
	onOneEntry = []Verb{Get, Batch}
)

// options says where each option may be written and how its value is read.
var options = map[string]struct {
	verbs   []Verb
	example string // empty for an option that takes no value
	parse   func(*Option) error
}{
	"ttl":          {onReads, "5m", duration("forever")},
	"jitter":       {onReads, "10%", share(0, 100)},
	"nullttl":      {onReads, "30s", duration("0")},
	"notfound":     {onGetters, "sql.ErrNoRows", list},
	"rebuild":      {onGetters, "newNotFound(id)", verbatim},
	"key":          {onOneEntry, "id", list},
	"ignore":       {onReads, "opts", list},
	"name":         {onOneEntry, "users.byID", keyName},
	"secret":       {onReads, "", verbatim},
	"if":           {onReads, "(limit < 100)", verbatim},
	"until":        {onReads, "ret.ExpiresAt", verbatim},
	"unless":       {onReads, "ret.Pending", verbatim},
	"tags":         {onReads, "user(id)", list},
	"stale":        {onReads, "1m", duration("forever", "off")},
	"staleiferror": {onReads, "1h", duration("off")},
	"local":        {onReads, "5s", duration("off")},
	"bloom":        {[]Verb{Get}, "ListIDs", identifier},
	"bloomsize":    {onGetters, "1000000", bloomSize},
	"bloomfpp":     {onGetters, "3%", share(0.01, 50)},
	"bloomrebuild": {onGetters, "1h", duration()},
	"others":       {[]Verb{Wrap}, "pass", onlyPass},
	"shared":       {[]Verb{Wrap}, "user", identifiers},
	"scope":        {[]Verb{Wrap}, "tenantOf", verbatim},
	"reads":        {onOneEntry, "books(id=id)", list},
	"db":           {[]Verb{Wrap, Cascade, Table, Schema}, "billing", keyName},
	"sqlc":         {[]Verb{Wrap}, "", verbatim},
	"of":           {[]Verb{Batch}, "GetByID", identifier},
	"by":           {[]Verb{Batch}, "ID", verbatim},
	"wait":         {[]Verb{Lock}, "5s", duration()},
}

func optionsOf(verb Verb) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(name string) bool {
		return !slices.Contains(options[name].verbs, verb)
	})
}

func takesOptions(verb Verb) bool { return slices.Contains(onReads, verb) }

func isOption(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && (token.IsIdentifier(name) || token.IsKeyword(name))
}

// addOption returns false after a mistake in spacing, which would make the rest
// of the line look wrong too.
func (d *Directive) addOption(word Word, problems *diag.List) bool {
	name, value, hasValue := strings.Cut(word.Text, "=")
	option := &Option{Name: word.slice(0, len(name)), Value: word.from(len(word.Text) - len(value))}
	rule, known := options[name]
	switch {
	case !known && len(optionsOf(d.Verb)) == 0:
		problems.Addf(word.Pos, "%s takes no options; remove %s", d.Verb, word.Text)
	case !token.IsIdentifier(name) && !known:
		problems.Addf(word.Pos,
			"unexpected %q; an option ends at white space, so put an expression with spaces in parentheses", word.Text)
		return false
	case !known:
		names := optionsOf(d.Verb)
		problems.Addf(word.Pos, "unknown option %+q; %s", name,
			diag.Remedy(name, slices.Values(names), fmt.Sprintf("%s takes %s", d.Verb, strings.Join(names, ", "))))
	case !slices.Contains(rule.verbs, d.Verb):
		places := strings.Trim(fmt.Sprint(rule.verbs), "[]")
		problems.Addf(word.Pos, "%s is not an option of %s; write it on %s", name, d.Verb,
			strings.ReplaceAll(places, " ", " or "))
	case d.Options[name] != nil:
		problems.Addf(word.Pos, "option %s is repeated; give it once, with commas between the items of a list", name)
	case rule.example == "" && hasValue:
		problems.Addf(word.Pos, "%s takes no value; write just %[1]s", name)
	case rule.example != "" && value == "":
		problems.Addf(word.Pos, "%s needs a value; write it without spaces, as in %[1]s=%s", name, rule.example)
		return false
	case strings.HasSuffix(value, ","):
		problems.Addf(word.Pos, "%s ends in a comma; remove the comma, or the space after it", word.Text)
		return false
	default:
		if err := rule.parse(option); err != nil {
			problems.Addf(option.Value.Pos, "bad %s: %v, as in %s=%s", word.Text, err, name, rule.example)
		} else {
			d.Options[name] = option
		}
	}
	return true
}

func verbatim(*Option) error { return nil }

func onlyPass(o *Option) error {
	if o.Value.Text != "pass" {
		return errors.New("there is only one value")
	}
	return nil
}

// duration reads a positive duration or one of the special words.
func duration(special ...string) func(*Option) error {
	return func(o *Option) (err error) {
		text := o.Value.Text
		if slices.Contains(special, text) {
			if text == "forever" {
				o.Duration = model.Forever
			}
			return nil
		}
		o.Duration, err = time.ParseDuration(text)
		want := strings.Join(append([]string{"a duration from 1ms to 87600h"}, special...), " or ")
		switch {
		case err != nil:
			return fmt.Errorf("write %s, with the unit ms, s, m or h", want)
		case o.Duration == 0 && slices.Contains(special, "0"):
		case o.Duration < time.Millisecond || o.Duration > maxDuration:
			return fmt.Errorf("write %s", want)
		}
		return nil
	}
}

func share(least, most float64) func(*Option) error {
	return func(o *Option) error {
		number, hasSign := strings.CutSuffix(o.Value.Text, "%")
		// Moving the point in the text keeps 7% from becoming 0.07000000000000001.
		value, err := strconv.ParseFloat(number+"e-2", 64)
		if err != nil || !hasSign && value != 0 || value < least/100 || value > most/100 {
			return fmt.Errorf("write a percentage from %v%% to %v%%", least, most)
		}
		o.Share = value
		return nil
	}
}

func bloomSize(o *Option) (err error) {
	o.Count, err = strconv.Atoi(strings.ReplaceAll(o.Value.Text, "_", ""))
	if err != nil || o.Count < 1 || o.Count > maxBloomSize {
		return fmt.Errorf("write a number of keys from 1 to %d", maxBloomSize)
	}
	return nil
}

func list(o *Option) error {
	o.Items = o.Value.items()
	if slices.ContainsFunc(o.Items, func(w Word) bool { return w.Text == "" }) {
		return errors.New("write one comma between items")
	}
	return nil
}

func identifiers(o *Option) error {
	o.Items = o.Value.items()
	if slices.ContainsFunc(o.Items, func(w Word) bool { return !token.IsIdentifier(w.Text) }) {
		return errors.New("write plain names with commas between them")
	}
	return nil
}

func identifier(o *Option) error {
	if !token.IsIdentifier(o.Value.Text) {
		return errors.New("write the name of a method")
	}
	return nil
}

func keyName(o *Option) error {
	unfit := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	}
	if len(o.Value.Text) > MaxNameLength || strings.ContainsFunc(o.Value.Text, unfit) {
		return fmt.Errorf("write at most %d bytes of letters, digits and . _ - /", MaxNameLength)
	}
	return nil
}
