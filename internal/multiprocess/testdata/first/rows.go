package main

import "context"

// Rows is the interface before a deploy, and in the released commit. Every read returns the same row.
//
//cache:wrap ttl=10m nullttl=10m notfound=ErrMissing
type Rows interface {
	Unchanged

	//cache:pass
	Added(ctx context.Context, id int64) (*Row, error)
	//cache:get
	GainsBloom(ctx context.Context, id int64) (*Row, error)
	//cache:get
	GainsLocal(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=before(id)
	Retagged(ctx context.Context, id int64) (*Row, error)

	//cache:evict Plain(id) Stale(id) Local(id) Screened(id) Grouped row(id)
	//cache:evict GainsBloom(id) GainsLocal(id) before(id)
	Save(ctx context.Context, id int64) (*Row, error)

	//cache:evict Plain(ret.ID) Stale(ret.ID) Local(ret.ID) Screened(ret.ID) Grouped row(ret.ID)
	//cache:evict GainsBloom(ret.ID) GainsLocal(ret.ID) before(ret.ID)
	SaveByName(ctx context.Context, name string) (*Row, error)
}
