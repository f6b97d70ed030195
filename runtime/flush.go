package runtime

import (
	"context"
	"fmt"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// Flush empties the namespace, on every server of a cluster and in every process's memory. It is safe
// under load: no read that starts after it has returned gets an older entry. It leaves held locks, and
// keys that are not the cache's. It scans the whole database.
func (c *Cache) Flush(ctx context.Context) error { return c.sweep(ctx) }

// FlushMethod is Flush for one method, named as in its keys and in Stats: "users.Users.GetByID".
func (c *Cache) FlushMethod(ctx context.Context, method string) error {
	return c.sweep(ctx, keys.MethodFamily(method))
}

func (c *Cache) sweep(ctx context.Context, families ...keys.Family) error {
	if c == nil {
		return nil
	}
	if err := c.engine().Fleet.Sweep(ctx, store.Sweep{Families: families}); err != nil {
		return fmt.Errorf("cachegen: the flush is incomplete: %w", err)
	}
	return nil
}

// Tag names a tag for FlushTag.
type Tag struct {
	Name string
	// Args are the tag's string or integer arguments, as text. Without any, the tag is flushed for all
	// arguments and scopes.
	Args []string
	// Scope is what the scope= function returns, or nil for wrappers that have none.
	Scope *string
}

// FlushTag is Flush for the entries that have a tag. With Args, it takes constant time.
func (c *Cache) FlushTag(ctx context.Context, tag Tag) error {
	if c == nil || len(tag.Args) == 0 {
		return c.sweep(ctx, keys.TagFamily(tag.Name))
	}
	key, err := c.engine().Space.TagOfText(tag.Name, tag.Scope, tag.Args)
	if err != nil {
		return fmt.Errorf("cachegen: %w", err)
	}
	return c.engine().Evict(ctx, "FlushTag", []store.Target{{Key: key}})
}
