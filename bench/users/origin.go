package users

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
)

// Origin answers from memory, so that a benchmark measures the cache.
type Origin struct {
	// Delay is added to every read.
	Delay time.Duration
	Loads atomic.Int64
}

var words = strings.Fields(`account active address amount basket billing branch budget channel client coffee colour contract country customer
	delivery design discount engineer export family finance garden history invoice journal language library manager market member message
	network number office order payment picture product project quality record region report review service station summer support system
	teacher ticket travel update village weather window winter`)

func text(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[random.IntN(len(words))] + " ")
	}
	return b.String()[:size]
}

var rows = func() []User {
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]User, 1000)
	for i := range rows {
		created := time.UnixMicro(1.7e15 + random.Int64N(1e14)).UTC()
		rows[i] = User{
			OrgID: random.Int64N(5000), Email: fmt.Sprintf("user%d@example.com", random.IntN(1e6)), Name: text(random, 10+random.IntN(10)),
			Bio: text(random, 20+random.IntN(50)), Active: i%7 != 0, Score: random.Float64() * 100,
			Roles: []string{"member", "editor", "admin"}[:1+i%3], CreatedAt: created, LastLogin: new(created.Add(time.Hour)),
		}
	}
	return rows
}()

func row(id int64) *User {
	u := rows[id%int64(len(rows))]
	u.ID = id
	return &u
}

// Get implements Store.
func (o *Origin) Get(_ context.Context, id int64) (*User, error) {
	o.Loads.Add(1)
	time.Sleep(o.Delay)
	return row(id), nil
}

// List returns 100 rows.
func (o *Origin) List(_ context.Context, org int64) ([]User, error) {
	o.Loads.Add(1)
	list := make([]User, 100)
	for i := range list {
		list[i] = *row(org*100 + int64(i))
	}
	return list, nil
}

// Document returns prose, or random letters.
func (o *Origin) Document(_ context.Context, id int64, size int, compressible bool) (*Document, error) {
	o.Loads.Add(1)
	random := rand.New(rand.NewPCG(uint64(id), 1))
	if compressible {
		return &Document{text(random, size)}, nil
	}
	body := make([]byte, size)
	for i := range body {
		body[i] = 'a' + byte(random.IntN(26))
	}
	return &Document{string(body)}, nil
}

// Many implements Store.
func (o *Origin) Many(_ context.Context, ids []int64) ([]*User, error) {
	o.Loads.Add(1)
	found := make([]*User, len(ids))
	for i, id := range ids {
		found[i] = row(id)
	}
	return found, nil
}

// Find implements Store.
func (o *Origin) Find(ctx context.Context, f Filter) (*User, error) { return o.Get(ctx, f.ID) }

// Tagged implements Store.
func (o *Origin) Tagged(ctx context.Context, id int64) (*User, error) { return o.Get(ctx, id) }

// ResultTagged implements Store.
func (o *Origin) ResultTagged(ctx context.Context, id int64) (*User, error) { return o.Get(ctx, id) }

// Local implements Store.
func (o *Origin) Local(ctx context.Context, id int64) (*User, error) { return o.Get(ctx, id) }

// Hot implements Store.
func (o *Origin) Hot(ctx context.Context, id int64) (*User, error) { return o.Get(ctx, id) }

// ManyTagged implements Store.
func (o *Origin) ManyTagged(ctx context.Context, ids []int64) ([]*User, error) {
	return o.Many(ctx, ids)
}

// Update implements Store.
func (o *Origin) Update(context.Context, int64) error { return nil }

// UpdateTagged implements Store.
func (o *Origin) UpdateTagged(context.Context, int64) error { return nil }

// Sell implements Store.
func (o *Origin) Sell(ctx context.Context, _ int64, sale func(context.Context) error) error {
	return sale(ctx)
}
