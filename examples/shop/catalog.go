package main

import "context"

//go:generate go tool cachegen

// Catalog is the shop's repository.
//
//cache:wrap ttl=10m notfound=sql.ErrNoRows
type Catalog interface {
	//cache:get bloom=IDs bloomsize=10000
	Product(ctx context.Context, id int64) (*Product, error)

	//cache:evict Product(p.ID)
	Save(ctx context.Context, p *Product) error

	//cache:evict Product(id)
	Delete(ctx context.Context, id int64) error

	//cache:lock stock(id) wait=1m
	//cache:evict Product(id)
	Buy(ctx context.Context, id int64) error

	// Reprice should evict Product(id). The mistake is there for shadow mode to find.
	//
	//cache:pass
	Reprice(ctx context.Context, id int64, cents int) error

	//cache:pass
	IDs(ctx context.Context) ([]int64, error)
}

// Product is a row of the catalog.
type Product struct {
	ID    int64
	Name  string
	Cents int
	Stock int
}
