package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cachegen/cachegen/runtime"
)

const (
	callers = 300
	lookups = 1000
	entries = 200
	buyers  = 100
	items   = 10
	ttl     = 10 * time.Minute // as on Catalog
)

var scenes = []struct {
	name, story string
	play        func(*service, context.Context) (figure string, err error)
}{
	{"Expiry", fmt.Sprintf("%d entries (without: plain SETs) expire over", entries), (*service).expiry}, // first: it wants no other entries
	{"Stampede", fmt.Sprintf("%d callers want one uncached product at once", callers), (*service).stampede},
	{"Missing row", fmt.Sprintf("%d lookups of one deleted id", lookups), (*service).missingRow},
	{"Random ids", fmt.Sprintf("%d lookups of ids that never existed", lookups), (*service).randomIDs},
	{"Fresh read", "one replica cuts $20 to $15, and another reads", (*service).freshRead},
	{"Flash sale", fmt.Sprintf("%d buyers want %d items at once", buyers, items), (*service).flashSale},
	{"Shadow mode", "a write cuts $20 to $15 and forgets to evict", (*service).shadowMode}, // last: it sets the mode
}

func (s *service) stampede(ctx context.Context) (string, error) {
	p, err := s.newProduct(ctx)
	if err != nil {
		return "", err
	}
	return s.countQueries(callers, func(catalog Catalog) error {
		_, err := catalog.Product(ctx, p.ID)
		return err
	})
}

// missingRow uses a deleted id because the Bloom filter still has it: what answers is the null entry.
func (s *service) missingRow(ctx context.Context) (string, error) {
	p, err := s.newProduct(ctx)
	if err != nil {
		return "", err
	}
	if err := s.catalogs[0].Delete(ctx, p.ID); err != nil {
		return "", err
	}
	return s.countQueries(lookups, func(catalog Catalog) error { return wantMissing(ctx, catalog, p.ID) })
}

func (s *service) randomIDs(ctx context.Context) (string, error) {
	const unused = 1 << 40
	return s.countQueries(lookups, func(catalog Catalog) error { return wantMissing(ctx, catalog, unused+rand.Int64N(unused)) })
}

// expiry caches many products together, and asks Redis how far apart their ends are.
func (s *service) expiry(ctx context.Context) (string, error) {
	for range entries {
		if err := s.cacheProduct(ctx); err != nil {
			return "", err
		}
	}

	var left []time.Duration
	keys := s.client.Scan(ctx, 0, s.namespace+":*Product*:[0-9]*", 1000).Iterator()
	for key := range keys.Vals(ctx) {
		d, err := s.client.PTTL(ctx, key).Result()
		if err != nil {
			return "", err
		}
		// Without a wrapper, nothing else would remove it.
		if err := s.client.Del(ctx, key).Err(); err != nil {
			return "", err
		}
		if d > 0 { // SCAN may repeat a key
			left = append(left, d)
		}
	}
	if len(left) != entries {
		return "", errors.Join(fmt.Errorf("found %d of %d entries in Redis", len(left), entries), keys.Err())
	}
	return fmt.Sprintf("%.0f s", (slices.Max(left) - slices.Min(left)).Seconds()), nil
}

// cacheProduct makes one entry: without a wrapper, as a hand-written cache would.
func (s *service) cacheProduct(ctx context.Context) error {
	p, err := s.newProduct(ctx)
	if err != nil {
		return err
	}
	if len(s.caches) == 0 {
		return s.client.Set(ctx, fmt.Sprintf("%s:Product:%d", s.namespace, p.ID), p.Name, ttl).Err()
	}
	_, err = s.catalogs[0].Product(ctx, p.ID)
	return err
}

func (s *service) freshRead(ctx context.Context) (string, error) {
	writer, reader := s.catalogs[0], s.catalogs[1]
	p, err := s.newProduct(ctx)
	if err != nil {
		return "", err
	}
	if _, err := reader.Product(ctx, p.ID); err != nil {
		return "", err
	}
	p.Cents = 1500
	if err := writer.Save(ctx, p); err != nil {
		return "", err
	}
	if p, err = reader.Product(ctx, p.ID); err != nil {
		return "", err
	}
	return fmt.Sprintf("$%d", p.Cents/100), nil
}

func (s *service) flashSale(ctx context.Context) (string, error) {
	p, err := s.newProduct(ctx)
	if err != nil {
		return "", err
	}
	var sold atomic.Int64
	err = s.together(buyers, func(catalog Catalog) error {
		switch err := catalog.Buy(ctx, p.ID); {
		case err == nil:
			sold.Add(1)
		case !errors.Is(err, errSoldOut):
			return err
		}
		return nil
	})
	return fmt.Sprintf("%d sold", sold.Load()), err
}

// shadowMode shows the price that a caller gets, and what shadow mode says of the entry beside it.
func (s *service) shadowMode(ctx context.Context) (string, error) {
	catalog := s.catalogs[0]
	p, err := s.newProduct(ctx)
	if err == nil && len(s.caches) > 0 {
		err = s.caches[0].SetMode(ctx, "", runtime.Shadow)
	}
	if err != nil {
		return "", err
	}
	if _, err := catalog.Product(ctx, p.ID); err != nil {
		return "", err
	}
	if err := catalog.Reprice(ctx, p.ID, 1500); err != nil {
		return "", err
	}
	if p, err = catalog.Product(ctx, p.ID); err != nil {
		return "", err
	}
	price := fmt.Sprintf("$%d", p.Cents/100)
	if len(s.caches) == 0 {
		return price, nil
	}

	// A difference counts once it has lasted two seconds, in which a write could still have evicted it.
	mismatches := func() uint64 { return s.caches[0].Stats().Methods["main.Catalog.Product"].ShadowMismatches }
	for deadline := time.Now().Add(30 * time.Second); mismatches() == 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Sprintf("%s, %d mismatch", price, mismatches()), nil
}

func (s *service) newProduct(ctx context.Context) (*Product, error) {
	p := &Product{Name: "Teapot", Cents: 2000, Stock: items}
	return p, s.catalogs[0].Save(ctx, p)
}

func (s *service) countQueries(n int, call func(Catalog) error) (string, error) {
	before := s.origin.selects.Load()
	err := s.together(n, call)
	if queries := s.origin.selects.Load() - before; queries != 1 {
		return fmt.Sprintf("%d queries", queries), err
	}
	return "1 query", err
}

// together makes n calls at the same moment, spread over the replicas.
func (s *service) together(n int, call func(Catalog) error) error {
	var group errgroup.Group
	start := make(chan struct{})
	for i := range n {
		group.Go(func() error {
			<-start
			return call(s.catalogs[i%len(s.catalogs)])
		})
	}
	close(start)
	return group.Wait()
}

func wantMissing(ctx context.Context, catalog Catalog, id int64) error {
	switch _, err := catalog.Product(ctx, id); {
	case err == nil:
		return fmt.Errorf("product %d exists", id)
	case !errors.Is(err, sql.ErrNoRows):
		return err
	}
	return nil
}
