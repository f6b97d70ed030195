// Package subscriber keeps a pub/sub subscription alive and says when it can be relied on, which go-redis alone does not.
package subscriber

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/sender"
	"github.com/cachegen/cachegen/runtime/internal/workers"
)

const (
	// A ping that is unanswered for this many intervals ends the subscription.
	patience = 4

	minRetry = 50 * time.Millisecond
	maxRetry = time.Second
)

// Listener is told of a subscription's events, one at a time.
type Listener interface {
	Message(payload string)
	// Alive says that the subscription has delivered every message from its start until the given time.
	Alive(until time.Time)
	// Lost ends a subscription. Messages may be missed until the next Alive.
	Lost()
}

// Subscription is a set of channels and their listener.
type Subscription struct {
	Client       redis.UniversalClient
	Channels     []string
	PingInterval time.Duration
	Listener     Listener
	Logger       *slog.Logger
	// Purpose names the subscription in logs.
	Purpose string

	failing bool
}

// Start subscribes in the background, again and again, until the group is stopped.
func (s *Subscription) Start(group *workers.Group) {
	group.Go(func() {
		ctx := group.Context()
		for retry := minRetry; ; retry = min(2*retry, maxRetry) {
			err := s.listen(ctx)
			s.Listener.Lost()
			if !s.failing && ctx.Err() == nil {
				s.failing, retry = true, minRetry
				s.Logger.Warn("cachegen: subscription lost", "purpose", s.Purpose, "cause", sender.Cause(err))
			}
			if !group.Sleep(retry) {
				return
			}
		}
	})
}

// listen treats every error as the end of the subscription, since go-redis reconnects without saying what was missed.
func (s *Subscription) listen(ctx context.Context) error {
	// A cluster client picks the node by the first channel. A random one spreads subscribers over the nodes and avoids a dead one.
	channels := append([]string{s.Channels[0] + "~" + rand.Text()}, s.Channels...)
	pubsub := s.Client.Subscribe(ctx, channels...)
	hangUp := func() { _ = pubsub.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	// The subscriptions are confirmed before the first ping is answered, so a pong vouches for them too.
	var pinged time.Time
	unconfirmed, awaitingPong, silences := len(channels), false, 0
	for {
		if !awaitingPong && time.Since(pinged) >= s.PingInterval {
			pinged, awaitingPong, silences = time.Now(), true, 0
			if err := pubsub.Ping(ctx); err != nil {
				return err
			}
		}

		event, err := pubsub.ReceiveTimeout(ctx, s.PingInterval)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		switch event := event.(type) {
		case nil:
			// Silent reads are counted, not time, which also passes while this process is short of CPU.
			if silences++; awaitingPong && silences >= patience {
				return sender.ErrTimeout
			}
		case *redis.Message:
			s.Listener.Message(event.Payload)
		case *redis.Subscription:
			if unconfirmed--; unconfirmed < 0 {
				return errors.New("the connection was replaced")
			}
		case *redis.Pong:
			if unconfirmed > 0 {
				return errors.New("the subscription was not confirmed")
			}
			awaitingPong = false
			s.Listener.Alive(pinged)
			if s.failing {
				s.failing = false
				s.Logger.Info("cachegen: subscription restored", "purpose", s.Purpose)
			}
		}
	}
}
