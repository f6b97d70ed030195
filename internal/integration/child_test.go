package integration

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cachegen/cachegen/runtime"
)

const childLockTTL = time.Second

// TestMain lets the test binary be one of the roles below, in a real process that a test can kill or pause.
func TestMain(m *testing.M) {
	logging.Disable()
	if role := strings.Fields(os.Getenv("CACHEGEN_CHILD")); len(role) > 0 {
		roles[role[0]](role[1], role[2:])
		return
	}
	os.Exit(m.Run())
}

// A role gets the address of Redis, and those of the lock quorum if there is one.
var roles = map[string]func(addr string, quorum []string){
	// The loader reads version 1 of row 1, says so, and finishes its load when told to.
	"loader": func(addr string, _ []string) {
		db := newDatabase(1)
		db.onRead(func(context.Context, []int64) error { return handshake("loading") })
		rows, cache := childWrapper(addr, nil, db)
		must(rows.Get(ctx, 1))
		fmt.Println("refused", cache.Stats().Methods["integration.Rows.Get"].RefusedStores)
	},
	// The holder takes the lock of id 1, says so, and returns when told to.
	"holder": func(addr string, _ []string) {
		rows, _ := childWrapper(addr, nil, newDatabase())
		err := rows.Locked(ctx, 1, func(context.Context) error { return handshake("holding") })
		fmt.Println("lost", errors.Is(err, runtime.ErrLockLost))
	},
	// The shop has 250 buyers, who read the stock, check it and write it back.
	"shop": func(addr string, quorum []string) {
		rows, _ := childWrapper(addr, quorum, newDatabase())
		stock := redis.NewClient(&redis.Options{Addr: addr})
		var sold, failed atomic.Int64
		sell := func(ctx context.Context) error {
			left, err := stock.Get(ctx, "stock").Int()
			if err != nil || left == 0 {
				return err
			}
			if left == 60 {
				time.Sleep(2 * childLockTTL)
			}
			sold.Add(1)
			return stock.Set(ctx, "stock", left-1, 0).Err()
		}
		_ = handshake("open")
		var buyers sync.WaitGroup
		for range 250 {
			buyers.Go(func() {
				if err := rows.Locked(ctx, 1, sell); err != nil {
					failed.Add(1)
					fmt.Fprintln(os.Stderr, err)
				}
			})
		}
		buyers.Wait()
		fmt.Println(sold.Load(), failed.Load())
	},
}

func childWrapper(addr string, quorum []string, db *database) (Rows, *runtime.Cache) {
	options := []runtime.Option{runtime.WithLockTTL(childLockTTL), runtime.WithTimeout(patience), runtime.WithLogger(slog.New(slog.DiscardHandler))}
	var clients []redis.UniversalClient
	for _, addr := range quorum {
		clients = append(clients, redis.NewClient(&redis.Options{Addr: addr}))
	}
	if clients != nil {
		options = append(options, runtime.WithLockQuorum(clients...), defaultTimeout)
	}
	cache := must(runtime.New(redis.NewClient(&redis.Options{Addr: addr}), namespace, options...))
	return NewCachedRows(session{database: db}, cache), cache
}

func handshake(state string) error {
	fmt.Println(state)
	_, err := bufio.NewReader(os.Stdin).ReadString('\n')
	return err
}

type child struct {
	t       *testing.T
	process *os.Process
	stdin   io.Writer
	stdout  *bufio.Reader
}

func startChild(t *testing.T, role string, addrs ...string) child {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "CACHEGEN_CHILD="+role+" "+strings.Join(addrs, " ")), os.Stderr
	c := child{t: t, stdin: must(cmd.StdinPipe()), stdout: bufio.NewReader(must(cmd.StdoutPipe()))}
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	c.process = cmd.Process
	return c
}

func (c child) line() string {
	c.t.Helper()
	line, err := c.stdout.ReadString('\n')
	check(c.t, err)
	return strings.TrimSpace(line)
}

func (c child) expect(want string) {
	c.t.Helper()
	if got := c.line(); got != want {
		c.t.Fatalf("the child said %q, want %q", got, want)
	}
}

func (c child) proceed() { must(fmt.Fprintln(c.stdin)) }
