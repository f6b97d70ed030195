// Package keys is the layout of a namespace in Redis. It is a stored format: docs/architecture.md describes it.
package keys

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNamespace = 100
	// Longer arguments and scopes are hashed.
	maxReadableArgs  = 128
	maxReadableScope = 64

	entryHashBytes = 18
	// Tags or locks that collide only evict or exclude more than needed, so their hash can be shorter.
	tagHashBytes = 12
)

// Space is a namespace.
type Space struct{ prefix string }

// NewSpace checks the namespace's name.
func NewSpace(name string) (Space, error) {
	switch {
	case name == "":
		return Space{}, errors.New("the namespace is empty")
	case !utf8.ValidString(name):
		return Space{}, errors.New("the namespace is not valid UTF-8")
	case len(name) > maxNamespace:
		return Space{}, errors.New("the namespace is longer than 100 bytes")
	case strings.ContainsAny(name, "{}"):
		return Space{}, errors.New("the namespace has a brace, which would put all its keys in one cluster slot")
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return Space{}, errors.New("the namespace has white space or a control character")
	}
	return Space{prefix: name + ":"}, nil
}

// Stem is the part of a key that identifies a method. Package stem makes it.
type Stem string

// Scope is the part of a key that identifies a tenant. The zero Scope is for methods without one.
type Scope string

// NewScope escapes a tenant's name.
func NewScope(tenant string) Scope {
	if text := url.QueryEscape(tenant); len(text) <= maxReadableScope {
		return Scope("@" + text)
	}
	return Scope(appendHash([]byte("@="), []byte(tenant), entryHashBytes))
}

// AppendEntry appends the key of the entry for args, the text of a codec.Key.
func (s Space) AppendEntry(dst []byte, stem Stem, scope Scope, args []byte, secret bool) []byte {
	dst = append(append(append(dst, s.prefix...), stem...), scope...)
	if secret || len(args) > maxReadableArgs {
		return appendHash(append(dst, '#'), args, entryHashBytes)
	}
	return append(dst, args...)
}

// Tag holds a tag's version. Its arguments are always hashed: a package that evicts a tag cannot know whether another holds them secret.
func (s Space) Tag(name string, scope Scope, args []byte) string {
	return s.hashed(name, "~tag", scope, args)
}

// Lock is the lock of a lock directive.
func (s Space) Lock(name string, scope Scope, args []byte) string {
	return s.hashed(name, "~lock", scope, args)
}

func (s Space) hashed(name, role string, scope Scope, args []byte) string {
	key := make([]byte, 0, 128)
	key = append(append(append(append(key, s.prefix...), name...), role...), scope...)
	return string(appendHash(append(key, '#'), args, tagHashBytes))
}

// Epoch holds the version that any eviction of the tag name deletes.
func (s Space) Epoch(name string, scope Scope) string {
	return s.prefix + name + "~epoch" + string(scope)
}

// Group holds the version that all of a method's entries depend on.
func (s Space) Group(stem Stem, scope Scope) string {
	return s.prefix + string(stem) + "~all" + string(scope)
}

// Bloom holds a method's Bloom filter.
func (s Space) Bloom(stem Stem, scope Scope) string {
	return s.prefix + string(stem) + "~bloom" + string(scope)
}

// Side is a key that serves another, in the same cluster slot.
func (s Space) Side(key, role string) string { return s.prefix + "{" + key + "}~" + role }

// Waiters holds the processes that wait for an entry.
func (s Space) Waiters(entry string) string { return s.Side(entry, "waiters") }

// Probe is the prefix of keys that are never set, only deleted, to see that a server takes writes.
func (s Space) Probe() string { return s.prefix + "~probe:" }

// WakeChannel reaches every process that waits for a lock. With a process's id appended, it reaches that one.
func (s Space) WakeChannel() string { return s.prefix + "~wake:" }

// EvictChannel reaches every process that keeps local copies.
func (s Space) EvictChannel() string { return s.prefix + "~evict" }

func appendHash(dst, data []byte, size int) []byte {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.AppendEncode(dst, sum[:size])
}

// Selection is a set of keys to sweep. It never has the locks of lock directives, nor keys that the application keeps under the same prefix.
type Selection struct {
	// Glob is for SCAN, and may match more.
	Glob  string
	exact *regexp.Regexp
}

// Has reports whether key is selected.
func (sel Selection) Has(key string) bool { return sel.exact.MatchString(key) }

const methodRoles = `[a-z2-7]{6}(~all|~bloom)?`

// Everything selects all entries, versions and filters. Like the functions below, it returns selections to sweep in order.
func (s Space) Everything() []Selection { return s.withFilters("", `[^:~]+`, methodRoles+`|tag|epoch`) }

// OfMethod selects the entries and filters of the methods with this name, in every scope.
func (s Space) OfMethod(name string) []Selection {
	return s.withFilters(globEscaper.Replace(name), regexp.QuoteMeta(name), methodRoles)
}

// OfTag selects a tag name's epochs and then its versions, for all arguments and in every scope.
func (s Space) OfTag(name string) []Selection {
	glob, exact := globEscaper.Replace(name), regexp.QuoteMeta(name)
	return []Selection{s.selection(glob+"~epoch", exact, "epoch"), s.selection(glob+"~tag", exact, "tag")}
}

// withFilters selects the filters a second time, since one that was being built can be renamed into use behind the first scan.
func (s Space) withFilters(nameGlob, name, roles string) []Selection {
	return []Selection{s.selection(nameGlob+"~", name, roles), s.selection(nameGlob+"~??????~bloom", name, methodRoles)}
}

// selection also takes the side key under which a selected filter is being built.
func (s Space) selection(glob, name, roles string) Selection {
	prefix := regexp.QuoteMeta(s.prefix)
	key := prefix + name + `~(` + roles + `)`
	return Selection{
		Glob:  globEscaper.Replace(s.prefix) + "*" + glob + "*",
		exact: regexp.MustCompile(`^(` + key + `($|[@:#])|` + prefix + `\{` + key + `(@.*)?\}~next$)`),
	}
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)
