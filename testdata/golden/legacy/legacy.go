// Package legacy has interfaces that were written with no cache in mind.
package legacy

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/cachegen/cachegen/testdata/golden/legacy/foreign"
)

type (
	IssueID int64
	Issue   struct{ Secret struct{ ID, Org int64 } }
	// Request is a context of a web framework.
	Request struct{ context.Context }
)

//cache:wrap
type Store interface {
	foreign.Store

	//cache:get
	Name(ctx context.Context, id int64) (string, error)

	//cache:evict Name(id)
	Rename(ctx context.Context, id int64, name string) error

	//cache:tx
	InTx(ctx context.Context, fn func(foreign.Store) error) error
}

//cache:wrap
type Issues interface {
	//cache:get tags=issue(id)
	Get(ctx context.Context, id, orgID int64) (*Issue, error)

	//cache:batch ids of=Get by=Secret.ID
	GetMany(ctx context.Context, tenant int64, ids []int64) ([]*Issue, error)

	//cache:get tags=backlog(project),issue(each(open))
	Backlog(ctx context.Context, project int64) (total int, open []int64, err error)

	//cache:evict backlog(from) backlog(ret2)
	Move(ctx context.Context) (from, to int64, err error)

	//cache:evict issue(parent)
	Adopt(ctx context.Context, parent sql.NullInt64) error

	//cache:evict issue(id)
	Delete(r *Request, id any) error
}

//cache:codec foreign.Label toJSON[foreign.Label] fromJSON[foreign.Label]

func toJSON[T any](v T) ([]byte, error) { return json.Marshal(v) }

func fromJSON[T any](data []byte) (v T, err error) {
	err = json.Unmarshal(data, &v)
	return v, err
}

//cache:wrap
type Labels interface {
	//cache:batch names if=(len(names) < 3) tags=label(each(names))
	Named(names ...string) map[string]foreign.Label

	//cache:evict label(foreign.Fold(name))
	Create(name string) (foreign foreign.Label)
}
