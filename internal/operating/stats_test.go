package operating

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/observe"
)

type tenantKey struct{}

// causes has, for each reason, what makes the next read of row 2 by a method miss or bypass for it.
var causes = map[observe.Reason]func(p process) (method string){
	observe.NotStored: func(process) string { return "Get" },
	observe.Condition: func(process) string { return "Odd" },
	observe.TagEvicted: func(p process) string {
		p.read("Tagged", 2)
		check(p.t, p.Save(context.Background(), 2, "new"))
		return "Tagged"
	},
	observe.Expired: func(p process) string {
		p.read("Forgiving", 2)
		time.Sleep(3 * time.Millisecond) // past its ttl
		return "Forgiving"
	},
	observe.Loading: func(p process) string {
		release := p.start().holdLoad("Get", 2)
		go func() {
			defer release()
			for p.stats("Get").Misses == 0 {
				time.Sleep(time.Millisecond)
			}
		}()
		return "Get"
	},
	observe.Unreadable: func(p process) string {
		p.read("Get", 2)
		p.server.Do("set", p.server.Do("keys", "*.Get~*:2").([]any)[0], "garbage")
		return "Get"
	},
	observe.Unavailable: func(p process) string {
		p.server.Kill()
		return "Get"
	},
	observe.Bypassed: func(p process) string {
		check(p.t, p.cache.Close())
		return "Get"
	},
	observe.SwitchedOff: func(p process) string {
		check(p.t, p.cache.SetMode(context.Background(), "", runtime.Off))
		return "Get"
	},
	observe.BuildsDisagree: func(p process) string {
		p.read("Get", 2)
		const state, builds = "docs:{docs:~fleet}~state", "docs:{docs:~fleet}~builds"
		ours := p.server.Do("hget", state, fmt.Sprint("build:", p.server.Do("zrange", builds, 0, 0).([]any)[0]))
		theirs := regexp.MustCompile(`":\d+`).ReplaceAllString(ours.(string), `":1`)
		p.server.Do("zadd", builds, "+inf", "other")
		p.server.Do("hset", state, "build:other", theirs, "version", "other")
		redistest.Eventually(p.t, patience, "news of the other build", func() bool { return p.mode("Get") == "" })
		return "Get"
	},
}

// reasonsAdded lists the reasons that read counts, and checks that they add up.
func reasonsAdded(p process, method string, read func()) string {
	before := p.stats(method)
	read()
	after := p.stats(method)
	var added []string
	for reason := range observe.Reasons {
		for range after.Reasons[reason] - before.Reasons[reason] {
			added = append(added, observe.Reason(reason).String())
		}
	}
	if want := after.Misses + after.Bypasses - before.Misses - before.Bypasses; uint64(len(added)) != want {
		p.t.Errorf("%d misses and bypasses have the reasons %q", want, added)
	}
	return strings.Join(added, " ")
}

func TestReasons(t *testing.T) {
	for reason, cause := range causes {
		t.Run(reason.String(), func(t *testing.T) {
			p := newService(t).start()
			method := cause(p)
			if got := reasonsAdded(p, method, func() { p.read(method, 2) }); got != reason.String() {
				t.Errorf("the read counted %q", got)
			}
		})
	}
}

func TestReasonsThatALoadReveals(t *testing.T) {
	p := newService(t).start()
	p.origin.OnLoad(func(ctx context.Context) error {
		_ = ctx.Value(tenantKey{})
		return nil
	})
	tenant := context.WithValue(t.Context(), tenantKey{}, "acme")
	got := reasonsAdded(p, "Get", func() {
		for range 2 {
			_, _ = p.Get(tenant, 1)
		}
	})
	got += ", " + reasonsAdded(p, "Search", func() {
		for range 2 {
			_, _ = p.Search(t.Context(), &Query{ID: 1})
		}
	})
	if want := "not_stored depends_on_context, not_stored fills_arguments"; got != want {
		t.Errorf("the reads counted %q, want %q", got, want)
	}
}

func TestStoredBytesAreThoseInRedis(t *testing.T) {
	p := newService(t).start(runtime.WithEncryption(newKey))
	_, err := p.Index(t.Context(), []int64{1, 2, 99})
	check(t, err)
	var want uint64
	for _, key := range p.server.Do("keys", "docs:operating.Docs.Index~*").([]any) {
		want += uint64(p.server.Do("strlen", key).(int64))
	}
	if stats := p.stats("Index"); stats.Stores != 3 || stats.StoredBytes != want {
		t.Errorf("%d entries of %d bytes, want 3 of %d", stats.Stores, stats.StoredBytes, want)
	}
}
