package main

import (
	"context"
	"fmt"
	"log"

	"github.com/cachegen/cachegen/runtime"
)

func ExampleNewCachedCatalog() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	client, err := connect(ctx, "")
	if err != nil {
		log.Panic(err)
	}
	origin, err := openCatalog(ctx)
	if err != nil {
		log.Panic(err)
	}

	cache, err := runtime.New(client, "shop") // a go-redis client; "shop" prefixes every key
	if err != nil {
		log.Panic(err)
	}
	defer cache.Close()
	var catalog Catalog = NewCachedCatalog(origin, cache)

	if err := catalog.Save(ctx, &Product{Name: "kettle"}); err != nil {
		log.Panic(err)
	}
	product, err := catalog.Product(ctx, 1)
	fmt.Println(product, err)
	// Output: &{1 kettle 0 0} <nil>
}
