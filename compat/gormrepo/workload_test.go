package gormrepo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/cachegen/cachegen/compat/internal/cachetest"
)

func TestRandomWorkloadIsFresh(t *testing.T) {
	const authorCount, writes = 8, 150
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 0))
	db, err := gorm.Open(sqlite.Open(filepath.Join(t.TempDir(), "authors.db")+"?_pragma=synchronous(off)"),
		&gorm.Config{Logger: logger.Discard})
	if err != nil {
		t.Fatal(err)
	}
	if err := db.AutoMigrate(&Author{}, &Book{}); err != nil {
		t.Fatal(err)
	}
	cache, origin := cachetest.New(t), store{db}
	authors := NewCachedAuthors(origin, cache)
	email := func(id uint, variant int) string { return fmt.Sprintf("%d.%d@example.com", id, variant) }
	compare := func(step int, read func(Authors) (*Author, error)) {
		want, wantErr := read(origin)
		got, err := read(authors)
		if !reflect.DeepEqual(got, want) || !errors.Is(err, wantErr) {
			t.Fatalf("after write %d: got %+v, %v; want %+v, %v", step, got, err, want, wantErr)
		}
	}
	for step := range writes {
		id := 1 + random.UintN(authorCount)
		if random.IntN(5) == 0 {
			err = authors.Delete(ctx, id)
		} else {
			// Saving a deleted author brings the row back.
			author := &Author{Model: gorm.Model{ID: id}, Email: email(id, random.IntN(2))}
			author.Books = make([]Book, random.IntN(4)/3)
			err = authors.Save(ctx, author)
		}
		if err != nil {
			t.Fatal(err)
		}
		for id := uint(1); id <= authorCount; id++ {
			compare(step, func(s Authors) (*Author, error) { return s.ByID(ctx, id) })
			for variant := range 2 {
				compare(step, func(s Authors) (*Author, error) { return s.ByEmail(ctx, email(id, variant)) })
			}
		}
	}
	const reads = writes * authorCount * 3
	var loads uint64
	for _, method := range cache.Stats().Methods {
		loads += method.Loads
	}
	t.Logf("%d loads in %d reads", loads, reads)
	if loads > reads/2 {
		t.Error("too few hits")
	}
}
