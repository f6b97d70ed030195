package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime"
)

type names map[int]string

func (n names) Name(_ context.Context, id int) (string, error) {
	fmt.Print("load ")
	return n[id], nil
}

func (n names) Rename(_ context.Context, id int, name string) error {
	n[id] = name
	return nil
}

func main() {
	ctx := context.Background()
	cache, err := runtime.New(redis.NewClient(&redis.Options{Addr: os.Args[1]}), "app", runtime.WithTimeout(10*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()
	users := NewCachedUsers(names{}, cache)
	for _, name := range []string{"Ada", "Grace"} {
		if err := users.Rename(ctx, 1, name); err != nil {
			log.Fatal(err)
		}
		for range 2 {
			fmt.Println(users.Name(ctx, 1))
		}
	}
}
