package guard

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cachegen/cachegen/internal/redistest"
	"github.com/cachegen/cachegen/runtime"
)

// memory is an origin with one note.
type memory struct{ text string }

func (m *memory) read(context.Context, int64) (string, error) { return m.text, nil }

func (m *memory) exec(_ context.Context, _ string, _ int64, text string) error {
	m.text = text
	return nil
}

func TestInBindsAWrapperToATransaction(t *testing.T) {
	s, outer := newService(t, redistest.Addr(t)), t.Context()
	committed := &memory{"old"}
	others := s.wrap(committed)
	check(t, s.cache.Tx(outer, func(ctx context.Context) error {
		inTx := NewCachedNotes(origin{&memory{"old"}}, s.cache.In(ctx))
		check(t, inTx.Set(outer, 1, "new"))
		for _, read := range getters {
			read.want(outer, t, inTx, "new")
			read.want(outer, t, others, "old")
			read.want(outer, t, inTx, "new")
		}
		committed.text = "new"
		return nil
	}))
	for _, read := range getters {
		read.want(outer, t, others, "new")
	}
}

func TestInGivesAnInterfaceWithoutContextsAFreshRead(t *testing.T) {
	s, db := newService(t, redistest.Addr(t)), &memory{"old"}
	plain := NewCachedPlain(origin{db}, s.cache)
	must(plain.Text(1))
	db.text = "changed elsewhere"
	fresh := NewCachedPlain(origin{db}, s.cache.In(runtime.Bypass(t.Context())))
	if bypassed, cached := must(fresh.Text(1)), must(plain.Text(1)); bypassed != db.text || cached != "old" {
		t.Errorf("read %q under Bypass and %q without", bypassed, cached)
	}
}

type txKey struct{}

// txInContext is an origin that uses the transaction in its context, if there is one.
type txInContext struct{ db *sql.DB }

func (o txInContext) on(ctx context.Context) sqlQueries {
	if tx, ok := ctx.Value(txKey{}).(*sql.Tx); ok {
		return sqlQueries{tx}
	}
	return sqlQueries{o.db}
}

func (o txInContext) read(ctx context.Context, id int64) (string, error) {
	return o.on(ctx).read(ctx, id)
}

func (o txInContext) exec(ctx context.Context, statement string, id int64, text string) error {
	return o.on(ctx).exec(ctx, statement, id, text)
}

// untold is a transaction that the cache knows nothing of.
type untold struct {
	ctx              context.Context
	queries          queries
	commit, rollBack func() error
}

var untoldTransactions = map[string]func(context.Context, postgres) untold{
	"sql.Tx in the origin": func(ctx context.Context, p postgres) untold {
		tx := must(p.db.BeginTx(ctx, nil))
		return untold{ctx, sqlQueries{tx}, tx.Commit, tx.Rollback}
	},
	"pgx.Tx in the origin": func(ctx context.Context, p postgres) untold {
		tx := must(p.pool.Begin(ctx))
		commit := func() error { return tx.Commit(ctx) }
		return untold{ctx, &pgxQueries{tx}, commit, func() error { return tx.Rollback(context.WithoutCancel(ctx)) }}
	},
	"sql.Tx in the context": func(ctx context.Context, p postgres) untold {
		tx := must(p.db.BeginTx(ctx, nil))
		return untold{context.WithValue(ctx, txKey{}, tx), txInContext{p.db}, tx.Commit, tx.Rollback}
	},
}

func TestUntoldTransactionNeitherFillsNorReadsTheCache(t *testing.T) {
	for name, begin := range untoldTransactions {
		t.Run(name, func(t *testing.T) {
			p, s := newPostgres(t, nil), newService(t, redistest.Addr(t))
			others, tx := s.wrap(txInContext{p.db}), begin(t.Context(), p)
			defer func() { check(t, tx.rollBack()) }()
			check(t, tx.queries.exec(tx.ctx, updateText, 1, "uncommitted"))
			for _, read := range getters {
				for range 2 {
					read.want(tx.ctx, t, s.wrap(tx.queries), "uncommitted")
					read.want(t.Context(), t, others, "old")
				}
			}
		})
	}
}

