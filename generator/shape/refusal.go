package shape

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/cachegen/cachegen/generator/gotypes"
)

// Refusal says why a type cannot be used. Path leads to the offending field, as in "User.Profile.done". Reason and
// Remedy are clauses in lower case, and Reason names that field's type.
type Refusal struct{ Path, Reason, Remedy string }

type problem int

const (
	unsupported problem = iota
	function
	channel
	methodInterface
	hiddenFields
	pointerKeys
	messageByValue
	unnameable
	unnameableCycle
	stream
	handle
	contextValue
	tooLarge
)

var reasons = map[problem]string{
	unsupported:     "has no value that can be stored",
	function:        "is a function",
	channel:         "is a channel",
	methodInterface: "is an interface, so its dynamic type is unknown",
	hiddenFields:    "has the unexported field %s and no binary, text or JSON marshaler of its own",
	pointerKeys:     "has keys that compare by address",
	messageByValue:  "is a protobuf message held by value, which must not be copied",
	unnameable:      "cannot be named from this package",
	unnameableCycle: "is recursive and cannot be named from this package",
	stream:          "is a stream, which can be read only once",
	handle:          "is a transaction or connection handle",
	contextValue:    "is a context",
	tooLarge:        fmt.Sprintf("has more than %d fields and elements when it is written out", maxExpansion),
}

const writeCodec = "name functions for it, or for a type around it, with //cache:codec Type Encode Decode"

func remedy(p problem, u use) string {
	switch {
	case p == tooLarge:
		return "declare its repeated parts as types of their own, and hold them by pointer or in slices"
	case p == messageByValue:
		return "hold it by pointer"
	case u == asTag:
		return "use a plain value that identifies it, such as its id"
	case u == asKey && p == handle:
		return "mark the method //cache:pass, since a read inside a transaction must not be cached; " +
			"or leave the argument out with ignore= and put Cache.Tx around every transaction"
	case u == asKey && p == contextValue:
		return "declare it as a context.Context, or leave it out with ignore=; " +
			"what it carries goes in the key with key= or scope="
	case u == asKey:
		return "list the values that decide the result with key=, " +
			"or leave the argument out with ignore= if it has no effect on the result"
	case u == asCopy && (p == handle || p == contextValue || p == stream):
		return "do without stale= and put for this method, since they use its arguments after it has returned"
	case u == asCopy:
		return "do without stale= and put for this method, or " + writeCodec
	case p == stream:
		return "return a slice, or mark the method //cache:pass"
	case p == handle || p == contextValue:
		return "mark the method //cache:pass"
	case p == pointerKeys:
		return "key the map by a value, such as an id"
	case p == methodInterface:
		return "use a concrete type, or " + writeCodec
	case p == function || p == channel:
		return "return a type without it, or " + writeCodec
	}
	return writeCodec
}

// A step is one shape on the way from a root, with the path that names it.
type step struct {
	shape *Shape
	path  string
}

// firstRefusal searches root in the order of its fields.
func (b *builder) firstRefusal(root *Shape, u use) *Refusal {
	rootName := b.rootName(root)
	seen := map[*Shape]bool{}
	var trail []step
	var visit func(s *Shape, path string) bool
	visit = func(s *Shape, path string) bool {
		if seen[s] {
			return false
		}
		seen[s] = true
		trail = append(trail, step{s, path})
		if s.Kind == refused {
			return true
		}
		for _, part := range s.parts() {
			if visit(part.Shape, extendPath(path, rootName, s, part)) {
				return true
			}
		}
		trail = trail[:len(trail)-1]
		return false
	}
	if !visit(root, rootName) {
		return nil
	}
	// A *gorm.DB is refused for something deep inside it, but the user needs to hear that it is a handle.
	for _, step := range trail {
		if p, ok := role(step.shape.Type); ok {
			return b.refusal(step.path, step.shape, p, u)
		}
	}
	last := trail[len(trail)-1]
	return b.refusal(last.path, last.shape, last.shape.problem, u)
}

func (b *builder) refusal(path string, s *Shape, p problem, u use) *Refusal {
	reason := reasons[p]
	if p == hiddenFields {
		reason = fmt.Sprintf(reason, s.detail)
	}
	return &Refusal{Path: path, Reason: gotypes.String(b.pkg, s.Type) + " " + reason, Remedy: remedy(p, u)}
}

func (b *builder) rootName(s *Shape) string { return gotypes.String(b.pkg, s.core().Type) }

// core returns the type that paths start from: User, for []*User.
func (s *Shape) core() *Shape {
	for s.Declared() == nil && s.Elem != nil {
		s = s.Elem
	}
	return s
}

func extendPath(path, root string, outer *Shape, part Field) string {
	switch {
	case part.Name != "":
		return path + "." + part.Name
	case outer.Kind == Pointer || path == root && outer.Declared() == nil:
		return path
	}
	return path + "[]"
}

// Explain words the refusal for a message. typeError ends it when the type does not compile.
func (r *Refusal) Explain(typeError string) string {
	switch {
	case strings.HasPrefix(r.Reason, types.Typ[types.Invalid].Name()):
		return r.Path + " has a type that does not compile" + typeError
	case strings.HasPrefix(strings.TrimLeft(r.Reason, "*[]"), strings.TrimLeft(r.Path, "*")+" "):
		return r.Reason + "; " + r.Remedy
	}
	return r.Path + ": " + r.Reason + "; " + r.Remedy
}
