package multiprocess

import (
	"maps"
	"net"
	"net/rpc"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// largeID is a row that is large enough to be compressed.
const largeID = 1_000_000

// Database is the services' origin. It is exported for net/rpc.
type Database struct {
	addr string

	mu       sync.Mutex
	rows     map[int64]Row
	version  int64
	listings atomic.Int64
	hook     atomic.Pointer[hook]
}

// hook surrounds each query. It must call query, which reads or commits.
type hook func(call Call, query func() Row)

func newDatabase(t *testing.T, ids ...int64) *Database {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	db := &Database{addr: listener.Addr().String(), rows: make(map[int64]Row)}
	db.around(func(_ Call, query func() Row) { query() })
	for _, id := range ids {
		db.write(id)
	}
	server := rpc.NewServer()
	check(t, server.Register(db))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go server.ServeConn(conn)
		}
	}()
	return db
}

func (db *Database) around(h hook) { db.hook.Store(&h) }

// Do reads or writes a row.
func (db *Database) Do(call Call, row *Row) error {
	query := db.read
	if call.Method == "write" {
		query = db.write
	}
	(*db.hook.Load())(call, func() Row {
		*row = query(call.ID)
		return *row
	})
	return nil
}

// IDs lists the rows, for a Bloom filter.
func (db *Database) IDs(_ Call, ids *[]int64) error {
	db.listings.Add(1)
	db.mu.Lock()
	defer db.mu.Unlock()
	*ids = slices.Collect(maps.Keys(db.rows))
	return nil
}

func (db *Database) read(id int64) Row {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.rows[id]
}

func (db *Database) write(id int64) Row {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.version++
	row := Row{ID: id, Version: db.version}
	if id == largeID {
		row.Text = strings.Repeat("large ", 20_000)
	}
	db.rows[id] = row
	return row
}

// moment is where a query is stopped.
type moment int

const (
	beforeQuery moment = iota
	afterQuery
)

// stop holds one query until it is released.
type stop struct {
	t             *testing.T
	reached, done chan struct{}
	release       func()
}

// stopNext stops the next "read" or "write".
func (db *Database) stopNext(t *testing.T, method string, at moment) stop {
	released := make(chan struct{})
	s := stop{t, make(chan struct{}), make(chan struct{}), sync.OnceFunc(func() { close(released) })}
	t.Cleanup(s.release)
	var used atomic.Bool
	db.around(func(call Call, query func() Row) {
		if call.Method != method || used.Swap(true) {
			query()
			return
		}
		defer close(s.done)
		if at == afterQuery {
			query()
		} else {
			defer query()
		}
		close(s.reached)
		<-released
	})
	return s
}

func (s stop) await() {
	s.t.Helper()
	await(s.t, s.reached)
}

// finish releases the query, and returns once it has run.
func (s stop) finish() {
	s.t.Helper()
	s.release()
	await(s.t, s.done)
}

func await[T any](t *testing.T, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(patience):
		t.Fatal("timed out")
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