func TestWriteInAnUntoldTransactionIsReportedAndEvictedAgain(t *testing.T) {
	for name, begin := range untoldTransactions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, s := newPostgres(t, nil), newService(t, redistest.Addr(t))
			others, tx := s.wrap(txInContext{p.db}), begin(t.Context(), p)
			defer func() { _ = tx.rollBack() }() // fails after the commit
			for range 2 {
				check(t, s.wrap(tx.queries).Set(tx.ctx, 1, "new"))
			}
			get.want(t.Context(), t, others, "old")
			check(t, tx.commit())
			eventually(t, "the later eviction", func() bool { return get.text(t.Context(), others) == "new" })
			if lines := s.logged("guard.Notes.Set"); len(lines) != 1 {
				t.Errorf("logged %q, want one line", lines)
			}
		})
	}
}

type work func(context.Context) error

func (w work) Do(ctx context.Context) error { return w(ctx) }

func TestGoroutinesOfOneTransactionTakeTurnsAtALock(t *testing.T) {
	s := newService(t, redistest.Addr(t))
	notes, nothing := s.wrap(&memory{}), work(func(context.Context) error { return nil })
	check(t, s.cache.Tx(t.Context(), func(tx context.Context) error {
		waiter := make(chan error, 1)
		check(t, notes.Edit(tx, 1, work(func(holder context.Context) error {
			go func() { waiter <- notes.Edit(tx, 1, nothing) }()
			sibling := make(chan error)
			go func() { sibling <- notes.EditBriefly(tx, 1, nothing) }()
			if err := await(t, sibling); !errors.Is(err, runtime.ErrLockTimeout) {
				t.Errorf("another goroutine got %v while the lock was held", err)
			}
			return notes.EditBriefly(holder, 1, nothing)
		})))
		check(t, await(t, waiter))
		if err := notes.EditBriefly(t.Context(), 1, nothing); !errors.Is(err, runtime.ErrLockTimeout) {
			t.Errorf("a caller outside got %v before the transaction ended", err)
		}
		return nil
	}))
	check(t, notes.Edit(t.Context(), 1, nothing))
}

// unlucky commits its writes, and then ends in some other way.
type unlucky struct {
	sqlQueries
	end func() error
}

func (u unlucky) exec(ctx context.Context, statement string, id int64, text string) error {
	return errors.Join(u.sqlQueries.exec(ctx, statement, id, text), u.end())
}

func TestWriteWhoseOutcomeIsUnknownEvictsAllThatItCouldHaveNamed(t *testing.T) {
	for name, end := range map[string]func(p postgres) error{
		"deadline":        func(postgres) error { return context.DeadlineExceeded },
		"cancellation":    func(postgres) error { return context.Canceled },
		"connection lost": func(postgres) error { return io.ErrUnexpectedEOF },
		"panic":           func(postgres) error { panic("after the commit") },
		"backend ended": func(p postgres) error {
			_, err := p.db.Exec("SELECT pg_terminate_backend(pg_backend_pid())")
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, addr := newPostgres(t, nil), redistest.Addr(t)
			must(p.db.Exec("DELETE FROM notes"))
			reader := newService(t, addr).wrap(&pgxQueries{p.pool})
			get.want(t.Context(), t, reader, "no rows in result set")

			func() {
				defer func() { _ = recover() }()
				writer := newService(t, addr).wrap(unlucky{sqlQueries{p.db}, func() error { return end(p) }})
				if _, err := writer.Insert(t.Context(), 1, "new"); err == nil {
					t.Error("the write did not fail")
				}
			}()
			eventually(t, "the eviction", func() bool { return get.text(t.Context(), reader) == "new" })
		})
	}
}

func TestDuplicateKeyEvictsNothingElse(t *testing.T) {
	p, addr := newPostgres(t, nil), redistest.Addr(t)
	reader, writer := newService(t, addr), newService(t, addr)
	get.want(t.Context(), t, reader.wrap(sqlQueries{p.db}), "old")
	for _, q := range []queries{sqlQueries{p.db}, &pgxQueries{p.pool}} {
		_, err := writer.wrap(q).Insert(t.Context(), 1, "again")
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "23505" {
			t.Fatalf("got the error %v, want a duplicate key", err)
		}
	}
	check(t, writer.cache.Close()) // makes the evictions that were put off
	get.want(t.Context(), t, reader.wrap(sqlQueries{p.db}), "old")
	if reader.hits("Notes.Get") != 1 {
		t.Error("the entry was evicted")
	}
}
