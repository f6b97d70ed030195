package tables_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/cachegen/cachegen/runtime"
	. "github.com/cachegen/cachegen/testdata/golden/rig"
	"github.com/cachegen/cachegen/testdata/golden/tables/desk"
	. "github.com/cachegen/cachegen/testdata/golden/tables/library"
)

// origin always has the same two books, so that a test sees only what is evicted.
type origin struct {
	Calls
	fails error
}

var books = []Book{{ID: 1, AuthorID: 10, ISBN: "a"}, {ID: 2, AuthorID: 20, ISBN: "b"}}

func (o *origin) ByISBN(_ context.Context, isbn string) (*BookView, error) {
	o.Note("ByISBN", isbn)
	if i := slices.IndexFunc(books, func(b Book) bool { return b.ISBN == isbn }); i >= 0 {
		return &BookView{Book: books[i]}, nil
	}
	return nil, sql.ErrNoRows
}

func (o *origin) ByID(_ context.Context, id int64) (*Book, error) {
	o.Note("ByID", id)
	return &Book{ID: id}, nil
}

func (o *origin) ByIDs(_ context.Context, ids []int64) (found []*Book, _ error) {
	o.Note("ByIDs", ids)
	for _, id := range ids {
		found = append(found, &Book{ID: id})
	}
	return found, nil
}

func (o *origin) IDs(context.Context) ([]int64, error) { return []int64{1, 2}, nil }

func (o *origin) Page(_ context.Context, authorID int64, shelf string, _ int) ([]Book, error) {
	o.Note("Page", authorID, shelf)
	return nil, nil
}

func (o *origin) InSeries(_ context.Context, authorID int64, series sql.NullInt64) (int, error) {
	return len(o.Note("InSeries", authorID, series.Int64)), nil
}

func (o *origin) Sales(_ context.Context, country string) (int, error) {
	return len(o.Note("Sales", country)), nil
}

func (o *origin) Add(_ context.Context, b *Book) error {
	if o.fails == nil {
		b.ID = 3
	}
	return o.fails
}

func (o *origin) Sell(_ context.Context, id int64) (*Book, error) {
	if o.fails != nil {
		return nil, o.fails
	}
	return &books[id-1], nil
}

func (o *origin) Move(context.Context, int64, int64) (int64, error) { return 0, sql.ErrTxDone }

func (o *origin) Loans(_ context.Context, bookID int32) (int, error) {
	return len(o.Note("Loans", bookID)), nil
}

func (*origin) Save(context.Context, *Book) error          { return nil }
func (*origin) DropAuthor(context.Context, int64) error    { return nil }
func (*origin) Lend(context.Context, ...int32) error       { return nil }
func (*origin) Receive(context.Context, int32, uint) error { return nil }

type fixture struct {
	*origin
	cache   *runtime.Cache
	library *CachedLibrary
	desk    *desk.CachedDesk
}

func newFixture(t *testing.T) fixture {
	o, cache := &origin{}, Cache(t)
	return fixture{o, cache, NewCachedLibrary(o, cache), desk.NewCachedDesk(o, cache)}
}

func series(n int64) sql.NullInt64 { return sql.NullInt64{Int64: n, Valid: true} }

