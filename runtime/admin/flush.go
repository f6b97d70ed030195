package admin

import (
	"context"
	"fmt"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Progress is told, again and again, how many more keys a flush has removed.
type Progress func(removed int)

// Flush is runtime.Cache.Flush.
func (n *Namespace) Flush(ctx context.Context, progress Progress) error {
	return n.sweep(ctx, progress)
}

// FlushMethod is runtime.Cache.FlushMethod.
func (n *Namespace) FlushMethod(ctx context.Context, method string, progress Progress) error {
	if getter := n.reads[method].getter; getter != "" {
		return fmt.Errorf("%s has no entries of its own; flush %s, whose entries it uses", method, getter)
	}
	return n.sweep(ctx, progress, keys.MethodFamily(method))
}

// FlushTag is runtime.Cache.FlushTag. The tenant is nil for a tag without a scope.
func (n *Namespace) FlushTag(ctx context.Context, name string, tenant *string, args []string, progress Progress) error {
	if len(args) == 0 {
		return n.sweep(ctx, progress, keys.TagFamily(name))
	}
	key, err := n.space.TagOfText(name, tenant, args)
	if err != nil {
		return err
	}
	if err := n.checkFamily(ctx, keys.TagFamily(name)); err != nil {
		return err
	}
	return n.evict(ctx, key, progress)
}

// FlushKey evicts one entry.
func (n *Namespace) FlushKey(ctx context.Context, key string, progress Progress) error {
	if err := n.checkKey(ctx, key); err != nil {
		return err
	}
	return n.evict(ctx, key, progress)
}

func (n *Namespace) sweep(ctx context.Context, progress Progress, families ...keys.Family) error {
	for _, family := range families {
		if err := n.checkFamily(ctx, family); err != nil {
			return err
		}
	}
	return n.visit(ctx, func(v fleet.Visitor) error {
		return v.Sweep(ctx, store.Sweep{Families: families, Progress: progress})
	})
}

// evict goes ahead even if the key is missing, since a process may have a local copy of it.
func (n *Namespace) evict(ctx context.Context, key string, progress Progress) error {
	stored, err := n.askEach(ctx, "exists", []string{key})
	if err != nil {
		return err
	}
	if err := n.visit(ctx, func(v fleet.Visitor) error { return v.Evict(key) }); err != nil {
		return err
	}
	progress(int(stored[0].Int()))
	return nil
}

var publishScript = pipeline.NewScript(`return redis.call("publish", ARGV[1], ARGV[2])`)

func (n *Namespace) visit(ctx context.Context, flush func(fleet.Visitor) error) error {
	config := fleet.Config{Space: n.space, Process: n.store.Process, Logger: n.store.Logger}
	visitor := fleet.Visit(config, n.store, n.census.state)
	defer visitor.Close(ctx)
	err := flush(visitor)
	if err == nil && n.Processes() == 0 {
		// Processes without a heartbeat are in no register, so nothing says whether they keep local
		// copies. A message that is no notice makes them drop all.
		err = n.run(ctx, publishScript.Call([]string{n.space.Fleet("state")}, n.space.NoticeChannel(), ""))
	}
	if err != nil {
		return fmt.Errorf("the flush is incomplete: %w", err)
	}
	return nil
}
