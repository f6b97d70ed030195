package tracker

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/examples/internal/pgtest"
	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
	"github.com/cachegen/cachegen/runtime/runtimetest"
)

// fixture has one project with one issue, and two processes' stores.
type fixture struct {
	t     *testing.T
	ctx   context.Context
	db    *sql.DB
	redis *redis.Client
	issue Issue

	cache, otherCache *runtime.Cache
	store, other      Store
}

func newFixture(t *testing.T) *fixture {
	db, _ := pgtest.Open(t)
	f := &fixture{t: t, ctx: WithTenant(t.Context(), "acme"), db: db, redis: redistest.Client(t)}
	newProcess := func() (*runtime.Cache, Store) {
		cache := must(runtime.New(f.redis, "tracker", runtime.WithTimeout(10*time.Second)))
		t.Cleanup(func() { check(cache.Close()) })
		return cache, NewCachedStore(NewPostgres(db), cache)
	}
	f.cache, f.store = newProcess()
	f.otherCache, f.other = newProcess()

	project := &Project{Name: "Rocket"}
	check(NewPostgres(db).CreateProject(f.ctx, project))
	f.issue = Issue{ProjectID: project.ID, Title: "old"}
	check(NewPostgres(db).CreateIssue(f.ctx, &f.issue))
	return f
}

func loads(cache *runtime.Cache) (n uint64) {
	for _, method := range cache.Stats().Methods {
		n += method.Loads
	}
	return n
}

// warmOther has the other process load an issue that does not exist, and returns its number of loads.
// Until then it would not know what the origin looks for in a context, and so would not trust an entry.
func (f *fixture) warmOther() uint64 {
	must(f.other.Issues(f.ctx, -1))
	return loads(f.otherCache)
}

func TestTenantsShareNothing(t *testing.T) {
	f := newFixture(t)
	acme, globex := f.ctx, WithTenant(t.Context(), "globex")
	check(f.store.CreateUser(acme, &User{Email: "ada@example.com", Name: "Ada of Acme"}))
	check(f.store.CreateUser(globex, &User{Email: "ada@example.com", Name: "Ada of Globex"}))
	for range 2 {
		for ctx, want := range map[context.Context]string{acme: "Ada of Acme", globex: "Ada of Globex"} {
			if got := must(f.store.UserByEmail(ctx, "ada@example.com")); got.Name != want {
				t.Errorf("got %q, want %q", got.Name, want)
			}
		}
		must(f.store.Issue(acme, f.issue.ID))
		if _, err := f.store.Issue(globex, f.issue.ID); !errors.Is(err, sql.ErrNoRows) {
			t.Errorf("got %v for another tenant's issue, want sql.ErrNoRows", err)
		}
	}
	if _, err := f.store.Issue(t.Context(), f.issue.ID); !errors.Is(err, ErrNoTenant) {
		t.Errorf("got %v without a tenant, want ErrNoTenant", err)
	}

	before := loads(f.cache)
	check(f.store.DeleteProject(globex, f.issue.ProjectID))
	must(f.store.Issue(acme, f.issue.ID))
	if loads(f.cache) != before {
		t.Error("one tenant's write evicted another's entry")
	}
}

func TestPutMakesTheNextReadAHit(t *testing.T) {
	f := newFixture(t)
	before := f.warmOther()
	must(f.store.SetStatus(f.ctx, f.issue.ID, Closed))
	created := &Issue{ProjectID: f.issue.ProjectID, Title: "second"}
	check(f.store.CreateIssue(f.ctx, created))

	issues := must(f.other.Issues(f.ctx, f.issue.ID, created.ID))
	if issues[f.issue.ID].Status != Closed || issues[created.ID].Title != "second" {
		t.Errorf("got %+v and %+v", issues[f.issue.ID], issues[created.ID])
	}
	if n := loads(f.otherCache) - before; n != 0 {
		t.Errorf("%d loads, want none", n)
	}
}

func TestTokensStayOutOfKeys(t *testing.T) {
	f := newFixture(t)
	ada := &User{Email: "ada@example.com"}
	check(f.store.CreateUser(f.ctx, ada))
	check(f.store.SignIn(f.ctx, "opensesame", ada.ID))
	must(f.store.Session(f.ctx, "opensesame"))
	keys := must(f.redis.Keys(f.ctx, "*Session*").Result())
	if len(keys) != 1 || strings.Contains(keys[0], "opensesame") {
		t.Errorf("got the keys %q, want one without the token", keys)
	}
}

func TestEntriesExpire(t *testing.T) {
	db, _ := pgtest.Open(t)
	ctx, origin := WithTenant(t.Context(), "acme"), NewPostgres(db)

	cache := runtimetest.New(t)
	store := NewCachedStore(origin, cache)
	must(store.Projects(ctx))
	check(origin.CreateProject(ctx, &Project{Name: "Rocket"})) // evicts nothing
	if projects := must(store.Projects(ctx)); len(projects) != 0 {
		t.Errorf("got %v, want the cached list", projects)
	}
	runtimetest.Advance(cache, 12*time.Minute) // past ttl=10m and its jitter
	if projects := must(store.Projects(ctx)); len(projects) != 1 {
		t.Errorf("got %v, want the new project", projects)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
