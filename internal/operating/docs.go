// Package operating tests what operators rely on, through generated wrappers on real servers: modes,
// encryption, the nil cache and the counters. The tests of the commands use it as their service.
package operating

import (
	"context"
	"errors"
)

//go:generate go run ../../cmd/cachegen

// ErrMissing is the not-found error.
var ErrMissing = errors.New("no such document")

// Doc is a row.
type Doc struct {
	ID   int64
	Text string
}

// Query is an argument that the origin changes.
type Query struct{ ID, Total int64 }

// Docs has the same row behind every kind of read.
//
//cache:wrap ttl=10m notfound=ErrMissing
type Docs interface {
	//cache:get
	Get(ctx context.Context, id int64) (*Doc, error)
	//cache:get tags=doc(id)
	Tagged(ctx context.Context, id int64) (*Doc, error)
	//cache:get tags=doc(ret.ID)
	Found(ctx context.Context, id int64) (*Doc, error)
	//cache:get tags=shelf(shelfOf(id)),doc(id)
	Shelved(ctx context.Context, id int64) (*Doc, error)
	//cache:get
	Grouped(ctx context.Context, id int64) (*Doc, error)
	//cache:get ttl=1ms nullttl=1m stale=10m
	Stale(ctx context.Context, id int64) (*Doc, error)
	//cache:get ttl=1ms staleiferror=10m
	Forgiving(ctx context.Context, id int64) (*Doc, error)
	//cache:get local=5m
	Local(ctx context.Context, id int64) (*Doc, error)
	//cache:get bloom=IDs bloomsize=1000
	Screened(ctx context.Context, id int64) (*Doc, error)
	//cache:get if=isOdd(id)
	Odd(ctx context.Context, id int64) (*Doc, error)
	//cache:get
	Search(ctx context.Context, q *Query) (*Doc, error)

	//cache:batch ids of=Get by=ID
	Many(ctx context.Context, ids []int64) ([]*Doc, error)
	//cache:batch ids tags=doc(each(ids))
	Index(ctx context.Context, ids []int64) (map[int64]Doc, error)

	//cache:pass
	IDs(ctx context.Context) ([]int64, error)

	//cache:evict Get(id) Stale(id) Forgiving(id) Local(id) Screened(id) Odd(id) Grouped Search doc(id)
	Save(ctx context.Context, id int64, text string) error
	//cache:put Get(id)
	//cache:evict Screened(id)
	Put(ctx context.Context, id int64, text string) error
	//cache:evict shelf(shelf) Screened
	Tidy(ctx context.Context, shelf int64) error
	//cache:lock editing(id)
	Edit(ctx context.Context, id int64) error
	//cache:tx
	InTx(ctx context.Context, body func(Docs) error) error
}

func shelfOf(id int64) int64 { return 1000 + id/10 }

func isOdd(id int64) bool { return id%2 != 0 }
