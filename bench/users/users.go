// Package users is the repository that the benchmarks cache. It uses default options, except where
// an option is what is measured.
package users

import (
	"context"
	"time"
)

//go:generate go tool cachegen

// User is a row of eleven mixed fields. Every update raises its Version, which shows a stale read.
type User struct {
	ID        int64
	Version   int64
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

// Document is an entry of any size.
type Document struct{ Body string }

// Store has a read and a write for each way of caching a row.
//
//cache:wrap ttl=10m
type Store interface {
	//cache:get
	Get(ctx context.Context, id int64) (*User, error)
	//cache:batch ids of=Get by=ID
	GetMany(ctx context.Context, ids []int64) ([]*User, error)
	//cache:evict Get(id)
	Update(ctx context.Context, id int64) (int64, error)

	//cache:get local=1m
	GetLocal(ctx context.Context, id int64) (*User, error)
	//cache:evict GetLocal(id)
	UpdateLocal(ctx context.Context, id int64) (int64, error)

	//cache:get tags=user(ret.ID)
	GetTagged(ctx context.Context, id int64) (*User, error)
	//cache:evict user(id)
	UpdateTagged(ctx context.Context, id int64) (int64, error)

	//cache:get tags=member(ret.ID) local=1m
	GetTaggedLocal(ctx context.Context, id int64) (*User, error)
	//cache:evict member(id)
	UpdateTaggedLocal(ctx context.Context, id int64) (int64, error)

	//cache:get
	List(ctx context.Context, org int64) ([]User, error)
	//cache:get local=1m
	ListLocal(ctx context.Context, org int64) ([]User, error)
	//cache:get
	Document(ctx context.Context, id int64, size int) (*Document, error)
	//cache:lock stock(id) wait=1m
	Sell(ctx context.Context, id int64, sale func(context.Context) error) error
}
