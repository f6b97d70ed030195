package runtime_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

func TestNewNamesWhatIsWrong(t *testing.T) {
	client := redistest.Client(t)
	want := func(text string, client redis.UniversalClient, namespace string, options ...runtime.Option) {
		t.Helper()
		if cache, err := runtime.New(client, namespace, options...); cache != nil || err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
	want("client is nil", nil, "shop")
	want("client is nil", (*redis.Client)(nil), "shop")
	for namespace, text := range map[string]string{
		"": "empty", "{shop}": "brace", "my shop": "white space", "\xff": "UTF-8", strings.Repeat("x", 101): "longer than 100",
	} {
		want(text, client, namespace)
	}
	for text, option := range map[string]runtime.Option{
		"WithTimeout is 0s":    runtime.WithTimeout(0),
		"WithLockTTL is 3ns":   runtime.WithLockTTL(3),
		"WithMaxWait":          runtime.WithMaxWait(-time.Second),
		"WithMaxLoads":         runtime.WithMaxLoads(0),
		"WithLocalBytes":       runtime.WithLocalBytes(0),
		"WithReplicaLag":       runtime.WithReplicaLag(-1),
		"WithLogger":           runtime.WithLogger(nil),
		"at least three":       runtime.WithLockQuorum(client, client),
		"a share from 0 to 1 ": runtime.WithAudit(math.NaN(), func(observe.Mismatch) {}),
	} {
		want(text, client, "shop", option)
	}
}
