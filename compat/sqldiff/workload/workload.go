// Package workload makes random writes through a wrapper, and after each one compares
// every read through the wrapper with the same read around it.
package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cachegen/cachegen/compat/internal/cachetest"
	"github.com/cachegen/cachegen/compat/internal/pgtest"
	"github.com/cachegen/cachegen/runtime"
)

const (
	writesPerWorld = 250 // that PostgreSQL accepts
	callsPerRead   = 5
)

// A call is a method's name and its arguments after the context.
type call struct {
	method string
	args   []reflect.Value
}

func (c call) String() string {
	var args []string
	for _, arg := range c.args {
		args = append(args, encode(arg))
	}
	return c.method + "(" + strings.Join(args, ", ") + ")"
}

func encode(value reflect.Value) string {
	text, err := json.Marshal(value.Interface())
	if err != nil {
		panic(err)
	}
	return string(text)
}

// on returns the call's result as text.
func (c call) on(ctx context.Context, store reflect.Value) (string, error) {
	results := store.MethodByName(c.method).Call(append([]reflect.Value{reflect.ValueOf(ctx)}, c.args...))
	err, _ := results[len(results)-1].Interface().(error)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return "no row", nil
	case err != nil || len(results) == 1:
		return "", err
	case results[0].Kind() != reflect.Slice:
		return encode(results[0]), nil
	}
	var rows []string
	for _, row := range results[0].Seq2() {
		rows = append(rows, encode(row))
	}
	if !strings.Contains(c.method, "Sorted") {
		slices.Sort(rows)
	}
	return fmt.Sprint(rows), nil
}

func randomCall(random *rand.Rand, method reflect.Method) call {
	c := call{method: method.Name}
	for i := 1; i < method.Type.NumIn(); i++ {
		arg := reflect.New(method.Type.In(i)).Elem()
		fill(random, arg)
		c.args = append(c.args, arg)
	}
	return c
}

// Run tests a store over the file schema.sql. The names of its methods start with Read or Write.
func Run[Store any](t *testing.T, seed uint64, open func(*pgx.Conn, *runtime.Cache) (origin, cached Store)) {
	ddl, err := os.ReadFile("schema.sql")
	if err != nil {
		t.Fatal(err)
	}
	var sent pgtest.Counter
	originStore, cachedStore := open(pgtest.Connect(t, string(ddl), &sent), cachetest.New(t))
	origin, cached := reflect.ValueOf(originStore), reflect.ValueOf(cachedStore)
	random := rand.New(rand.NewPCG(seed, 1))
	reads, writes := plan(random, reflect.TypeFor[Store]())

	var comparisons, hits, changes int
	answers := make([]string, len(reads))
	for done := 0; done < writesPerWorld; {
		write := randomCall(random, writes[random.IntN(len(writes))])
		if _, err := write.on(t.Context(), cached); isRefusal(err) {
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", write, err)
		}
		done++
		for i, read := range reads {
			want, wantErr := read.on(t.Context(), origin)
			before := sent.Load()
			got, err := read.on(t.Context(), cached)
			if err := errors.Join(wantErr, err); err != nil {
				t.Fatalf("%s: %v", read, err)
			}
			if got != want {
				t.Fatalf("STALE after write %d, %s:\n%s gives %s, want %s", done, write, read, got, want)
			}
			comparisons++
			if sent.Load() == before {
				hits++
			}
			if done > 1 && want != answers[i] {
				changes++
			}
			answers[i] = want
		}
	}
	t.Logf("%d comparisons, %d hits, %d changed answers", comparisons, hits, changes)
	// A cache that keeps nothing, or a database in which nothing happens, would prove nothing.
	if hits < comparisons/2 || changes < writesPerWorld {
		t.Error("too few hits or changed answers")
	}
}

// plan returns the reads to compare, and the writes to choose from.
func plan(random *rand.Rand, store reflect.Type) (reads []call, writes []reflect.Method) {
	seen := map[string]bool{}
	for method := range store.Methods() {
		switch {
		case strings.HasPrefix(method.Name, "WriteInsert"):
			writes = append(writes, slices.Repeat([]reflect.Method{method}, 4)...) // Many are refused.
		case strings.HasPrefix(method.Name, "Write"):
			writes = append(writes, method)
		default:
			for range callsPerRead {
				if read := randomCall(random, method); !seen[read.String()] {
					seen[read.String()] = true
					reads = append(reads, read)
				}
			}
		}
	}
	return reads, writes
}

// isRefusal reports whether PostgreSQL refused the values of a write, and so changed nothing.
func isRefusal(err error) bool {
	const cardinality, data, integrity = "21", "22", "23"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{cardinality, data, integrity}, refusal.Code[:2])
}
