package cached

import (
	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Tags collects the keys of tags. Generated code starts each with Add, and then writes its arguments.
type Tags struct {
	space  keys.Space
	scope  keys.Scope
	keys   []string
	failed bool

	// The tag whose arguments are being written, if name is set.
	name     string
	unscoped bool
	args     codec.Key
}

// Add starts a tag. Its arguments go to the returned key, before the next tag.
func (t *Tags) Add(name string) *codec.Key {
	t.flush()
	t.name, t.unscoped = name, false
	t.args.Reset()
	return &t.args
}

// AddUnscoped is Add for a tag that crosses scopes.
func (t *Tags) AddUnscoped(name string) *codec.Key {
	key := t.Add(name)
	t.unscoped = true
	return key
}

func (t *Tags) begin(space keys.Space, scope keys.Scope, appendTo []string) {
	t.name, t.space, t.scope, t.keys, t.failed = "", space, scope, appendTo, false
}

func (t *Tags) flush() {
	scope := t.scope
	if t.unscoped {
		scope = ""
	}
	switch {
	case t.name == "":
	case t.args.Err() != nil:
		t.failed = true
	default:
		t.keys = append(t.keys, t.space.Tag(t.name, scope, t.args.Bytes()))
	}
	t.name = ""
}

// end returns the keys, and reports whether every tag could be built.
func (t *Tags) end() (keys []string, ok bool) {
	t.flush()
	keys, t.keys = t.keys, nil
	return keys, !t.failed
}
