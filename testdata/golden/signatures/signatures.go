// Package signatures has the kinds of method that real repositories have.
package signatures

import (
	"context"
	"time"
	"unsafe"
)

type Row struct {
	ID   int
	Name string
}

type (
	IDs                       []int
	Rows                      []Row
	RowAlias                  = Row
	Ctx                       = context.Context
	Pair[K comparable, V any] struct {
		Key   K
		Value V
	}
	Tagged[V any] = Pair[string, V]
)

//cache:wrap
type Repo interface {
	//cache:get
	NoContext(id int) (*Row, error)
	//cache:get
	NoError(ctx context.Context, id int) Row
	//cache:get
	Bare() (string, bool)
	//cache:get
	Unnamed(context.Context, int, string) (string, error)
	//cache:get tags=row(arg1)
	Blank(_ context.Context, _ int, arg1 string, _ bool) (string, error)
	//cache:get
	ContextLast(id int, ctx Ctx) (RowAlias, error)
	//cache:get
	Variadic(ctx context.Context, format string, values ...any) (string, error)
	//cache:get local=1m
	Several(ctx context.Context, filter *Row, ids []int, labels map[string]bool, since time.Time) (rows Rows, total int, next *string, err error)
	//cache:get
	Generic(ctx context.Context, pair Pair[int, time.Duration]) (Tagged[[]time.Month], error)
	//cache:get
	Anonymous(ctx context.Context, query struct {
		Name string `json:"name" db:"n"`
	}) ([]struct {
		ID int `json:"id" db:"i"`
	}, error)
	//cache:get
	unexported(id int) int

	//cache:batch ids of=NoContext by=ID
	Values(ids IDs) (Rows, error)
	//cache:batch ids of=NoError
	Pointers(ctx context.Context, ids ...int) map[int]*Row
	//cache:get
	InOrg(ctx context.Context, id, org int) (Row, error)
	//cache:batch ids of=InOrg by=ID
	ManyInOrg(ctx context.Context, org int, ids []int) ([]Row, error)
	//cache:batch arg1 by=Name
	ByNames(context.Context, []string) ([]*Row, error)

	//cache:evict NoContext(id) Bare Variadic("%v %v", id, "x") Variadic("") row("r")
	Touch(id int)
	//cache:evict NoError(ret.ID) ByNames(names) Variadic("%v", values...)
	Insert(names []string, values ...any) (Row, int)
	//cache:tx
	Atomically(fn func(Repo, int, ...string))

	//cache:pass
	Forward(values ...any) int
	//cache:pass
	Exotic(func(...string) <-chan func(...int), chan (<-chan int), unsafe.Pointer, interface{ Close() error })
	//cache:pass
	Unwrapped() Repo
}

type (
	//cache:wrap
	store interface {
		//cache:get
		größe(名前 string) (int, error)
		//cache:pass
		origin() string
	}

	//cache:wrap ttl=1h30m
	Ünïcode interface {
		// cache:get tags=étiquette(clé) // a remark
		Été(ctx context.Context, clé string) (string, error)
	}
)