func TestWhatEachWriteEvicts(t *testing.T) {
	isbns := func(ctx context.Context, f fixture) {
		for _, isbn := range []string{"a", "b"} {
			Must(f.library.ByISBN(ctx, isbn))
		}
	}
	missing := func(ctx context.Context, f fixture) { _, _ = f.library.ByISBN(ctx, "new") }
	pages := func(ctx context.Context, f fixture) {
		for _, authorID := range []int64{10, 20, 0} {
			for _, shelf := range []string{"Café", "attic", ""} {
				Must(f.library.Page(ctx, authorID, shelf, 0))
			}
		}
	}
	inSeries := func(ctx context.Context, f fixture) {
		Must(f.library.InSeries(ctx, 10, series(1)))
		Must(f.library.InSeries(ctx, 10, series(2)))
		Must(f.library.InSeries(ctx, 20, series(1)))
	}
	batch := func(ctx context.Context, f fixture) { Must(f.library.ByIDs(ctx, []int64{1, 2})) }
	sales := func(ctx context.Context, f fixture) {
		Must(f.library.Sales(ctx, "no"))
		Must(f.library.Sales(ctx, "se"))
	}
	loans := func(ctx context.Context, f fixture) {
		for _, branch := range []string{"east", "west"} {
			Must(f.desk.Loans(desk.WithBranch(ctx, branch), 1))
			Must(f.desk.Loans(desk.WithBranch(ctx, branch), 2))
		}
	}
	add := func(b Book) func(context.Context, fixture) error {
		return func(ctx context.Context, f fixture) error { return f.library.Add(ctx, &b) }
	}
	save := func(ctx context.Context, f fixture) error {
		return f.library.Save(ctx, &Book{ID: 1, ISBN: "new", AuthorID: 10})
	}
	sell := func(ctx context.Context, f fixture) error {
		_, err := f.library.Sell(ctx, 1)
		return err
	}
	failing := func(ctx context.Context, f fixture) error {
		f.fails = errors.New("failed halfway")
		Equal(t, sell(ctx, f), f.fails)
		return nil
	}
	east := func(ctx context.Context) context.Context { return desk.WithBranch(ctx, "east") }
	ofTen := []string{"Page 10 Café", "Page 10 attic", "Page 10", "Page 0 Café", "Page 0 attic", "Page 0"}
	for _, c := range []struct {
		name   string
		read   func(context.Context, fixture)
		write  func(context.Context, fixture) error
		reload []string
	}{
		{"the row shown", isbns, save, []string{"ByISBN a"}},
		{"the new value", missing, save, []string{"ByISBN new"}},
		{"a batch", batch, save, []string{"ByIDs [1]"}},
		{"the old value is unknown", inSeries, save, []string{"InSeries 10 1", "InSeries 10 2", "InSeries 20 1"}},
		{
			"columns together, folded, and blanks", pages, add(Book{AuthorID: 10, Shelf: "CAFE "}),
			[]string{"Page 10 Café", "Page 10", "Page 0 Café", "Page 0"},
		},
		{"a nullable value", inSeries, add(Book{AuthorID: 10, Series: series(2)}), []string{"InSeries 10 2"}},
		{"NULL is not given", inSeries, add(Book{AuthorID: 10}), []string{"InSeries 10 1", "InSeries 10 2"}},
		{"a value from ret", pages, sell, ofTen},
		{"no ret", inSeries, failing, []string{"InSeries 10 1", "InSeries 10 2", "InSeries 20 1"}},
		{"no ret, but a zero", inSeries, func(ctx context.Context, f fixture) error {
			_, err := f.library.Move(ctx, 1, 30)
			Equal(t, err, sql.ErrTxDone)
			return nil
		}, []string{"InSeries 10 1", "InSeries 10 2", "InSeries 20 1"}},
		{"a tag for all its arguments", sales, sell, []string{"Sales no", "Sales se"}},
		{
			"a cascade", pages,
			func(ctx context.Context, f fixture) error { return f.library.DropAuthor(ctx, 10) }, ofTen,
		},
		{
			"another package", pages,
			func(ctx context.Context, f fixture) error { return f.desk.Receive(east(ctx), 3, 10) }, ofTen,
		},
		{"all scopes", loans, save, []string{"Loans 1", "Loans 1"}},
		{
			"a scoped table", loans,
			func(ctx context.Context, f fixture) error { return f.desk.Lend(east(ctx), 2, 5) }, []string{"Loans 2"},
		},
		{"a transaction", isbns, func(ctx context.Context, f fixture) error {
			return f.cache.Tx(ctx, func(ctx context.Context) error { return save(ctx, f) })
		}, []string{"ByISBN a"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			c.read(ctx, f)
			f.Forget()
			Equal(t, c.write(ctx, f), nil)
			c.read(ctx, f)
			f.Expect(t, c.reload...)
		})
	}
}

func TestInsertsKeepTheBloomFilter(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	Equal(t, f.library.RebuildBloomByID(ctx), nil)
	Equal(t, f.library.Add(ctx, &Book{}), nil)
	Equal(t, f.desk.Receive(desk.WithBranch(ctx, "east"), 4, 10), nil)
	for id := range int64(3) {
		_, _ = f.library.ByID(ctx, 3+id)
	}
	f.Expect(t, "ByID 3", "ByID 4")
}

// The row may exist under an id that nobody has learnt. The eviction is in the background.
func TestInsertWithUnknownOutcomeEvictsWhole(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	Must(f.library.ByIDs(ctx, []int64{2}))
	f.fails = io.ErrUnexpectedEOF
	Equal(t, f.library.Add(ctx, &Book{}), f.fails)
	loads := func() uint64 { return f.cache.Stats().Methods["library.Library.ByIDs"].Loads }
	for deadline := time.Now().Add(time.Minute); loads() < 2; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the entry is still served")
		}
		Must(f.library.ByIDs(ctx, []int64{2}))
	}
}
