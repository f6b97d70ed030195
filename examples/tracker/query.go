package tracker

import (
	"context"
	"database/sql"
)

// all runs a statement whose $1 is the tenant, and scans each row into the fields of a new T.
func all[T any](ctx context.Context, p postgres, fields func(*T) []any, statement string, args ...any) ([]T, error) {
	tenant, err := tenantOf(ctx)
	if err != nil {
		return nil, err
	}
	query := p.db.QueryContext
	if tx := p.currentTx(ctx); tx != nil {
		query = tx.QueryContext
	}
	rows, err := query(ctx, statement, append([]any{tenant}, args...)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // rows.Err reports it
	var result []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

func one[T any](ctx context.Context, p postgres, fields func(*T) []any, statement string, args ...any) (*T, error) {
	rows, err := all(ctx, p, fields, statement, args...)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, sql.ErrNoRows
	}
	return &rows[0], nil
}

func (p postgres) number(ctx context.Context, statement string, args ...any) (int64, error) {
	n, err := one(ctx, p, func(n *int64) []any { return []any{n} }, statement, args...)
	if err != nil {
		return 0, err
	}
	return *n, nil
}

func (p postgres) exec(ctx context.Context, statement string, args ...any) error {
	_, err := all(ctx, p, func(*struct{}) []any { return nil }, statement, args...)
	return err
}
