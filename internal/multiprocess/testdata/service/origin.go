package main

import (
	"context"
	"errors"
	"net/rpc"
	"os"
	"strconv"
)

// ErrMissing is the not-found error.
var ErrMissing = errors.New("no such row")

// Unchanged has the methods that every build caches alike.
type Unchanged interface {
	//cache:get
	Plain(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=row(id)
	Tagged(ctx context.Context, id int64) (*Row, error)
	//cache:get tags=row(ret.ID)
	ByName(ctx context.Context, name string) (*Row, error)
	//cache:get
	Grouped(ctx context.Context, id int64) (*Row, error)
	//cache:batch ids by=ID tags=row(ret.ID)
	Batch(ctx context.Context, ids []int64) ([]*Row, error)
	//cache:get stale=10m
	Stale(ctx context.Context, id int64) (*Row, error)
	//cache:get local=10m
	Local(ctx context.Context, id int64) (*Row, error)
	//cache:get bloom=IDs bloomsize=10000
	Screened(ctx context.Context, id int64) (*Row, error)

	//cache:pass
	IDs(ctx context.Context) ([]int64, error)

	//cache:lock stock(id) wait=1m
	Locked(ctx context.Context, id int64) (*Row, error)
	//cache:lock stock(id) wait=100ms
	LockedBriefly(ctx context.Context, id int64) (*Row, error)
}

// origin asks the test's database. It is made for one call, and notes whether that reached it.
type origin struct {
	database *rpc.Client
	reached  func()
}

func (o origin) ask(method string, id int64) (*Row, error) {
	o.reached()
	var row Row
	if err := o.database.Call("Database.Do", Call{Method: method, ID: id, Process: os.Getpid()}, &row); err != nil {
		return nil, err
	}
	if row.ID == 0 {
		return nil, ErrMissing
	}
	return &row, nil
}

func (o origin) Plain(_ context.Context, id int64) (*Row, error)         { return o.ask("read", id) }
func (o origin) Tagged(_ context.Context, id int64) (*Row, error)        { return o.ask("read", id) }
func (o origin) Grouped(_ context.Context, id int64) (*Row, error)       { return o.ask("read", id) }
func (o origin) Stale(_ context.Context, id int64) (*Row, error)         { return o.ask("read", id) }
func (o origin) Local(_ context.Context, id int64) (*Row, error)         { return o.ask("read", id) }
func (o origin) Screened(_ context.Context, id int64) (*Row, error)      { return o.ask("read", id) }
func (o origin) Added(_ context.Context, id int64) (*Row, error)         { return o.ask("read", id) }
func (o origin) GainsBloom(_ context.Context, id int64) (*Row, error)    { return o.ask("read", id) }
func (o origin) GainsLocal(_ context.Context, id int64) (*Row, error)    { return o.ask("read", id) }
func (o origin) Retagged(_ context.Context, id int64) (*Row, error)      { return o.ask("read", id) }
func (o origin) Locked(_ context.Context, id int64) (*Row, error)        { return o.ask("read", id) }
func (o origin) LockedBriefly(_ context.Context, id int64) (*Row, error) { return o.ask("read", id) }
func (o origin) Save(_ context.Context, id int64) (*Row, error)          { return o.ask("write", id) }

func (o origin) ByName(_ context.Context, name string) (*Row, error) {
	return o.ask("read", idOf(name))
}

func (o origin) SaveByName(_ context.Context, name string) (*Row, error) {
	return o.ask("write", idOf(name))
}

func (o origin) Batch(_ context.Context, ids []int64) ([]*Row, error) {
	var rows []*Row
	for _, id := range ids {
		row, err := o.ask("read", id)
		if err == nil {
			rows = append(rows, row)
		} else if !errors.Is(err, ErrMissing) {
			return nil, err
		}
	}
	return rows, nil
}

func (o origin) IDs(context.Context) ([]int64, error) {
	var ids []int64
	err := o.database.Call("Database.IDs", Call{}, &ids)
	return ids, err
}

func nameOf(id int64) string { return strconv.FormatInt(id, 10) }

func idOf(name string) int64 {
	id, _ := strconv.ParseInt(name, 10, 64)
	return id
}
