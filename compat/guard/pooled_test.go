package guard

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/cachegen/cachegen/runtime/runtimetest"
)

// pooled stands in for gin's context, which serves the next request once its handler has returned.
type pooled struct {
	context.Context
	mu     sync.Mutex
	tenant string
}

func (p *pooled) Value(key any) any {
	p.mu.Lock()
	defer p.mu.Unlock()
	if key == "tenant" {
		return p.tenant
	}
	return nil
}

func (p *pooled) reuseFor(tenant string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tenant = tenant
}

// tenants is an origin whose background work starts only when the test lets it.
type tenants struct {
	// proceed, once set, holds up refreshes and listings.
	proceed chan struct{}
	edition string
}

var firstIDs = map[string]int64{"acme": 1, "globex": 2}

func (o *tenants) wait() {
	if o.proceed != nil {
		<-o.proceed
	}
}

func (o *tenants) ByTitle(ctx context.Context, title string) (*Note, error) {
	o.wait()
	tenant, err := tenantOf(ctx)
	return &Note{Text: strings.Join([]string{tenant, title, o.edition}, " ")}, err
}

func (o *tenants) Screened(ctx context.Context, id int64) (*Note, error) {
	if tenant, _ := tenantOf(ctx); firstIDs[tenant] != id {
		return nil, sql.ErrNoRows
	}
	return &Note{ID: id}, nil
}

func (o *tenants) IDs(ctx context.Context) ([]int64, error) {
	o.wait()
	tenant, err := tenantOf(ctx)
	return []int64{firstIDs[tenant]}, err
}

func (*tenants) Create(context.Context, int64) error { return nil }

func TestRefreshUsesNeitherTheCallersContextNorItsMemory(t *testing.T) {
	cache, db := runtimetest.New(t), &tenants{edition: "old"}
	notes := NewCachedTenantNotes(db, cache)
	acme := &pooled{Context: t.Context(), tenant: "acme"}
	must(notes.ByTitle(acme, "plan"))
	runtimetest.Advance(cache, time.Minute)

	// Fiber's strings point into a buffer that it reuses.
	request, buffer := &pooled{Context: t.Context(), tenant: "acme"}, []byte("plan")
	db.proceed, db.edition = make(chan struct{}), "new"
	must(notes.ByTitle(request, unsafe.String(&buffer[0], len(buffer))))
	request.reuseFor("globex")
	copy(buffer, "memo")
	close(db.proceed)

	var text string
	eventually(t, "the refresh", func() bool {
		text = must(notes.ByTitle(acme, "plan")).Text
		return strings.HasSuffix(text, "new")
	})
	if text != "acme plan new" {
		t.Errorf("the refresh stored %q", text)
	}
}

// This also shows that a small filter is built under runtimetest.
func TestBloomBuildDoesNotUseTheCallersContext(t *testing.T) {
	cache, db := runtimetest.New(t), &tenants{proceed: make(chan struct{})}
	notes := NewCachedTenantNotes(db, cache)
	missing := int64(100)
	readMissing := func(ctx context.Context) {
		missing++
		if _, err := notes.Screened(ctx, missing); !errors.Is(err, sql.ErrNoRows) {
			t.Fatalf("got the error %v for a missing row", err)
		}
	}

	request := &pooled{Context: t.Context(), tenant: "acme"}
	readMissing(request)
	request.reuseFor("globex")
	close(db.proceed)

	acme := &pooled{Context: t.Context(), tenant: "acme"}
	eventually(t, "the filter", func() bool {
		readMissing(acme)
		return cache.Stats().Methods["guard.TenantNotes.Screened"].BloomRefusals > 0
	})
	if _, err := notes.Screened(acme, firstIDs["acme"]); err != nil {
		t.Errorf("the filter refuses the tenant's row: %v", err)
	}
}
