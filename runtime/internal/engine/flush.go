package engine

import (
	"context"
	"fmt"

	"github.com/cachegen/cachegen/runtime/internal/evictor"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// Sweep deletes the selected keys on every server.
func (c *Cache) Sweep(ctx context.Context, selections ...keys.Selection) error {
	if err := c.evictor.Sweep(ctx, selections...); err != nil {
		return fmt.Errorf("cachegen: the flush is incomplete: %w", err)
	}
	return nil
}

// TagTarget is the eviction of a tag whose arguments are the text of a codec.Key.
func (c *Cache) TagTarget(name string, scope keys.Scope, args []byte, announce bool) evictor.Target {
	return evictor.Target{Key: c.space.Tag(name, scope, args), After: c.space.Epoch(name, scope), Announce: announce}
}
