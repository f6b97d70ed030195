package engine

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// start asks for a load on another goroutine, and returns once it has got one or is queued.
func start(ctx context.Context, l *limiter, m *method) <-chan error {
	done := make(chan error, 1)
	go func() { done <- l.acquire(ctx, m, time.Minute) }()
	synctest.Wait()
	return done
}

func TestMethodWithNoLoadRunningGoesBeyondTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, slow, other := &limiter{limit: 2}, &method{}, &method{}
		start(t.Context(), l, slow)
		start(t.Context(), l, slow)
		third, first, second := start(t.Context(), l, slow), start(t.Context(), l, other), start(t.Context(), l, other)
		if len(third) != 0 || len(first) != 1 || len(second) != 0 {
			t.Fatalf("admitted: the slow method's third %d, the other's first %d and second %d", len(third), len(first), len(second))
		}

		l.release(other)
		synctest.Wait()
		if len(third) != 0 || len(second) != 1 {
			t.Fatal("the other method's next load must take its place, ahead of the slow method's")
		}
		l.release(other)
		l.release(slow)
		synctest.Wait()
		if len(third) != 1 || l.running != 2 {
			t.Errorf("%d loads run, and the slow method's third is admitted: %d", l.running, len(third))
		}
	})
}

func TestQueuedCallerLeavesWithItsContextOrAfterMaxWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, m := &limiter{limit: 1}, &method{}
		start(t.Context(), l, m)
		brief, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began := time.Now()
		withDeadline, endless := start(brief, l, m), start(context.WithoutCancel(brief), l, m)
		if err := <-endless; err != nil || time.Since(began) != time.Minute {
			t.Errorf("the caller whose context cannot end got %v after %v", err, time.Since(began))
		}
		if err := <-withDeadline; !errors.Is(err, context.DeadlineExceeded) || l.running != 2 || l.queue.Len() != 0 {
			t.Errorf("the other got %v; %d run and %d are queued", err, l.running, l.queue.Len())
		}
	})
}
