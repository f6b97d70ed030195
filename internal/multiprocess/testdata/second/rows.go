package main

import "context"

// Rows is the interface after a deploy, which changes four reads.
//
//cache:wrap ttl=10m nullttl=10m notfound=ErrMissing
type Rows interface {
	Unchanged

	//cache:get
	Added(ctx context.Context, id int64) (*Row, error)
	//cache:get bloom=IDs bloomsize=10000
	GainsBloom(ctx context.Context, id int64) (*Row, error)
	//cache:get local=10m
	GainsLocal(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=after(id)
	Retagged(ctx context.Context, id int64) (*Row, error)

	//cache:evict Plain(id) Stale(id) Local(id) Screened(id) Grouped row(id)
	//cache:evict Added(id) GainsBloom(id) GainsLocal(id) after(id)
	Save(ctx context.Context, id int64) (*Row, error)

	//cache:evict Plain(ret.ID) Stale(ret.ID) Local(ret.ID) Screened(ret.ID) Grouped row(ret.ID)
	//cache:evict Added(ret.ID) GainsBloom(ret.ID) GainsLocal(ret.ID) after(ret.ID)
	SaveByName(ctx context.Context, name string) (*Row, error)
}
