package main

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite"
)

const paymentTime = 2 * time.Millisecond

var errSoldOut = errors.New("sold out")

// sqliteCatalog is the origin. It knows nothing of the cache.
type sqliteCatalog struct {
	db      *sql.DB
	selects atomic.Int64
}

func openCatalog(ctx context.Context) (*sqliteCatalog, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // each connection would have its own database
	_, err = db.ExecContext(ctx, `CREATE TABLE products (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, cents INTEGER, stock INTEGER)`)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &sqliteCatalog{db: db}, nil
}

func (c *sqliteCatalog) Product(ctx context.Context, id int64) (*Product, error) {
	c.selects.Add(1)
	p := &Product{ID: id}
	err := c.db.QueryRowContext(ctx, `SELECT name, cents, stock FROM products WHERE id = ?`, id).Scan(&p.Name, &p.Cents, &p.Stock)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Save inserts a product whose ID is zero, and sets the ID.
func (c *sqliteCatalog) Save(ctx context.Context, p *Product) error {
	const upsert = `INSERT OR REPLACE INTO products VALUES (nullif(?, 0), ?, ?, ?) RETURNING id`
	return c.db.QueryRowContext(ctx, upsert, p.ID, p.Name, p.Cents, p.Stock).Scan(&p.ID)
}

func (c *sqliteCatalog) Delete(ctx context.Context, id int64) error {
	_, err := c.db.ExecContext(ctx, `DELETE FROM products WHERE id = ?`, id)
	return err
}

func (c *sqliteCatalog) Reprice(ctx context.Context, id int64, cents int) error {
	_, err := c.db.ExecContext(ctx, `UPDATE products SET cents = ? WHERE id = ?`, cents, id)
	return err
}

// Buy checks the stock, takes the payment and then lowers the stock. It is only correct for one buyer at a time.
func (c *sqliteCatalog) Buy(ctx context.Context, id int64) error {
	p, err := c.Product(ctx, id)
	if err != nil {
		return err
	}
	if p.Stock <= 0 {
		return errSoldOut
	}
	time.Sleep(paymentTime)
	_, err = c.db.ExecContext(ctx, `UPDATE products SET stock = stock - 1 WHERE id = ?`, id)
	return err
}

func (c *sqliteCatalog) IDs(ctx context.Context) ([]int64, error) {
	c.selects.Add(1)
	rows, err := c.db.QueryContext(ctx, `SELECT id FROM products`)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // rows.Err reports it
	var ids []int64
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}
