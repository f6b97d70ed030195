package locks_test

import (
	"context"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/cached"
	"github.com/cachegen/cachegen/runtime/locks"
)

// A wait of a nanosecond stands for a short one that has passed before the caller gets to run.
func TestFreeLockIsTakenHoweverShortTheWait(t *testing.T) {
	cache, err := runtime.New(redistest.Client(t), "t", runtime.WithTimeout(10*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	binding := cached.Bind(struct{}{}, cache)
	write := cached.Write{
		Name:  "pkg.Repo.Sell",
		Locks: locks.Take(func(set *locks.Set) { set.Add("stock", time.Nanosecond).Int(1) }),
	}
	for range 100 {
		if err := binding.Write(t.Context(), write, func(context.Context) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
}
