// Package embedding wraps interfaces that are made of others.
package embedding

import (
	"context"
	"io"
	"time"

	"github.com/cachegen/cachegen/testdata/golden/embedding/base"
)

// ErrMissing must not be taken for the one that base's directives name.
var ErrMissing = io.EOF

type timeWriter = base.Writer[time.Time]

//cache:wrap ttl=10m
type Times interface {
	base.Reader[time.Time]
	timeWriter
	io.Closer
	later

	//cache:pass
	Audit(ctx context.Context, extra any) (base.Audit, error)
}

type later interface {
	//cache:get
	Count() int
}

//cache:wrap ttl=2h tags=all
type Defined base.Reader[string]

//cache:wrap ttl=3h others=pass
type Outer interface {
	Defined

	//cache:get
	Own() string

	Forwarded()
}
