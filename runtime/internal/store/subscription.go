package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

const (
	minRetry = 50 * time.Millisecond
	maxRetry = time.Second
	// A subscription that is not confirmed in this time is given up: its node may be frozen.
	confirmationTimeout = 2 * time.Second
)

// Listener is given a subscription's messages, one at a time.
type Listener func(channel, message string)

// Subscription is kept alive until its store is closed. Messages may be lost at any time.
type Subscription struct {
	alive   atomic.Bool
	restart chan struct{}
	// Started is closed once the first attempt to subscribe has succeeded or failed.
	Started <-chan struct{}
}

// Alive reports whether Redis has confirmed the subscription, and no error has come since.
func (s *Subscription) Alive() bool { return s.alive.Load() }

// Restart subscribes again on a new connection. After a failover, go-redis leaves the old one on a
// server that nobody publishes to.
func (s *Subscription) Restart() {
	select {
	case s.restart <- struct{}{}:
	default:
	}
}

// Subscribe listens in the background. The purpose names the subscription in the log.
func (r *Redis) Subscribe(purpose string, listener Listener, channels ...string) *Subscription {
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	s := &Subscription{restart: make(chan struct{}, 1), Started: started}
	// A cluster client picks the node by the first channel. This one is where notices are published.
	channels = append([]string{r.Space.Fleet("state")}, channels...)

	running := r.workers.Go(func() {
		defer start()
		failing, retry := false, minRetry
		for {
			err := r.listen(s, listener, channels, func() {
				if failing {
					r.Logger.Info("cachegen: subscription restored", "purpose", purpose)
				}
				failing, retry = false, minRetry
				start()
			})
			start()
			if err != nil && !failing {
				failing = true
				r.logFailure(purpose, err)
			}
			if !r.workers.Sleep(retry) {
				return
			}
			retry = min(2*retry, maxRetry)
		}
	})
	if !running {
		start()
	}
	return s
}

// logFailure logs a lasting refusal once for all subscriptions, and leaves to the breaker one that
// all commands get.
func (r *Redis) logFailure(purpose string, err error) {
	switch {
	case pipeline.IsReply(err, "NOPERM"):
		r.subscriptionsRefused.Do(func() {
			r.Logger.Warn("cachegen: Redis refuses subscriptions, so local= keeps no copies, and waiting callers poll",
				pipeline.Describe(err)...)
		})
	case pipeline.IsReply(err, "WRONGPASS"), pipeline.IsReply(err, "NOAUTH"):
	default:
		r.Logger.Warn("cachegen: subscription lost", pipeline.Describe(err, "purpose", purpose)...)
	}
}

// listen runs one subscription until it fails, is restarted or the store closes. It does not wait
// for the goroutine that reads it, which a frozen node can hold for many seconds.
func (r *Redis) listen(s *Subscription, listener Listener, channels []string, confirm func()) error {
	ctx, cancel := context.WithCancel(r.workers.Context())
	defer cancel()
	defer s.alive.Store(false)
	confirmed, failed := make(chan struct{}), make(chan error, 1)
	go func() { failed <- r.receive(ctx, listener, channels, confirmed) }()

	unconfirmed := time.After(max(confirmationTimeout, r.Timeout))
	for {
		select {
		case <-confirmed:
			confirmed, unconfirmed = nil, nil
			s.alive.Store(true)
			confirm()
		case <-unconfirmed:
			return pipeline.ErrTimeout
		case err := <-failed:
			if ctx.Err() != nil {
				return nil
			}
			if s.Alive() {
				// go-redis replaces its other connections without a word, so this may be the only sign of a restart.
				r.Pipeline.ServerOf(channels[0]).Distrust()
			}
			return err
		case <-s.restart:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// receive treats every error as the end, since go-redis would reconnect to any node without a word.
func (r *Redis) receive(ctx context.Context, listener Listener, channels []string, confirmed chan<- struct{}) error {
	pubsub := r.client.Subscribe(ctx, channels...)
	hangUp := func() { _ = pubsub.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	for unconfirmed := len(channels); ; {
		event, err := pubsub.Receive(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		switch event := event.(type) {
		case *redis.Message:
			listener(event.Channel, event.Payload)
		case *redis.Subscription:
			unconfirmed--
			if unconfirmed == 0 {
				close(confirmed)
			} else if unconfirmed < 0 {
				return errors.New("the connection was replaced")
			}
		}
	}
}
