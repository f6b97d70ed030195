package bloom

import (
	"github.com/cachegen/cachegen/internal/methodkey"
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/codec"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Getter names a getter with a filter, for a write in any package.
type Getter struct {
	Name, Package string
	Secret        bool
	// Unscoped is set if the getter has no scope=, although the write may have.
	Unscoped bool
}

func (g Getter) locate(writeScope keys.Scope) (keys.Method, keys.Scope) {
	method := keys.Method(methodkey.New(g.Name, g.Package))
	if g.Unscoped {
		return method, ""
	}
	return method, writeScope
}

// Member adds a new row to the getter's filter. Its arguments go to the returned key.
func Member(targets *cached.Targets, getter Getter) *codec.Key {
	args := new(codec.Key)
	targets.Later(func(space keys.Space, scope keys.Scope) (store.Target, bool) {
		method, scope := getter.locate(scope)
		entry := space.AppendEntry(nil, method, scope, args.Bytes(), getter.Secret)
		return store.Target{Key: space.Bloom(method, scope), Member: keys.MemberOf(entry)}, args.Err() == nil
	})
	return args
}

// Drop deletes the getter's filter, for a write that cannot say which rows are new.
func Drop(targets *cached.Targets, getter Getter) {
	targets.Later(func(space keys.Space, scope keys.Scope) (store.Target, bool) {
		return store.Target{Key: space.Bloom(getter.locate(scope))}, true
	})
}
