package users

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
)

// Rows is the number of rows that can be updated, with ids from 1. Any higher id can be read too.
const Rows = 5000

// Origin implements Store from memory, so that a benchmark measures the cache.
type Origin struct {
	delay    atomic.Int64
	loads    atomic.Int64
	versions [Rows + 1]atomic.Int64
}

// SetDelay makes every later call take this long.
func (o *Origin) SetDelay(d time.Duration) { o.delay.Store(int64(d)) }

// Loads is the number of reads so far.
func (o *Origin) Loads() int64 { return o.loads.Load() }

func (o *Origin) wait() { time.Sleep(time.Duration(o.delay.Load())) }

func (o *Origin) load() {
	o.loads.Add(1)
	o.wait()
}

var words = strings.Fields(`account active address amount basket billing branch budget channel client
	coffee colour contract country customer delivery design discount engineer export family finance
	garden history invoice journal language library manager market member message network number
	office order payment picture product project quality record region report review service station
	summer support system teacher ticket travel update village weather window winter`)

func text(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[random.IntN(len(words))] + " ")
	}
	return b.String()[:size]
}

var samples = func() []User {
	random := rand.New(rand.NewPCG(1, 1))
	samples := make([]User, 1000)
	for i := range samples {
		created := time.UnixMicro(1.7e15 + random.Int64N(1e14)).UTC()
		samples[i] = User{
			OrgID:     random.Int64N(5000),
			Email:     fmt.Sprintf("user%d@example.com", random.IntN(1e6)),
			Name:      text(random, 10+random.IntN(10)),
			Bio:       text(random, 20+random.IntN(50)),
			Active:    i%7 != 0,
			Score:     random.Float64() * 100,
			Roles:     []string{"member", "editor", "admin"}[:1+i%3],
			CreatedAt: created,
			LastLogin: new(created.Add(time.Hour)),
		}
	}
	return samples
}()

func (o *Origin) row(id int64) *User {
	u := samples[id%int64(len(samples))]
	u.ID = id
	if id <= Rows {
		u.Version = o.versions[id].Load()
	}
	return &u
}

// Get returns the row.
func (o *Origin) Get(_ context.Context, id int64) (*User, error) {
	o.load()
	return o.row(id), nil
}

// GetMany returns the rows in the order of ids.
func (o *Origin) GetMany(_ context.Context, ids []int64) ([]*User, error) {
	o.load()
	found := make([]*User, len(ids))
	for i, id := range ids {
		found[i] = o.row(id)
	}
	return found, nil
}

// List returns 100 rows.
func (o *Origin) List(_ context.Context, org int64) ([]User, error) {
	o.load()
	list := make([]User, 100)
	for i := range list {
		list[i] = *o.row(org*100 + int64(i))
	}
	return list, nil
}

// Document returns prose.
func (o *Origin) Document(_ context.Context, id int64, size int) (*Document, error) {
	o.load()
	return &Document{text(rand.New(rand.NewPCG(uint64(id), 1)), size)}, nil
}

// Update returns the row's new version.
func (o *Origin) Update(_ context.Context, id int64) (int64, error) {
	o.wait()
	return o.versions[id].Add(1), nil
}

// Sell runs sale.
func (o *Origin) Sell(ctx context.Context, _ int64, sale func(context.Context) error) error {
	return sale(ctx)
}

// GetLocal is Get.
func (o *Origin) GetLocal(ctx context.Context, id int64) (*User, error) {
	return o.Get(ctx, id)
}

// UpdateLocal is Update.
func (o *Origin) UpdateLocal(ctx context.Context, id int64) (int64, error) {
	return o.Update(ctx, id)
}

// GetTagged is Get.
func (o *Origin) GetTagged(ctx context.Context, id int64) (*User, error) {
	return o.Get(ctx, id)
}

// UpdateTagged is Update.
func (o *Origin) UpdateTagged(ctx context.Context, id int64) (int64, error) {
	return o.Update(ctx, id)
}

// GetTaggedLocal is Get.
func (o *Origin) GetTaggedLocal(ctx context.Context, id int64) (*User, error) {
	return o.Get(ctx, id)
}

// UpdateTaggedLocal is Update.
func (o *Origin) UpdateTaggedLocal(ctx context.Context, id int64) (int64, error) {
	return o.Update(ctx, id)
}

// ListLocal is List.
func (o *Origin) ListLocal(ctx context.Context, org int64) ([]User, error) {
	return o.List(ctx, org)
}
