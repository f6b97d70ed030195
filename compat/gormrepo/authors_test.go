package gormrepo

import (
	"database/sql"
	"errors"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/cachegen/cachegen/compat/internal/cachetest"
)

func openDatabase(t *testing.T) *gorm.DB {
	t.Helper()
	db, err := gorm.Open(sqlite.Open(filepath.Join(t.TempDir(), "authors.db")), &gorm.Config{Logger: logger.Discard})
	if err == nil {
		err = db.AutoMigrate(&Author{}, &Book{})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if pool, err := db.DB(); err != nil || pool.Close() != nil {
			t.Error("the database did not close")
		}
	})
	return db
}

func TestRepository(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db := openDatabase(t)
	queries := 0
	must(db.Callback().Query().After("gorm:query").Register("count", func(*gorm.DB) { queries++ }))

	origin := store{db}
	authors := NewCachedAuthors(origin, cachetest.New(t))
	// check reads twice by each getter. All must answer as the database does, and the second time without it.
	check := func(when string, wantErr error) {
		t.Helper()
		want, err := origin.ByID(ctx, 1)
		if !errors.Is(err, wantErr) {
			t.Fatalf("%s: the database says %v", when, err)
		}
		for _, hit := range []bool{false, true} {
			before := queries
			byID, idErr := authors.ByID(ctx, 1)
			byEmail, emailErr := authors.ByEmail(ctx, "ada@example.com")
			if !reflect.DeepEqual(byID, want) || !reflect.DeepEqual(byEmail, want) || !errors.Is(idErr, wantErr) || !errors.Is(emailErr, wantErr) {
				t.Fatalf("%s:\n got %+v, %v\n and %+v, %v\nwant %+v, %v", when, byID, idErr, byEmail, emailErr, want, wantErr)
			}
			if hit != (queries == before) {
				t.Fatalf("%s: %d queries where hit is %t", when, queries-before, hit)
			}
		}
	}

	check("before the row exists", gorm.ErrRecordNotFound)
	ada := &Author{Email: "ada@example.com", Password: []byte{0xff, 0}, Active: new(false), Books: []Book{{Title: "Notes"}}}
	must(authors.Save(ctx, ada))
	check("after the insert", nil)
	ada.Nickname = sql.NullString{Valid: true}
	must(authors.Save(ctx, ada))
	check("after the update", nil)
	must(authors.Delete(ctx, ada.ID))
	check("after the soft delete", gorm.ErrRecordNotFound)
}
