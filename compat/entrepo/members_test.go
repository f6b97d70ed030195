package entrepo

import (
	"testing"

	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/sql"
	_ "github.com/glebarez/go-sqlite"

	"github.com/cachegen/cachegen/compat/entrepo/ent"
	"github.com/cachegen/cachegen/compat/internal/cachetest"
)

func TestEntityThroughCodec(t *testing.T) {
	ctx := t.Context()
	opened, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	db := opened.DB()
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	if _, err := db.ExecContext(ctx, "CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT, token TEXT)"); err != nil {
		t.Fatal(err)
	}
	client := ent.NewClient(ent.Driver(sql.OpenDB(dialect.SQLite, db)))
	id := client.Member.Create().SetName("Ada").SetToken("s3cret").SaveX(ctx).ID

	members := NewCachedMembers(client.Member, cachetest.New(t))
	for call := range 4 {
		got, err := members.Get(ctx, id)
		if err != nil || got.ID != id || got.Name != "Ada" || got.Token != "s3cret" {
			t.Fatalf("call %d: %+v, %v", call, got, err)
		}
		got.Name = "changed by a caller"
		// A write behind the cache's back shows that the next call is a hit, and that a cached entity can be updated.
		client.Member.UpdateOne(got).SetName("Grace").ExecX(ctx)
	}
	if err := members.EvictGet(ctx, id); err != nil {
		t.Fatal(err)
	}
	if got, err := members.Get(ctx, id); err != nil || got.Name != "Grace" {
		t.Errorf("after the eviction: %+v, %v", got, err)
	}
	if _, err := members.Get(ctx, id+1); !ent.IsNotFound(err) {
		t.Errorf("missing member: %v", err)
	}
}
