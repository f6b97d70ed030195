// Package base has interfaces that another package embeds.
package base

import (
	"context"
	"errors"
	text "strings"

	"github.com/cachegen/cachegen/testdata/golden/embedding/base/internal/row"
)

var ErrMissing = errors.New(text.ToLower("Missing"))

// Audit is how other packages name the internal type.
type Audit = row.Audit

type Reader[T any] interface {
	//cache:get notfound=ErrMissing,fs.ErrNotExist key=text.ToUpper(code) tags=record(text.ToUpper(code))
	Find(ctx context.Context, code string) (T, error)

	//cache:get
	Audit(ctx context.Context, extra any) (Audit, error)

	//cache:pass
	Close() error
}

type Writer[T any] interface {
	//cache:evict record(text.ToUpper(code))
	Store(ctx context.Context, code string, value T) error

	//cache:pass
	Close() error
}
