package sqlckinds

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/cachegen/cachegen/compat/internal/cachetest"
	"github.com/cachegen/cachegen/compat/internal/pgtest"
	"github.com/cachegen/cachegen/compat/sqlckinds/pgxdb"
	"github.com/cachegen/cachegen/compat/sqlckinds/stddb"
	"github.com/cachegen/cachegen/internal/redistest"
)

var (
	team   = uuid.MustParse("abcdef00-0000-0000-0000-000000000001")
	pgTeam = pgtype.UUID{Bytes: team, Valid: true}
)

// readAll returns the answers of every cached query of both stores.
func readAll(ctx context.Context, conn *pgx.Conn, p pgxdb.Querier, s stddb.Querier) string {
	var answers []string
	add := func(value any, err error) {
		if err != nil {
			value = "not found"
			if !strings.Contains(err.Error(), "no rows") {
				panic(err)
			}
		}
		answers = append(answers, string(must(json.Marshal(value))))
	}
	for id := range int64(5) {
		add(p.GetPlayer(ctx, conn, id))
		add(s.GetPlayer(ctx, id))
		add(p.Names(ctx, conn, []int64{id, id + 1}))
		add(s.Names(ctx, []int64{id, id + 1}))
	}
	add(p.GetPlayers(ctx, conn, []int64{1, 2, 3, 4}))
	add(s.GetPlayers(ctx, []int64{1, 2, 3, 4}))
	add(p.ListTeam(ctx, conn, pgTeam))
	add(s.ListTeam(ctx, uuid.NullUUID{UUID: team, Valid: true}))
	add(p.CountByRole(ctx, conn, new(pgxdb.RoleOwner)))
	add(s.CountByRole(ctx, stddb.NullRole{Role: stddb.RoleOwner, Valid: true}))
	add(p.CountTransfers(ctx, conn))
	add(s.CountTransfers(ctx))
	return strings.Join(answers, "\n")
}

func connect(t *testing.T, tracer pgx.QueryTracer) *pgx.Conn {
	ddl := append(must(os.ReadFile("migrations/001_teams.sql")), must(os.ReadFile("migrations/002_transfers.sql"))...)
	return pgtest.Connect(t, string(ddl), tracer)
}

func TestEveryKindOfWriteReachesBothStores(t *testing.T) {
	ctx := t.Context()
	var sent pgtest.Counter
	conn := connect(t, &sent)
	db := stdlib.OpenDB(*conn.Config())
	t.Cleanup(func() { check(db.Close()) })
	prepared := must(stddb.Prepare(ctx, db))
	cache := cachetest.New(t)
	p, s := NewCachedPGX(pgxdb.New(), cache), NewCachedStd(prepared, cache)

	last := readAll(ctx, conn, p, s)
	step := func(name string) {
		t.Helper()
		want := readAll(ctx, conn, pgxdb.New(), prepared)
		if want == last {
			t.Fatalf("%s changed no answer", name)
		}
		if last = readAll(ctx, conn, p, s); last != want {
			t.Fatalf("after %s, got\n%s\nwant\n%s", name, last, want)
		}
		before := sent.Load()
		if readAll(ctx, conn, p, s) != want || sent.Load() != before {
			t.Fatalf("after %s, the reads are not cached again", name)
		}
	}

	check(s.SaveTeam(ctx, stddb.SaveTeamParams{ID: team, Title: "Reds"}))
	must(p.AddPlayer(ctx, conn, &pgxdb.AddPlayerParams{Club: pgTeam, Name: "Ann", Role: new(pgxdb.RoleOwner)}))
	step(":one")
	must(p.CopyPlayers(ctx, conn, []*pgxdb.CopyPlayersParams{{Club: pgTeam, Name: "Bo"}, {Name: "Cy"}}))
	step(":copyfrom")
	// PostgreSQL's drivers have no LastInsertId, so the row is written and the method fails.
	if _, err := s.AddFreeAgent(ctx, "Di"); err == nil {
		t.Fatal("LastInsertId worked")
	}
	step(":execlastid")
	must(s.RenamePlayer(ctx, stddb.RenamePlayerParams{ID: 2, Name: "Bob"}))
	step(":execrows")
	check(p.SaveTeam(ctx, conn, &pgxdb.SaveTeamParams{ID: strings.ToUpper(team.String()), Title: "Blues"}))
	step("an upsert by a UUID in a string")
	check(s.DropPlayer(ctx, 1))
	step("a delete that fires a trigger")
	renames := []*pgxdb.RenamePlayersParams{{ID: 3, Name: "Cyd"}, {ID: 4, Name: "Dee"}}
	p.RenamePlayers(ctx, conn, renames).Exec(func(_ int, err error) { check(err) })
	step(":batchexec")
	signings := []*pgxdb.SignParams{{ID: 3, Club: pgTeam}}
	p.Sign(ctx, conn, signings).QueryRow(func(_ int, _ string, err error) { check(err) })
	step(":batchone")
	check(p.Promote(ctx, conn, []pgtype.UUID{pgTeam}).Close())
	step(":batchmany, closed unread")
	must(p.DropTeam(ctx, conn, team.String()))
	step(":execresult")

	var names []string
	p.BatchNames(ctx, conn, []int64{2, 3}).QueryRow(func(_ int, name string, err error) {
		check(err)
		names = append(names, name)
	})
	if got := strings.Join(names, " "); got != "Bob Cyd" {
		t.Errorf("the batch gives %q", got)
	}
}

