package cached

import (
	"sync"

	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// named is a tag or lock whose arguments generated code is still writing.
type named struct {
	name string
	args codec.Key
}

func (n *named) open(name string) *codec.Key {
	n.name = name
	n.args.Reset()
	return &n.args
}

// close returns the name, or "" if none is open.
func (n *named) close() (name string, args []byte, err error) {
	name, n.name = n.name, ""
	if name == "" {
		return "", nil, nil
	}
	return name, n.args.Bytes(), n.args.Err()
}

// Tags collects the tags of an entry.
type Tags struct {
	current named
	space   keys.Space
	scope   keys.Scope
	keys    []string
	failed  bool
}

// Add starts a tag. Its arguments go to the returned key, before the next Add.
func (t *Tags) Add(name string) *codec.Key {
	t.flush()
	return t.current.open(name)
}

func (t *Tags) begin(space keys.Space, scope keys.Scope, appendTo []string) {
	t.current.name, t.space, t.scope, t.keys, t.failed = "", space, scope, appendTo, false
}

func (t *Tags) flush() {
	if name, args, err := t.current.close(); err != nil {
		t.failed = true
	} else if name != "" {
		t.keys = append(t.keys, t.space.Tag(name, t.scope, args))
	}
}

func (t *Tags) end() (keys []string, ok bool) {
	t.flush()
	keys, t.keys = t.keys, nil
	return keys, !t.failed
}

// announced has the names of the tags that a local= method of this program attaches. Evicting another tag costs other processes
// nothing, unless it is declared shared.
var announced sync.Map

func announceTags(lists ...[]string) {
	for _, names := range lists {
		for _, name := range names {
			announced.Store(name, true)
		}
	}
}
