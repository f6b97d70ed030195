// Package guard tests that a result which depends on the context, or on a transaction, is never served to others, and
// that the loggers and drivers of ordinary services do not set that guard off.
package guard

import (
	"context"
	"errors"
)

//go:generate go tool cachegen

//cache:import "database/sql"

// Note is a row.
type Note struct {
	ID   int64
	Text string
}

// Notes is the cached interface.
//
//cache:wrap ttl=10m nullttl=10m notfound=sql.ErrNoRows
type Notes interface {
	//cache:get tags=note(id)
	Get(ctx context.Context, id int64) (*Note, error)
	//cache:batch ids by=ID tags=note(ret.ID)
	Many(ctx context.Context, ids []int64) ([]*Note, error)
	//cache:get local=10m tags=note(id)
	Kept(ctx context.Context, id int64) (*Note, error)

	// Visible is the recipe for a result that depends on the viewer.
	//
	//cache:get key=id,viewerOf(ctx) tags=note(id)
	Visible(ctx context.Context, id int64) (*Note, error)
	//cache:get ignore=requestIDOf(ctx)
	Logged(ctx context.Context, id int64) (*Note, error)
	//cache:get ignore=ctx
	Trusted(ctx context.Context, id int64) (*Note, error)

	//cache:evict note(id)
	Set(ctx context.Context, id int64, text string) error
	//cache:evict note(ret.ID)
	Insert(ctx context.Context, id int64, text string) (*Note, error)

	//cache:lock note(id) wait=1m
	Edit(ctx context.Context, id int64, work Work) error
	//cache:lock note(id) wait=50ms
	EditBriefly(ctx context.Context, id int64, work Work) error
}

// Work is what an origin does under a lock.
type Work interface{ Do(context.Context) error }

// TenantNotes has the reads whose work outlives the call.
//
//cache:wrap scope=tenantOf notfound=sql.ErrNoRows
type TenantNotes interface {
	//cache:get ttl=1s stale=1h
	ByTitle(ctx context.Context, title string) (*Note, error)
	//cache:get bloom=IDs bloomsize=1000
	Screened(ctx context.Context, id int64) (*Note, error)
	//cache:pass
	IDs(ctx context.Context) ([]int64, error)
	//cache:evict ByTitle Screened(id)
	Create(ctx context.Context, id int64) error
}

// Plain is an interface without contexts.
//
//cache:wrap
type Plain interface {
	//cache:get
	Text(id int64) (string, error)
	//cache:evict Text(id)
	SetText(id int64, text string) error
}

type (
	viewerKey    struct{}
	requestIDKey struct{}
)

// viewer is who makes a request.
type viewer struct{ name string }

func viewerOf(ctx context.Context) string {
	v, _ := ctx.Value(viewerKey{}).(viewer)
	return v.name
}

func requestIDOf(ctx context.Context) string {
	id, _ := ctx.Value(requestIDKey{}).(string)
	return id
}

// tenantOf uses a string key, as handlers do with gin's Set.
func tenantOf(ctx context.Context) (string, error) {
	tenant, ok := ctx.Value("tenant").(string)
	if !ok {
		return "", errors.New("no tenant")
	}
	return tenant, nil
}