// The write has committed, but the team that it returned is lost.
func TestWriteWhoseResultCannotBeScanned(t *testing.T) {
	ctx, conn := t.Context(), connect(t, nil)
	db := stdlib.OpenDB(*conn.Config())
	t.Cleanup(func() { check(db.Close()) })
	check(stddb.New(db).SaveTeam(ctx, stddb.SaveTeamParams{ID: team, Title: "Reds"}))

	for _, driver := range []string{"pgx", "database/sql"} {
		// Each has a cache of its own, since a second eviction of this kind would be put off.
		cache := cachetest.New(t)
		p, s := NewCachedPGX(pgxdb.New(), cache), NewCachedStd(stddb.New(db), cache)
		ann := &pgxdb.AddPlayerParams{Club: pgTeam, Name: "Ann", Role: new(pgxdb.RoleOwner)}
		id := must(p.AddPlayer(ctx, conn, ann))
		must(p.ListTeam(ctx, conn, pgTeam))

		var err error
		if driver == "pgx" {
			_, err = p.Demote(ctx, conn, &pgxdb.DemoteParams{Name: "Ann", ID: id})
		} else {
			_, err = s.Demote(ctx, stddb.DemoteParams{Name: "Ann", ID: id})
		}
		if err == nil {
			t.Fatalf("%s scanned NULL into a string", driver)
		}
		// What a lost result could have named is evicted by the next heartbeat.
		redistest.Eventually(t, 20*time.Second, "the eviction of the list, with "+driver, func() bool {
			players := must(p.ListTeam(ctx, conn, pgTeam))
			return players[len(players)-1].Role == nil
		})
	}
}

// lateBatch sends a batch only when its results are closed, as a slow server may seem to.
type lateBatch struct {
	pgx.BatchResults
	send func() error
}

func (b *lateBatch) Close() error { return b.send() }

type lateConn struct{ *pgx.Conn }

func (c lateConn) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	return &lateBatch{send: func() error { return c.Conn.SendBatch(ctx, batch).Close() }}
}

func TestBatchEvictsWhenItIsClosed(t *testing.T) {
	ctx, conn := t.Context(), connect(t, nil)
	store := NewCachedPGX(pgxdb.New(), cachetest.New(t))
	id := must(store.AddPlayer(ctx, conn, &pgxdb.AddPlayerParams{Name: "Ann"}))
	name := func() string { return must(store.Names(ctx, conn, []int64{id}))[0] }

	results := store.RenamePlayers(ctx, lateConn{conn}, []*pgxdb.RenamePlayersParams{{ID: id, Name: "Anne"}})
	if got := name(); got != "Ann" {
		t.Fatalf("got %q before the commit", got)
	}
	check(results.Close())
	if got := name(); got != "Anne" {
		t.Errorf("got %q after the commit", got)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
