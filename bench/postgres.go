package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachegen/cachegen/bench/locallibrary"
	"github.com/cachegen/cachegen/bench/users"
	library "github.com/cachegen/cachegen/examples/sqlc"
)

const (
	postgresVariable = "CACHEGEN_POSTGRES_URL"
	visitors         = 16
	authors          = 1000

	// The index is one that any real service would have, and without it the cache would be flattered.
	fillLibrary = `
		INSERT INTO authors (email, name, bio)
		SELECT 'author' || n || '@example.com', 'Author ' || n, repeat('Writes books. ', 10)
		FROM generate_series(1, %[1]d) n;
		INSERT INTO books (author_id, title, price, published, genres, details)
		SELECT 1 + n %% %[1]d, 'Book ' || n, 5 + n %% 30, date '2000-01-01' + n, '{fiction,history}',
			jsonb_build_object('pages', 100 + n %% 400)
		FROM generate_series(1, %[2]d) n;
		CREATE INDEX ON books (author_id);
		ANALYZE authors, books`
)

func needPostgres() error {
	if os.Getenv(postgresVariable) != "" {
		return nil
	}
	return errors.New("the end-to-end row needs PostgreSQL: use `make bench`, which starts a server, " +
		"or set " + postgresVariable + ", or choose other rows with -run")
}

// bookshop is examples/sqlc on a database schema of its own.
type bookshop struct {
	store library.Querier
	books []pgtype.UUID

	queries atomic.Int64
	took    latencies
}

// TraceQueryStart counts the queries that reach the database.
func (b *bookshop) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	b.queries.Add(1)
	return ctx
}

// TraceQueryEnd completes pgx.QueryTracer.
func (*bookshop) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func (r *rig) newBookshop(wrap func(library.Querier) library.Querier) *bookshop {
	b := &bookshop{}
	schema := "bench_" + strings.ToLower(rand.Text())
	config, err := pgxpool.ParseConfig(os.Getenv(postgresVariable))
	r.check(err)
	config.MaxConns = visitors
	config.ConnConfig.Tracer = b
	config.ConnConfig.RuntimeParams["search_path"] = schema
	pool, err := pgxpool.NewWithConfig(r.ctx, config)
	r.check(err)
	r.Cleanup(func() {
		_, _ = pool.Exec(r.ctx, "DROP SCHEMA "+schema+" CASCADE")
		pool.Close()
	})

	tables, err := os.ReadFile("../examples/sqlc/schema.sql")
	r.check(err)
	fill := fmt.Sprintf(fillLibrary, authors, users.Rows)
	_, err = pool.Exec(r.ctx, "CREATE SCHEMA "+schema+";"+string(tables)+fill)
	r.check(err)
	rows, err := pool.Query(r.ctx, "SELECT id FROM books ORDER BY id")
	r.check(err)
	b.books, err = pgx.CollectRows(rows, pgx.RowTo[pgtype.UUID])
	r.check(err)
	b.store = wrap(library.New(pool))
	return b
}

// showPage reads a book, its author, and the author's other books.
func (b *bookshop) showPage(ctx context.Context, book int64) error {
	found, err := b.store.GetBook(ctx, b.books[book-1])
	if err != nil {
		return err
	}
	if _, err := b.store.GetAuthor(ctx, found.Book.AuthorID); err != nil {
		return err
	}
	_, err = b.store.ListBooks(ctx, found.Book.AuthorID)
	return err
}

// request shows a page 98 times in 100. Otherwise it sets a price, adds a book or renames an author.
func (b *bookshop) request(by *caller) (err error) {
	defer b.took.since(time.Now())
	switch kind := by.IntN(200); kind {
	case 0, 1:
		params := library.SetPriceParams{ID: b.books[by.skewedID()-1], Price: randomPrice(by)}
		_, err = b.store.SetPrice(by.ctx, params)
	case 2:
		params := library.CreateBookParams{
			AuthorID: 1 + by.Int64N(authors), Title: "A new book", Price: randomPrice(by),
		}
		_, err = b.store.CreateBook(by.ctx, params)
	case 3:
		params := library.RenameAuthorParams{ID: 1 + by.Int64N(authors), Name: fmt.Sprint(by.Int())}
		err = b.store.RenameAuthor(by.ctx, params)
	default:
		err = b.showPage(by.ctx, by.skewedID())
	}
	return err
}

func randomPrice(by *caller) pgtype.Numeric {
	return pgtype.Numeric{Int: big.NewInt(500 + by.Int64N(3000)), Exp: -2, Valid: true}
}

// endToEnd gives each set-up's p99 and its queries for every 100 requests as details.
func endToEnd(r *rig) comparison {
	s := single(r)
	names := []string{"No cache", "`wrap sqlc`", "`wrap sqlc local=1m`"}
	shops := []*bookshop{
		r.newBookshop(func(q library.Querier) library.Querier { return q }),
		r.newBookshop(func(q library.Querier) library.Querier {
			return library.NewCachedStore(q, r.newCache(s, r.namespace()))
		}),
		r.newBookshop(func(q library.Querier) library.Querier {
			return locallibrary.NewCachedStore(q, r.newCache(s, r.namespace()))
		}),
	}
	turn := func(i int) float64 {
		calls, took := r.callFor(5**window, visitors, contender{names[i], shops[i].request})
		return float64(calls) / took.Seconds()
	}
	for i, shop := range shops {
		r.warm(users.Rows, shop.showPage)
		turn(i) // Writes bring the cache from full to its steady state.
		shop.queries.Store(0)
		shop.took.samples = nil
	}
	c := comparison{figures: interleave(*rounds, names, turn), unit: "/s"}
	for i, shop := range shops {
		queries := 100 * float64(shop.queries.Load()) / float64(len(shop.took.samples))
		c.figures[i].details = []string{round(quantile(shop.took.samples, 0.99), 2) + " ms", round(queries, 2)}
	}
	return c
}
