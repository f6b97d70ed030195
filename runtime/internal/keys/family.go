package keys

import (
	"regexp"
	"slices"
	"strings"
)

// Family names all the keys of one method, or of one tag name, for all arguments and scopes.
type Family string

const tagSuffix = "~tag"

// MethodFamily is the entries and Bloom filters of the methods that have this name.
func MethodFamily(name string) Family { return Family(name) }

// TagFamily is the versions and epochs of a tag name.
func TagFamily(name string) Family { return Family(name + tagSuffix) }

// Tag returns the tag's name, and false for the family of a method.
func (f Family) Tag() (string, bool) { return strings.CutSuffix(string(f), tagSuffix) }

// Split takes apart a key of this namespace: prefix, name, "~", role, and then the scope and the
// arguments. The role of an entry is its method's hash.
func (s Space) Split(key string) (name, role, rest string) {
	name, role, _ = strings.Cut(strings.TrimPrefix(key, s.prefix), "~")
	if at := strings.IndexAny(role, "@:#"); at >= 0 {
		return name, role[:at], role[at:]
	}
	return name, role, ""
}

// FamilyOf returns the family of an entry's, a version's or a filter's key.
func (s Space) FamilyOf(key string) Family {
	name, role, _ := s.Split(key)
	if role == "tag" || role == "epoch" {
		return TagFamily(name)
	}
	return MethodFamily(name)
}

// EpochOf returns the epoch of a tag's key, or "" for any other key.
func (s Space) EpochOf(key string) string {
	name, role, rest := s.Split(key)
	if role != "tag" {
		return ""
	}
	scope, _, _ := strings.Cut(rest, "#")
	return s.Epoch(name, Scope(scope))
}

// IsFilter reports whether key holds a Bloom filter.
func (s Space) IsFilter(key string) bool {
	_, role, _ := s.Split(key)
	return strings.HasSuffix(role, "~bloom")
}

var evictable = regexp.MustCompile(`^[^:~{]+~([a-z2-7]{6}(~all|~bloom)?|tag|epoch)($|[@:#])`)

// Evictable reports whether key is an entry, a version or a filter of this namespace. The locks of
// lock directives are not, nor are keys that the application keeps under the same prefix.
func (s Space) Evictable(key string) bool {
	rest, ours := strings.CutPrefix(key, s.prefix)
	return ours && evictable.MatchString(rest)
}

// Selection is a set of keys for one scan.
type Selection struct {
	// Glob is for SCAN, and may match more.
	Glob string
	Has  func(key string) bool
}

// Select returns the scans that remove the families, or with none the whole namespace, in order.
// Epochs go first, as in any eviction of a tag. Filters are scanned a second time, since one that
// was being built can be renamed into use behind the first scan.
func (s Space) Select(families ...Family) []Selection {
	glob := s.Glob()
	if len(families) == 1 {
		name, _ := families[0].Tag()
		glob += globEscaper.Replace(name)
	}
	has := func(key string) bool {
		if filter, building := strings.CutSuffix(key, "}~next"); building {
			key = strings.TrimPrefix(filter, s.prefix+"{")
		}
		return s.Evictable(key) && (families == nil || slices.Contains(families, s.FamilyOf(key)))
	}

	tags := 0
	for _, family := range families {
		if _, isTag := family.Tag(); isTag {
			tags++
		}
	}
	var scans []Selection
	if families == nil || tags > 0 {
		scans = append(scans, Selection{glob + "~epoch*", has})
	}
	scans = append(scans, Selection{glob + "~*", has})
	if families == nil || tags < len(families) {
		scans = append(scans, Selection{glob + "~??????~bloom*", has})
	}
	return scans
}

// Glob is the pattern for all keys with the namespace's prefix. More can be appended to it.
func (s Space) Glob() string { return globEscaper.Replace(s.prefix) + "*" }

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

// Family returns the family of the method's entries.
func (m Method) Family() Family {
	name, _, _ := strings.Cut(string(m), "~")
	return MethodFamily(name)
}
