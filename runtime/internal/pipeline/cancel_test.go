package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime/internal/clock"
)

func TestCallerThatHasLeftQueuesNothing(t *testing.T) {
	s, err := New(redistest.Client(t), Config{Timeout: 10 * time.Second, Logger: slog.New(slog.DiscardHandler), KeyPrefix: "server"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close(t.Context())
	s.ServerOf("key").Vouch(clock.Now())
	left, leave := context.WithCancel(t.Context())
	leave()

	reads, call := []Read{{Key: "key"}}, Del("key")
	s.Get(left, reads, 0)
	s.Run(left, call)
	if !errors.Is(reads[0].Err, context.Canceled) || !errors.Is(call.Err(), context.Canceled) {
		t.Errorf("the read gave %v and the call %v, want the context's error", reads[0].Err, call.Err())
	}
	sh := s.topology.Load().servers[0]
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.senders != 0 {
		t.Error("a sender was started, so something was queued")
	}
}
