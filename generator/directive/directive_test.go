package directive

import (
	"go/token"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/generator/diag"
)

// parse reads a comment that is all of its file, so its first byte is at 1.
func parse(comment string) (*Directive, []diag.Diagnostic) {
	problems := diag.List{Fset: token.NewFileSet()}
	file := problems.Fset.AddFile("a.go", -1, len(comment))
	return Parse(comment, file.Pos(0), &problems), problems.Items
}

func texts(words []Word) (all []string) {
	for _, word := range words {
		all = append(all, word.Text)
	}
	return all
}

func TestWordsEndAtSpaceOutsideBracketsAndQuotes(t *testing.T) {
	d, problems := parse("// cache:evict a(x, \") \\\"\")\u00a0b(m[`\\`], ' '),c, T{A: 1} // d(")
	want := []string{`a(x, ") \"")`, "b(m[`\\`], ' ')", "c", "T{A: 1}"}
	if got := texts(d.Args); problems != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, problems, want)
	}
}

func TestOptionValues(t *testing.T) {
	d, problems := parse("//cache:get ttl=1h30m nullttl=0s jitter=7% bloomsize=2_000 secret if=a==b tags=a(x, y),b")
	if problems != nil {
		t.Fatal(problems)
	}
	o := d.Options
	got := []any{o["ttl"].Duration, o["nullttl"].Duration, o["jitter"].Share, o["bloomsize"].Count,
		o["secret"] != nil, o["if"].Value.Text, len(o["tags"].Items)}
	if want := []any{90 * time.Minute, time.Duration(0), 0.07, 2000, true, "a==b", 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLengthLimit(t *testing.T) {
	longest := "//cache:evict " + strings.Repeat("a", maxLength-len("//cache:evict "))
	if _, problems := parse(longest); problems != nil {
		t.Errorf("at the limit: %v", problems)
	}
	if _, problems := parse(longest + "a"); len(problems) != 1 ||
		!strings.Contains(problems[0].Message, "the limit is 4096") {
		t.Errorf("past the limit: %v", problems)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"wrap ttl=5m notfound=sql.ErrNoRows others=pass",
		"get key=f(a, `b`),c if=(n < 100) secret jitter=2.5%", "batch ids of=Get by=ID",
		`evict user(each(ids)) Get("\"", ')') // why`, "lock a(b) wait=1s", `import x "a/b"`, "codec *T e d",
		"get tags=((", "tx \xff",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		comment := "//cache:" + body
		d, problems := parse(comment)
		if d == nil {
			return
		}
		if d.Broken != (problems != nil) {
			t.Errorf("Broken is %v with the problems %v", d.Broken, problems)
		}
		for _, problem := range problems {
			if !problem.Pos.IsValid() {
				t.Errorf("%v is outside the comment", problem)
			}
		}
		words := slices.Clone(d.Args)
		for _, option := range d.Options {
			words = append(append(words, option.Name, option.Value), option.Items...)
		}
		for _, word := range words {
			if !strings.HasPrefix(comment[word.Pos-1:], word.Text) {
				t.Errorf("%q is not at %d", word.Text, word.Pos)
			}
		}
		if d.Broken {
			return
		}
		if again, problems := parse("//cache:" + d.Text); problems != nil || again.Text != d.Text {
			t.Errorf("%q reads back as %q, with %v", d.Text, again.Text, problems)
		}
	})
}
