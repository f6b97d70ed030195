package library

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

// One call in ten is a write. Every read is compared with PostgreSQL's answer, and -v shows the hit rate.
func TestRandomWorkload(t *testing.T) {
	const calls, authors = 4000, 20
	f, ctx := newFixture(t), t.Context()
	random := rand.New(rand.NewPCG(1, 1))
	email := func(id int64) string { return fmt.Sprint(id, "@example.com") }

	// A deleted author gives up its place to a new one.
	ids := make([]int64, authors)
	books := make([]pgtype.UUID, authors)
	last := f.ada.ID
	addBook := func(i int) {
		title := fmt.Sprint(random.Uint64())
		books[i] = must(f.store.CreateBook(ctx, CreateBookParams{AuthorID: ids[i], Title: title, Price: cents(1)})).ID
	}
	addAuthor := func(i int) {
		last++
		ids[i] = must(f.store.CreateAuthor(ctx, CreateAuthorParams{Email: email(last), Name: "Anon"})).ID
		addBook(i)
	}
	for i := range authors {
		addAuthor(i)
	}
	writes := []func(i int){
		addBook,
		func(i int) {
			must(f.store.SetPrice(ctx, SetPriceParams{ID: books[i], Price: cents(random.Int64N(999))}))
		},
		func(i int) { check(f.store.RenameAuthor(ctx, RenameAuthorParams{ids[i], fmt.Sprint(random.Uint64())})) },
		func(i int) {
			check(f.store.DeleteAuthor(ctx, ids[i]))
			addAuthor(i)
		},
	}
	reads := []func(q Querier, i int) (any, error){
		func(q Querier, i int) (any, error) { return q.GetAuthor(ctx, ids[i]) },
		func(q Querier, i int) (any, error) { return q.GetAuthorByEmail(ctx, email(ids[i])) },
		func(q Querier, i int) (any, error) { return q.GetAuthors(ctx, []int64{ids[i]}) },
		func(q Querier, i int) (any, error) { return q.GetBook(ctx, books[i]) },
		func(q Querier, i int) (any, error) { return q.ListBooks(ctx, ids[i]) },
	}

	var total, misses int64
	for range calls {
		i := random.IntN(authors)
		if random.IntN(10) == 0 {
			writes[random.IntN(len(writes))](i)
			continue
		}
		read := reads[random.IntN(len(reads))]
		want := must(read(New(f.pool), i))
		before := f.queries.Load()
		if got := must(read(f.store, i)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got  %+v\nwant %+v", got, want)
		}
		total++
		misses += f.queries.Load() - before
	}
	percent := 100 * float64(total-misses) / float64(total)
	t.Logf("%.1f%% of %d reads were hits", percent, total)
	if percent < 70 {
		t.Error("the writes evict more than they need to")
	}
}
