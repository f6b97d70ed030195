// Package keys is the layout of a namespace in Redis. It is a stored format: docs/architecture.md describes it.
package keys

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cachegen/cachegen/runtime/codec"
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

// Method is the part of a key that identifies a method. Package methodkey makes it.
type Method string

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
func (s Space) AppendEntry(dst []byte, method Method, scope Scope, args []byte, secret bool) []byte {
	dst = append(dst, s.prefix...)
	dst = append(dst, method...)
	dst = append(dst, scope...)
	if secret || len(args) > maxReadableArgs {
		return appendHash(append(dst, '#'), args, entryHashBytes)
	}
	return append(dst, args...)
}

// Tag holds a tag's version. Its arguments are always hashed, because a package that evicts a tag
// cannot know whether another holds them secret.
func (s Space) Tag(name string, scope Scope, args []byte) string {
	return s.hashed(name, "~tag", scope, args)
}

// TagOfText is [Space.Tag] for string or integer arguments as an operator types them.
// The tenant is nil for a tag without a scope.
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

// Lock is the lock of a lock directive.
func (s Space) Lock(name string, scope Scope, args []byte) string {
	return s.hashed(name, "~lock", scope, args)
}

func (s Space) hashed(name, role string, scope Scope, args []byte) string {
	key := append(make([]byte, 0, 128), s.prefix...)
	key = append(key, name...)
	key = append(key, role...)
	key = append(key, scope...)
	return string(appendHash(append(key, '#'), args, tagHashBytes))
}

// Epoch holds the version that any eviction of the tag name deletes.
func (s Space) Epoch(name string, scope Scope) string {
	return s.prefix + name + "~epoch" + string(scope)
}

// Group holds the version that all of a method's entries depend on.
func (s Space) Group(method Method, scope Scope) string {
	return s.prefix + string(method) + "~all" + string(scope)
}

// Bloom holds a method's Bloom filter.
func (s Space) Bloom(method Method, scope Scope) string {
	return s.prefix + string(method) + "~bloom" + string(scope)
}

// Side is a key that serves another, in the same cluster slot.
func (s Space) Side(key, role string) string { return s.prefix + "{" + key + "}~" + role }

// Waiters holds the processes that wait for an entry.
func (s Space) Waiters(entry string) string { return s.Side(entry, "waiters") }

// Evicted holds the record of the tags that were lately evicted under an epoch.
func (s Space) Evicted(epoch string) string { return s.Side(epoch, "evicted") }

// NextFilter holds the Bloom filter that is being built to replace another.
func (s Space) NextFilter(filter string) string { return s.Side(filter, "next") }

// ServerPrefix starts the keys by which the servers of a cluster are addressed.
func (s Space) ServerPrefix() string { return s.prefix + "~server:" }

// Fleet is one of the keys that the processes of a namespace share. All are in one cluster slot.
func (s Space) Fleet(role string) string { return s.Side(s.prefix+"~fleet", role) }

// WakeChannel reaches every process that waits for a lock. With a process's id appended, it
// reaches that one.
func (s Space) WakeChannel() string { return s.prefix + "~wake:" }

// NoticeChannel reaches every process that keeps local copies.
func (s Space) NoticeChannel() string { return s.prefix + "~evict" }

// AckChannel brings a writing process the acknowledgements of its notices.
func (s Space) AckChannel(process string) string { return s.prefix + "~ack:" + process }

// MemberOf hashes an entry's key for a Bloom filter, into two halves. It is never zero.
func MemberOf(entry []byte) uint64 {
	sum := sha256.Sum256(entry)
	return binary.BigEndian.Uint64(sum[:]) | 1
}

func appendHash(dst, data []byte, size int) []byte {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.AppendEncode(dst, sum[:size])
}
