package admin

import (
	"strings"

	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// parseEntry takes apart an entry's key, and reports false for any other. The arguments are empty
// if they are hashed.
func parseEntry(space keys.Space, key string) (method keys.Method, scope keys.Scope, args string, ok bool) {
	name, role, rest := space.Split(key)
	if !space.Evictable(key) || role == "tag" || role == "epoch" || strings.Contains(role, "~") {
		return "", "", "", false
	}
	end := strings.IndexAny(rest+"#", ":#")
	if strings.HasPrefix(rest[end:], ":") {
		args = rest[end:]
	}
	return keys.Method(name + "~" + role), keys.Scope(rest[:end]), args, true
}

// versionKeys selects the keys that hold the versions of tags and of groups.
func versionKeys(space keys.Space) keys.Selection {
	return keys.Selection{Glob: space.Glob() + "~[ta][al][gl]*", Has: func(key string) bool {
		_, role, _ := space.Split(key)
		return space.Evictable(key) && (role == "tag" || strings.HasSuffix(role, "~all"))
	}}
}

// allKeys selects the entries, versions and filters of the namespace.
func allKeys(space keys.Space) keys.Selection {
	return keys.Selection{Glob: space.Glob() + "~*", Has: space.Evictable}
}

// namespaceOf returns the namespace of a key that a cache has written, or "".
func namespaceOf(key string) string {
	for at := range len(key) {
		if key[at] != ':' {
			continue
		}
		if space, err := keys.NewSpace(key[:at]); err == nil && (space.Evictable(key) || key == space.Fleet("state")) {
			return key[:at]
		}
	}
	return ""
}
