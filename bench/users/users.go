// Package users is the repository that the benchmarks cache, with default options unless an option is what is measured.
package users

import (
	"context"
	"time"
)

//go:generate go tool cachegen

// User is a row of ten mixed fields.
type User struct {
	ID        int64
	OrgID     int64
	Email     string
	Name      string
	Bio       string
	Active    bool
	Score     float64
	Roles     []string
	CreatedAt time.Time
	LastLogin *time.Time
}

// Filter is a struct key.
type Filter struct {
	ID     int64
	Status string
	Roles  []string
	Since  time.Time
}

// Document is an entry of any size.
type Document struct{ Body string }

// Store is cached by every contender.
//
//cache:wrap ttl=10m
type Store interface {
	//cache:get
	Get(ctx context.Context, id int64) (*User, error)
	//cache:get
	List(ctx context.Context, org int64) ([]User, error)
	//cache:get
	Find(ctx context.Context, filter Filter) (*User, error)
	//cache:get
	Document(ctx context.Context, id int64, size int, compressible bool) (*Document, error)
	//cache:get tags=user(id)
	Tagged(ctx context.Context, id int64) (*User, error)
	//cache:get tags=user(ret.ID)
	ResultTagged(ctx context.Context, id int64) (*User, error)
	//cache:get local=1m
	Local(ctx context.Context, id int64) (*User, error)
	//cache:get ttl=1s jitter=0% stale=1m
	Hot(ctx context.Context, id int64) (*User, error)
	//cache:batch ids of=Get by=ID
	Many(ctx context.Context, ids []int64) ([]*User, error)
	//cache:batch ids of=Tagged by=ID
	ManyTagged(ctx context.Context, ids []int64) ([]*User, error)
	//cache:evict Get(id)
	Update(ctx context.Context, id int64) error
	//cache:evict user(id)
	UpdateTagged(ctx context.Context, id int64) error
	//cache:lock stock(id) wait=1m
	Sell(ctx context.Context, id int64, sale func(context.Context) error) error
}
