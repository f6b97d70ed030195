// Package admin is what the commands cachegen flush, mode and status do in Redis. It is not for
// services, and changes along with the command.
//
// It has no heartbeat, and checks every name before it writes anything.
package admin

import (
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

const timeout = 10 * time.Second

// Namespace is a namespace that exists, as it was when it was opened.
type Namespace struct {
	name   string
	space  keys.Space
	store  *store.Redis
	census census
	reads  map[string]read
}

// CheckName says why no namespace can have this name.
func CheckName(name string) error {
	_, err := keys.NewSpace(name)
	return err
}

// Open returns an [*UnknownError] if no cache has used the namespace.
func Open(ctx context.Context, client redis.UniversalClient, name string) (*Namespace, error) {
	space, err := keys.NewSpace(name)
	if err != nil {
		return nil, err
	}
	n := &Namespace{name: name, space: space}
	n.store, err = store.New(client, store.Config{
		Space: space, Process: rand.Text()[:fleet.ProcessSize], Timeout: timeout, LockTTL: timeout,
		Logger: slog.New(slog.DiscardHandler), Changed: func() {},
	})
	if err != nil {
		return nil, err
	}
	n.store.Pipeline.Servers() // waits for a cluster to describe itself
	if n.census, err = n.takeCensus(ctx); err == nil {
		n.reads = n.census.reads()
		err = n.checkExists(ctx)
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// Close does not close the client.
func (n *Namespace) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	n.store.Close(ctx)
}

// Processes counts the live processes.
func (n *Namespace) Processes() int { return len(n.census.processes) }

func (n *Namespace) hasHeartbeat() bool { return n.census.state.Version != "" }
