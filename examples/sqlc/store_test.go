package library

import (
	"context"
	"errors"
	"math/big"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/cachegen/cachegen/examples/internal/pgtest"
	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

type fixture struct {
	t       *testing.T
	pool    *pgxpool.Pool
	cache   *runtime.Cache
	store   Store
	queries atomic.Int64
	ada     Author
	book    Book
}

func (f *fixture) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	f.queries.Add(1)
	return ctx
}

func (*fixture) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func newFixture(t *testing.T) *fixture {
	_, url := pgtest.Open(t)
	f := &fixture{t: t}
	config := must(pgxpool.ParseConfig(url))
	config.ConnConfig.Tracer = f
	f.pool = must(pgxpool.NewWithConfig(t.Context(), config))
	t.Cleanup(f.pool.Close)
	f.cache = must(runtime.New(redistest.Client(t), "library", runtime.WithTimeout(10*time.Second)))
	t.Cleanup(func() { check(f.cache.Close()) })
	f.store = NewCachedStore(New(f.pool), f.cache)

	f.ada = must(f.store.CreateAuthor(t.Context(), CreateAuthorParams{Email: "ada@example.com", Name: "Ada"}))
	f.book = must(f.store.CreateBook(t.Context(), CreateBookParams{
		AuthorID: f.ada.ID, Title: "Notes", Price: cents(1250), Genres: []string{}, Details: []byte(`{"pages": 66}`),
		Published: pgtype.Date{Time: time.Date(1843, 9, 1, 0, 0, 0, 0, time.UTC), Valid: true},
	}))
	return f
}

// readAll returns the answers of every cached query, errors included.
func (f *fixture) readAll(ctx context.Context, q Querier) [][2]any {
	pair := func(value any, err error) [2]any { return [2]any{value, err} }
	return [][2]any{
		pair(q.GetAuthor(ctx, f.ada.ID)),
		pair(q.GetAuthor(ctx, f.ada.ID+1)),
		pair(q.GetAuthorByEmail(ctx, f.ada.Email)),
		pair(q.GetAuthorByEmail(ctx, "grace@example.com")),
		pair(q.GetAuthors(ctx, []int64{f.ada.ID})),
		pair(q.GetBook(ctx, f.book.ID)),
		pair(q.ListBooks(ctx, f.ada.ID)),
		pair(q.CountBooks(ctx, f.ada.ID)),
	}
}

// wantCurrent checks that the store answers as PostgreSQL does, and then does so again without it.
func (f *fixture) wantCurrent() {
	f.t.Helper()
	ctx := f.t.Context()
	want := f.readAll(ctx, New(f.pool))
	if got := f.readAll(ctx, f.store); !reflect.DeepEqual(got, want) {
		f.t.Errorf("got  %+v\nwant %+v", got, want)
	}
	f.wantNoQueries(func() {
		if got := f.readAll(ctx, f.store); !reflect.DeepEqual(got, want) {
			f.t.Errorf("hits %+v\nwant %+v", got, want)
		}
	})
}

func (f *fixture) wantNoQueries(during func()) {
	f.t.Helper()
	before := f.queries.Load()
	during()
	if got := f.queries.Load() - before; got != 0 {
		f.t.Errorf("%d queries, want none", got)
	}
}

func TestEveryWriteEvictsWhatItChanges(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.wantCurrent()
	grace := CreateAuthorParams{Email: "grace@example.com", Name: "Grace", Bio: pgtype.Text{Valid: true}}
	must(f.store.CreateAuthor(ctx, grace))
	f.wantCurrent()
	check(f.store.RenameAuthor(ctx, RenameAuthorParams{ID: f.ada.ID, Name: "Lovelace"}))
	f.wantCurrent()
	must(f.store.CreateBook(ctx, CreateBookParams{AuthorID: f.ada.ID, Title: "Letters", Price: cents(0)}))
	f.wantCurrent()
	must(f.store.SetPrice(ctx, SetPriceParams{ID: f.book.ID, Price: cents(990)}))
	f.wantCurrent()
	check(f.store.DeleteAuthor(ctx, f.ada.ID))
	f.wantCurrent()
	if _, err := f.store.GetBook(ctx, f.book.ID); !errors.Is(err, pgx.ErrNoRows) {
		t.Errorf("got %v for a deleted book, want pgx.ErrNoRows", err)
	}
}

func TestOrdinaryWritesLeaveOtherAuthorsCached(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	grace := must(f.store.CreateAuthor(ctx, CreateAuthorParams{Email: "hopper@example.com", Name: "Grace"}))
	bookless := must(f.store.CreateAuthor(ctx, CreateAuthorParams{Email: "turing@example.com", Name: "Alan"}))
	readOthers := func() {
		for _, author := range []Author{f.ada, bookless} {
			must(f.store.GetAuthor(ctx, author.ID))
			must(f.store.GetAuthorByEmail(ctx, author.Email))
			must(f.store.GetAuthors(ctx, []int64{author.ID}))
			must(f.store.ListBooks(ctx, author.ID))
			must(f.store.CountBooks(ctx, author.ID))
		}
		must(f.store.GetBook(ctx, f.book.ID))
	}
	readOthers()

	must(f.store.CreateAuthor(ctx, CreateAuthorParams{Email: "new@example.com", Name: "New"}))
	f.wantNoQueries(readOthers)
	book := must(f.store.CreateBook(ctx, CreateBookParams{AuthorID: grace.ID, Title: "COBOL", Price: cents(1)}))
	f.wantNoQueries(readOthers)
	must(f.store.CountBooks(ctx, grace.ID))
	must(f.store.SetPrice(ctx, SetPriceParams{ID: book.ID, Price: cents(2)}))
	f.wantNoQueries(readOthers)
	f.wantNoQueries(func() { must(f.store.CountBooks(ctx, grace.ID)) }) // It does not mention the price.
	check(f.store.RenameAuthor(ctx, RenameAuthorParams{ID: grace.ID, Name: "Hopper"}))
	f.wantNoQueries(readOthers)
	check(f.store.DeleteAuthor(ctx, grace.ID))
	f.wantNoQueries(readOthers)
}

func TestWithTx(t *testing.T) {
	for wantName, outcome := range map[string]error{"Lovelace": nil, "Ada": errors.New("roll back")} {
		t.Run(wantName, func(t *testing.T) {
			f, outside := newFixture(t), t.Context()
			f.wantCurrent()
			err := InTx(outside, f.pool, f.cache, func(ctx context.Context, tx Store) error {
				// The wrapper is bound to the transaction, whatever context it is called with.
				check(tx.RenameAuthor(outside, RenameAuthorParams{ID: f.ada.ID, Name: "Lovelace"}))
				must(tx.SetPrice(ctx, SetPriceParams{ID: f.book.ID, Price: cents(1)}))
				if got := must(tx.GetBook(ctx, f.book.ID)); got.Author != "Lovelace" {
					t.Errorf("the transaction read %q, not its own write", got.Author)
				}
				f.readAll(ctx, tx)
				f.readAll(outside, tx)
				// Others still see the committed rows. Had the eviction come already,
				// this would cache them past the commit.
				f.wantCurrent()
				return outcome
			})
			if !errors.Is(err, outcome) {
				t.Fatalf("got %v, want %v", err, outcome)
			}
			f.wantCurrent()
			if got := must(f.store.GetAuthor(outside, f.ada.ID)); got.Name != wantName {
				t.Errorf("got %q afterwards, want %q", got.Name, wantName)
			}
		})
	}
}

func cents(n int64) pgtype.Numeric { return pgtype.Numeric{Int: big.NewInt(n), Exp: -2, Valid: true} }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
