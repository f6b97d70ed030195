package tracker

import (
	"context"
	"database/sql"
	"errors"

	"github.com/cachegen/cachegen/runtime"
)

// Transact is for code that owns its *sql.Tx, where Store's own Atomically and InTx do not fit.
func Transact(ctx context.Context, db *sql.DB, cache *runtime.Cache, body func(context.Context, Store) error) error {
	return cache.Tx(ctx, func(ctx context.Context) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // fails after a commit
		if err := body(ctx, NewCachedStore(postgres{db: db, tx: tx}, cache.In(ctx))); err != nil {
			return err
		}
		return tx.Commit()
	})
}

type txKey struct{}

func (p postgres) Atomically(ctx context.Context, body func(Store) error) error {
	return p.transact(ctx, func(tx *sql.Tx) error { return body(postgres{db: p.db, tx: tx}) })
}

func (p postgres) InTx(ctx context.Context, body func(context.Context) error) error {
	return p.transact(ctx, func(tx *sql.Tx) error { return body(context.WithValue(ctx, txKey{}, tx)) })
}

// currentTx returns the transaction that p is bound to or that ctx carries, or nil.
func (p postgres) currentTx(ctx context.Context) *sql.Tx {
	if p.tx != nil {
		return p.tx
	}
	tx, _ := ctx.Value(txKey{}).(*sql.Tx)
	return tx
}

func (p postgres) transact(ctx context.Context, body func(*sql.Tx) error) error {
	if tx := p.currentTx(ctx); tx != nil {
		return savepoint(ctx, tx, body)
	}
	tx, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	if err := body(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func savepoint(ctx context.Context, tx *sql.Tx, body func(*sql.Tx) error) (err error) {
	if _, err := tx.ExecContext(ctx, "SAVEPOINT nested"); err != nil {
		return err
	}
	end := "ROLLBACK TO nested; RELEASE nested"
	defer func() {
		if _, endErr := tx.ExecContext(ctx, end); endErr != nil {
			err = errors.Join(err, endErr)
		}
	}()
	if err = body(tx); err == nil {
		end = "RELEASE nested"
	}
	return err
}
