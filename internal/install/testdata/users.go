package main

import "context"

//go:generate go tool cachegen

//cache:wrap
type Users interface {
	//cache:get
	Name(ctx context.Context, id int) (string, error)

	//cache:evict Name(id)
	Rename(ctx context.Context, id int, name string) error
}
