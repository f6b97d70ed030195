package keys

import (
	"fmt"
	"strings"

	"github.com/cachegen/cachegen/runtime/codec"
)

// Operators start from text: a tag's arguments as they are typed, or a key that a scan has found.

// TagOfText is [Space.Tag] for string or integer arguments. The tenant is nil for a tag without a scope.
func (s Space) TagOfText(name string, tenant *string, args []string) (string, error) {
	var scope Scope
	if tenant != nil {
		scope = NewScope(*tenant)
	}
	var key codec.Key
	for _, arg := range args {
		key.String(arg)
	}
	if err := key.Err(); err != nil {
		return "", fmt.Errorf("bad tag arguments: %w", err)
	}
	return s.Tag(name, scope, key.Bytes()), nil
}

// ParseEntry takes apart an entry's key, and reports false for any other. The arguments are empty
// if they are hashed.
func (s Space) ParseEntry(key string) (method Method, scope Scope, args string, ok bool) {
	name, role, rest := s.split(key)
	if !s.Evictable(key) || role == "tag" || role == "epoch" || strings.Contains(role, "~") {
		return "", "", "", false
	}
	end := strings.IndexAny(rest+"#", ":#")
	if strings.HasPrefix(rest[end:], ":") {
		args = rest[end:]
	}
	return Method(name + "~" + role), Scope(rest[:end]), args, true
}

// Versions selects the keys that hold the versions of tags and of groups.
func (s Space) Versions() Selection {
	return Selection{Glob: globEscaper.Replace(s.prefix) + "*~[ta][al][gl]*", Has: func(key string) bool {
		_, role, _ := s.split(key)
		return s.Evictable(key) && (role == "tag" || strings.HasSuffix(role, "~all"))
	}}
}

// Everything selects the entries, versions and filters of the namespace.
func (s Space) Everything() Selection {
	return Selection{Glob: globEscaper.Replace(s.prefix) + "*~*", Has: s.Evictable}
}

// NamespaceOf returns the namespace of a key that a cache has written, or "".
func NamespaceOf(key string) string {
	for at := range len(key) {
		if key[at] != ':' {
			continue
		}
		if s := (Space{prefix: key[:at+1]}); s.Evictable(key) || key == s.Fleet("state") {
			return key[:at]
		}
	}
	return ""
}
