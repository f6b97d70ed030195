// Package integration tests what docs/guarantees.md promises, through generated wrappers on real servers. This file is
// the interface that the tests cache: the same row behind every kind of read.
package integration

import (
	"context"
	"errors"
	"time"
)

//go:generate go run ../../cmd/cachegen

// ErrMissing is the not-found error.
var ErrMissing = errors.New("no such row")

// Row is a row whose version grows with every write.
type Row struct {
	ID      int64
	Email   string
	Version int64
	Labels  []string
	Blob    []byte
	Parent  *Row
}

// LocalWindow is the local= of the Brief method.
const LocalWindow = 200 * time.Millisecond

// Rows is the cached interface.
//
//cache:wrap ttl=1m notfound=ErrMissing
type Rows interface {
	//cache:get
	Get(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=row(id)
	Tagged(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=row(ret.ID)
	ByEmail(ctx context.Context, email string) (*Row, error)
	//cache:get
	Grouped(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=page(first),row(each(ret).ID)
	Page(ctx context.Context, first int64) ([]Row, error)
	//cache:get ttl=forever tags=row(id)
	Forever(ctx context.Context, id int64) (*Row, error)
	//cache:get ttl=100ms stale=1m nullttl=1m
	Stale(ctx context.Context, id int64) (*Row, error)
	//cache:get ttl=10ms stale=forever tags=row(ret.ID)
	StaleByEmail(ctx context.Context, email string) (*Row, error)
	//cache:get ttl=20ms staleiferror=1m tags=row(id)
	Forgiving(ctx context.Context, id int64) (*Row, error)
	//cache:get local=1m
	Local(ctx context.Context, id int64) (*Row, error)
	//cache:get local=200ms tags=row(ret.ID)
	Brief(ctx context.Context, email string) (*Row, error)
	//cache:get bloom=IDs bloomsize=10000
	Screened(ctx context.Context, id int64) (*Row, error)
	//cache:get bloom=IDs
	ScreenedMillion(ctx context.Context, id int64) (*Row, error)
	//cache:get secret
	ByToken(ctx context.Context, token string) (*Row, error)

	//cache:batch ids of=Get by=ID
	Many(ctx context.Context, ids []int64) ([]*Row, error)
	//cache:batch ids tags=row(ret.ID)
	ByID(ctx context.Context, label string, ids ...int64) (map[int64]Row, error)
	//cache:batch ids of=Stale by=ID
	ManyStale(ctx context.Context, ids []int64) ([]*Row, error)
	//cache:batch ids of=Local by=ID
	ManyLocal(ctx context.Context, ids []int64) ([]*Row, error)

	//cache:pass
	IDs(ctx context.Context) ([]int64, error)

	// Save inserts or updates a row, and gives one without an id the next.
	//
	//cache:evict Get(r.ID) Stale(r.ID) Local(r.ID) Screened(r.ID) ScreenedMillion(r.ID) Grouped row(r.ID) page(PageOf(r.ID))
	Save(ctx context.Context, r *Row) error
	//cache:put Get(r.ID)
	//cache:evict Stale(r.ID) Local(r.ID) Screened(r.ID) Grouped row(r.ID) page(PageOf(r.ID))
	Put(ctx context.Context, r *Row) error
	//cache:evict Get(id) Stale(id) Local(id) Screened(id) Grouped row(id)
	Delete(ctx context.Context, id int64) error
	//cache:evict Get(each(ids))
	Touch(ctx context.Context, ids []int64) error

	//cache:lock stock(id) wait=60s
	//cache:evict Get(id)
	Locked(ctx context.Context, id int64, work func(context.Context) error) error
	//cache:lock stock(id) wait=100ms
	LockedBriefly(ctx context.Context, id int64, work func(context.Context) error) error
	//cache:lock stock(from) wait=60s
	//cache:lock stock(to) wait=60s
	Transfer(ctx context.Context, from, to int64, work func(context.Context) error) error

	//cache:tx
	InTx(ctx context.Context, body func(Rows) error) error
	//cache:tx
	//cache:lock stock(id)
	LockedTx(ctx context.Context, id int64, body func(Rows) error) error
}

// PageSize is the number of ids in a page.
const PageSize = 4

// PageOf is the first id of the page that has id.
func PageOf(id int64) int64 { return id - id%PageSize }

type tenantKey struct{}

// ErrNoTenant is the scope's error.
var ErrNoTenant = errors.New("no tenant")

// WithTenant sets the scope of Tenanted's calls.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

func tenantOf(ctx context.Context) (string, error) {
	if tenant, ok := ctx.Value(tenantKey{}).(string); ok {
		return tenant, nil
	}
	return "", ErrNoTenant
}

// Tenanted is cached for each tenant.
//
//cache:wrap scope=tenantOf
type Tenanted interface {
	//cache:get tags=note(id)
	Note(ctx context.Context, id int64) (string, error)
	//cache:evict note(id)
	SetNote(ctx context.Context, id int64, text string) error
	//cache:lock notes(id) wait=50ms
	Edit(ctx context.Context, id int64, work func(context.Context) error) error
}
