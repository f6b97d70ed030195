package sender

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

func TestCallerThatHasLeftQueuesNothing(t *testing.T) {
	s, err := New(redistest.Client(t), Config{Timeout: 10 * time.Second, Logger: slog.New(slog.DiscardHandler), ProbePrefix: "probe"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close(t.Context())
	left, leave := context.WithCancel(t.Context())
	leave()

	reads, call := []Read{{Key: "key"}}, Del("key")
	s.Get(left, reads, false)
	s.Run(left, call)
	if !errors.Is(reads[0].Err, context.Canceled) || !errors.Is(call.Err(), context.Canceled) {
		t.Errorf("the read gave %v and the call %v, want the context's error", reads[0].Err, call.Err())
	}
	sh := s.topology.Load().shards[0]
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.lanes != 0 {
		t.Error("a lane was started, so something was queued")
	}
}
