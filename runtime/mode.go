package runtime

import (
	"context"
	"fmt"

	"github.com/cachegen/cachegen/runtime/internal/clock"
	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
)

// Mode says how reads use the cache. Writes evict in every mode.
type Mode = fleet.Mode

const (
	// On serves reads from the cache.
	On = fleet.On
	// Shadow answers every read from the origin, and fills, compares and times the cache beside it.
	Shadow = fleet.Shadow
	// Off sends reads to the origin.
	Off = fleet.Off
)

func checkMode(mode Mode) error {
	if !mode.Valid() {
		return fmt.Errorf("the mode is %q, and must be on, shadow or off", mode)
	}
	return nil
}

// WithMode sets the mode of the methods for which none has been set with [Cache.SetMode] or with
// cachegen mode. The default is [On].
func WithMode(mode Mode) Option {
	return func(c *engine.Config) error {
		c.Mode = mode
		return checkMode(mode)
	}
}

// SetMode sets the mode of a method, named as in Stats, or with "" of every method in the namespace.
// It holds in this process when SetMode returns, and in all others within two seconds. A name that
// no program in the namespace reads by is an error, and so is another program's batch with of=, whose
// getter stands for it.
func (c *Cache) SetMode(ctx context.Context, method string, mode Mode) error {
	err := checkMode(mode)
	if err == nil && c != nil {
		err = setMode(ctx, c.engine(), method, mode)
	}
	if err != nil {
		return fmt.Errorf("cachegen: %w", err)
	}
	return nil
}

func setMode(ctx context.Context, c *engine.Cache, method string, mode Mode) error {
	c.Fleet.Await(ctx, clock.Now()) // a heartbeat brings the other programs' reads
	if method != "" && !c.HasRead(method) {
		return fmt.Errorf("no get or batch method %q is known in the namespace; "+
			"names are those in Stats, of the form package.Interface.Method", method)
	}
	return c.Fleet.SetMode(ctx, method, mode)
}
