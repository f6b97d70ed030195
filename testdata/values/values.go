// Package values pins the stored format, and fuzzes and measures generated codecs.
package values

import (
	"context"
	"math/big"
	"net/netip"
	"net/url"
	"time"
)

//go:generate go run ../../cmd/cachegen

// Row is a typical row of ten mixed fields.
type Row struct {
	ID        int64
	OrgID     int32
	Name      string
	Email     string
	Active    bool
	Score     float64
	Labels    []string
	CreatedAt time.Time
	DeletedAt *time.Time
	hash      []byte
}

// Document has one field for each other rule of the format.
type Document struct {
	Count    uint16
	Ratio    float32
	Wave     complex64
	Digest   [2]byte
	Corner   [2]int8
	Marks    []struct{}
	Index    map[string]*bool
	Children []*Document
	Extra    any
	Big      big.Int
	User     *url.Userinfo
	Addr     netip.Addr
	Times    []time.Time
	Min, Max *int
}

// Store reaches every helper.
//
//cache:wrap local=1s
type Store interface {
	//cache:get
	Row(ctx context.Context, id int64) (*Row, error)

	//cache:get
	Rows(ctx context.Context, like []*Row) ([]*Row, error)

	//cache:get
	Document(ctx context.Context, like Document) (Document, error)
}
