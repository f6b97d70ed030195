package lease

import (
	"log/slog"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

// The fenced store relies on redislock keeping nothing but the token at the key, and other builds on the marker.
func TestOnlyTheOwnerRenewsAndReleases(t *testing.T) {
	ctx, client := t.Context(), redistest.Client(t)
	s, _ := sender.New(client, sender.Config{Timeout: 10 * time.Second, Logger: slog.Default(), ProbePrefix: "probe"})
	defer s.Close(ctx)

	owner, rival := New("key", time.Hour), New("key", time.Hour)
	rivalRenews, rivalReleases := rival.Renew(), rival.Release()
	s.Run(ctx, owner.Obtain)
	s.Run(ctx, rival.Obtain, rivalRenews, rivalReleases)
	if !owner.Obtain.OK() || rival.Obtain.OK() || rivalRenews.OK() || rivalReleases.OK() {
		t.Fatal("the rival got at the owner's lock")
	}
	if value := client.Get(ctx, "key").Val(); value != owner.Token() || value[:6] != "\x00lock:" || len(value) != 28 {
		t.Errorf("the key holds %q", value)
	}

	client.Expire(ctx, "key", time.Minute)
	if s.Run(ctx, owner.Renew()); client.TTL(ctx, "key").Val() <= time.Minute {
		t.Error("the lock was not renewed")
	}
	if s.Run(ctx, owner.Release()); client.Exists(ctx, "key").Val() != 0 {
		t.Error("the lock was not released")
	}
}
