package runtime

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/entry"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Option configures [New].
type Option func(*engine.Config) error

func defaults() engine.Config {
	return engine.Config{
		Timeout:    250 * time.Millisecond,
		LockTTL:    3 * time.Second,
		MaxWait:    10 * time.Second,
		MaxLoads:   256,
		LocalBytes: 64 << 20,
		Mode:       On,
		Logger:     slog.Default(),
	}
}

// WithTimeout sets how long a call waits for Redis before it goes to the origin, whatever the client's own timeouts.
// The default is 250ms.
func WithTimeout(d time.Duration) Option {
	return func(c *engine.Config) error { return setAtLeast(&c.Timeout, d, time.Millisecond, "WithTimeout") }
}

// WithLockTTL sets how long a dead process's lock holds up the others. A live one's is renewed. The default is 3s.
func WithLockTTL(d time.Duration) Option {
	return func(c *engine.Config) error { return setAtLeast(&c.LockTTL, d, 10*time.Millisecond, "WithLockTTL") }
}

// WithMaxWait sets how long a load may run before one other caller overtakes it. The default is 10s.
func WithMaxWait(d time.Duration) Option {
	return func(c *engine.Config) error { return setAtLeast(&c.MaxWait, d, time.Millisecond, "WithMaxWait") }
}

// WithMaxLoads bounds the loads that this process runs at once, so that an outage of Redis does not
// become a stampede on the database. Beyond it, a method that has no load running may start one. Other
// misses queue until their context ends or, if it never can, for WithMaxWait. The default is 256.
func WithMaxLoads(n int) Option {
	return func(c *engine.Config) error { return setAtLeast(&c.MaxLoads, n, 1, "WithMaxLoads") }
}

// WithLocalBytes bounds the memory of local= copies. The default is 64 MiB.
func WithLocalBytes(n int64) Option {
	return func(c *engine.Config) error { return setAtLeast(&c.LocalBytes, n, 1, "WithLocalBytes") }
}

// WithReplicaLag makes every eviction happen again after d, for origins that read from database replicas which lag by
// at most d.
func WithReplicaLag(d time.Duration) Option {
	return func(c *engine.Config) error { return setAtLeast(&c.ReplicaLag, d, 0, "WithReplicaLag") }
}

func setAtLeast[T ~int | ~int64](field *T, value, least T, option string) error {
	if value < least {
		return fmt.Errorf("%s is %v, and must be at least %v", option, value, least)
	}
	*field = value
	return nil
}

// WithLockQuorum keeps the locks of lock methods on a majority of independent servers, as Redlock. It needs at least
// three.
func WithLockQuorum(clients ...redis.UniversalClient) Option {
	return func(c *engine.Config) error {
		if len(clients) < 3 || slices.ContainsFunc(clients, isNil) {
			return errors.New("WithLockQuorum needs clients of at least three servers, none of them nil")
		}
		c.Quorum = nil
		for _, client := range clients {
			c.Quorum = append(c.Quorum, connectTo(client))
		}
		return nil
	}
}

// WithEncryption seals entries with the first key, by AES-GCM, and opens them with any. Each key has
// 16, 24 or 32 bytes. An entry that does not open, or is not sealed, is a miss.
func WithEncryption(keys ...[]byte) Option {
	return func(c *engine.Config) (err error) {
		if len(keys) == 0 {
			return errors.New("WithEncryption needs a key")
		}
		if c.Keyring, err = entry.NewKeyring(keys); err != nil {
			return fmt.Errorf("WithEncryption needs keys of 16, 24 or 32 bytes: %w", err)
		}
		return nil
	}
}

// WithLogger sets where changes of state are logged. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(c *engine.Config) error {
		if logger == nil {
			return errors.New("WithLogger is nil; slog.New(slog.DiscardHandler) logs nothing")
		}
		c.Logger = logger
		return nil
	}
}

// WithObserver sends what the cache counts to an observer too, such as that of package otelcache.
func WithObserver(observer observe.Observer) Option {
	return func(c *engine.Config) error {
		c.Observer = observer
		return nil
	}
}

// WithAudit reloads a share of the hits, from 0 to 1, on the caller's goroutine. If the entry differs
// from the origin's answer and is still there two seconds later, an eviction is missing: the entry is
// evicted, and report is called on another goroutine. The caller gets the cached answer.
func WithAudit(share float64, report func(observe.Mismatch)) Option {
	return func(c *engine.Config) error {
		if inRange := share >= 0 && share <= 1; !inRange || report == nil {
			return errors.New("WithAudit needs a share from 0 to 1 and a report function")
		}
		c.AuditShare, c.AuditReport = share, report
		return nil
	}
}
