package origins

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"
	"unsafe"

	"github.com/cachegen/cachegen/runtime/runtimetest"
	"github.com/cachegen/cachegen/testdata/golden/rig"
)

type arguments struct {
	rig.Calls
	beforeStale func()
	loaded      chan string
}

func (o *arguments) List(_ context.Context, page *Page) ([]string, error) {
	page.Total = 42
	return []string{"a"}, nil
}

func (o *arguments) Search(_ context.Context, query *Query) ([]string, error) {
	query.Total = 42
	return []string{"a"}, nil
}

func (o *arguments) Count(_ context.Context, page *Page) (int, error) {
	o.Note("Count", page.Number)
	return 7, nil
}

func (o *arguments) Stale(_ context.Context, slug string, filter *Filter) (string, error) {
	o.beforeStale()
	text := fmt.Sprint(slug, *filter)
	o.loaded <- text
	return text, nil
}

func (o *arguments) Local(_ context.Context, slug string) (User, error) {
	return User{Email: slug}, nil
}

func (o *arguments) Plain(_ context.Context, id int) (int, error) { return id, nil }

// Row sees an uncommitted change in a transaction.
func (o *arguments) Row(_ context.Context, db DB, id int) (int, error) {
	o.Note("Row")
	if _, inTx := db.(*sql.Tx); inTx {
		return -id, nil
	}
	return id, nil
}

func (o *arguments) Rows(ctx context.Context, db DB, ids []int) (map[int]int, error) {
	return map[int]int{ids[0]: rig.Must(o.Row(ctx, db, ids[0]))}, nil
}

func TestAnIgnoredTransactionSkipsTheCache(t *testing.T) {
	origin := new(arguments)
	store := NewCachedArguments(origin, rig.Cache(t))
	read := func(db DB, want int, loads ...string) {
		t.Helper()
		rig.Equal(t, rig.Must(store.Row(t.Context(), db, 7)), want)
		rig.Equal(t, rig.Must(store.Rows(t.Context(), db, []int{7}))[7], want)
		origin.Expect(t, loads...)
	}
	read(new(sql.Tx), -7, "Row", "Row")
	read(new(sql.DB), 7, "Row", "Row")
	read(new(sql.Tx), -7, "Row", "Row")
	read(new(sql.DB), 7)
}

func TestAnArgumentThatTheOriginFillsIsAlwaysFilled(t *testing.T) {
	origin := new(arguments)
	store := NewCachedArguments(origin, rig.Cache(t))
	for range 3 {
		page, query := &Page{Number: 1}, &Query{Text: "a"}
		rig.Must(store.List(t.Context(), page))
		rig.Must(store.Search(t.Context(), query))
		rig.Equal(t, [2]int{page.Total, query.Total}, [2]int{42, 42})
		rig.Equal(t, rig.Must(store.Count(t.Context(), &Page{Number: 1})), 7)
	}
	origin.Expect(t, "Count 1") // a pointer that is only read is no obstacle
}

// borrow returns a string that changes with the buffer, as those of Fiber and fasthttp do.
func borrow(buffer []byte) string { return unsafe.String(&buffer[0], len(buffer)) }

func TestARefreshHasStringsOfItsOwn(t *testing.T) {
	origin := &arguments{beforeStale: func() {}, loaded: make(chan string, 2)}
	cache := runtimetest.New(t)
	store := NewCachedArguments(origin, cache)
	buffer := []byte("aaa")
	slug := borrow(buffer)
	filter := &Filter{Names: []string{slug}, Extra: map[string]any{slug: slug}}
	rig.Must(store.Stale(t.Context(), slug, filter))
	want := <-origin.loaded

	reused := make(chan struct{})
	origin.beforeStale = func() { <-reused }
	runtimetest.Advance(cache, 2*time.Minute)
	rig.Equal(t, rig.Must(store.Stale(t.Context(), slug, filter)), want)
	copy(buffer, "bbb")
	close(reused)
	rig.Equal(t, <-origin.loaded, want)
}

func TestALocalCopyHasStringsOfItsOwn(t *testing.T) {
	cache := runtimetest.New(t)
	store := NewCachedArguments(new(arguments), cache)
	// The local tier starts in the background, so go on until it has served a call.
	for i := 0; cache.Stats().Methods["origins.Arguments.Local"].LocalHits == 0; i++ {
		slug := fmt.Sprint("slug", i)
		buffer := []byte(slug)
		rig.Must(store.Local(t.Context(), borrow(buffer)))
		clear(buffer)
		rig.Equal(t, rig.Must(store.Local(t.Context(), slug)).Email, slug)
	}
}
