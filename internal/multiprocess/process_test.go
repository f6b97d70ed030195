package multiprocess

import (
	"flag"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// patience is for what must happen soon, on a machine that may be busy.
const patience = 30 * time.Second

// The bounds that docs/guarantees.md states.
const (
	deadWriterBound = 5 * time.Second
	newServerBound  = time.Second
	deployBound     = 2 * time.Second
	deadKeeperBound = time.Second
	backlogBound    = 2 * time.Second
)

var slack = flag.Duration("slack", 2*time.Second, "added to every stated bound, for a busy machine")

// The reads of the service.
var (
	unchangedReads = []string{"Plain", "Tagged", "ByName", "Grouped", "Batch", "Stale", "Local", "Screened"}
	changedReads   = []string{"Added", "GainsBloom", "GainsLocal", "Retagged"}
	allReads       = slices.Concat(unchangedReads, changedReads)
)

// route is the flags that tell a service how to reach Redis.
type route []string

func toServer(addr string) route { return route{"-server", addr} }

func toSentinel(f *redistest.Failover) route { return route{"-sentinel", f.Sentinel.Addr} }

func toCluster(c *redistest.Cluster) route {
	var addrs []string
	for _, node := range c.Primaries {
		addrs = append(addrs, node.Addr)
	}
	return route{"-cluster", strings.Join(addrs, ",")}
}

// patient makes a service wait long for Redis, so that a busy machine is not taken for an outage.
func (r route) patient() route { return slices.Concat(r, route{"-timeout", "10s"}) }

// process is a running service.
type process struct {
	t       *testing.T
	db      *Database
	cmd     *exec.Cmd
	rpc     *rpc.Client
	logFile string
}

func start(t *testing.T, b build, db *Database, to route) *process {
	t.Helper()
	program, err := b()
	check(t, err)
	p := &process{t: t, db: db, logFile: filepath.Join(t.TempDir(), "log")}
	log := must(os.Create(p.logFile))
	defer func() { _ = log.Close() }()
	p.cmd = exec.Command(program, append([]string{"-database", db.addr}, to...)...)
	p.cmd.Stderr = log
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{must(p.cmd.StdoutPipe()), must(p.cmd.StdinPipe())}
	check(t, p.cmd.Start())
	p.rpc = rpc.NewClient(pipes)
	t.Cleanup(func() {
		p.kill()
		if t.Failed() && p.log() != "" {
			t.Logf("the log of process %d:\n%s", p.pid(), p.log())
		}
	})
	p.counters("") // answered once the cache has been made
	return p
}

func (p *process) pid() int    { return p.cmd.Process.Pid }
func (p *process) log() string { return string(must(os.ReadFile(p.logFile))) }
func (p *process) pause()      { redistest.Pause(p.t, p.cmd.Process) }
func (p *process) resume()     { redistest.Resume(p.t, p.cmd.Process) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// exit closes the cache and ends the process at once, as a service does on shutdown.
func (p *process) exit() {
	p.t.Helper()
	check(p.t, p.rpc.Call("Service.Close", true, new(bool)))
	p.kill()
}

func (p *process) try(method string, id int64) (Reply, error) {
	var reply Reply
	err := p.rpc.Call("Service.Do", Call{Method: method, ID: id}, &reply)
	return reply, err
}

func (p *process) call(method string, id int64) Reply {
	p.t.Helper()
	reply, err := p.try(method, id)
	if err != nil {
		p.t.Fatalf("%s(%d): %v", method, id, err)
	}
	return reply
}

type outcome struct {
	Reply
	err error
}

// begin makes a call without waiting for it.
func (p *process) begin(method string, id int64) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		reply, err := p.try(method, id)
		done <- outcome{reply, err}
	}()
	return done
}

func (p *process) counters(method string) (counters Counters) {
	p.t.Helper()
	check(p.t, p.rpc.Call("Service.Counters", method, &counters))
	return counters
}

// awaitServer returns once the process's client has reached a new primary.
func (p *process) awaitServer(server *redistest.Server) {
	p.t.Helper()
	runID := server.Info("run_id")
	eventually(p.t, "the client to reach the new server", func() (reached bool) {
		check(p.t, p.rpc.Call("Service.Reaches", runID, &reached))
		return reached
	})
}

// warm returns once these reads of a row are answered by the cache.
func (p *process) warm(id int64, reads ...string) {
	p.t.Helper()
	for _, read := range reads {
		eventually(p.t, read+" to be cached", func() bool { return !p.call(read, id).Loaded })
	}
}

// keep returns once the process serves a row from its own memory.
func (p *process) keep(id int64) {
	p.t.Helper()
	before := p.counters("Local").LocalHits
	eventually(p.t, "a local copy", func() bool {
		p.call("Local", id)
		return p.counters("Local").LocalHits > before
	})
}

// awaitFilter returns once the read's Bloom filter refuses missing rows.
func (p *process) awaitFilter(read string) {
	p.t.Helper()
	before := p.counters(read).BloomRefusals
	eventually(p.t, "the Bloom filter", func() bool {
		p.call(read, -time.Now().UnixNano())
		return p.counters(read).BloomRefusals > before
	})
}

// staleReads returns the reads that differ from the database.
func (p *process) staleReads(id int64, reads []string) []string {
	p.t.Helper()
	return slices.DeleteFunc(slices.Clone(reads), func(read string) bool {
		return p.call(read, id).Row == p.db.read(id)
	})
}

func (p *process) wantFresh(id int64, reads ...string) {
	p.t.Helper()
	if stale := p.staleReads(id, reads); len(stale) > 0 {
		p.t.Fatalf("row %d is stale in %v", id, stale)
	}
}

// wantFreshWithin fails unless the reads are fresh by the bound, counted from since.
func (p *process) wantFreshWithin(bound time.Duration, since time.Time, id int64, reads ...string) {
	p.t.Helper()
	for time.Since(since) < bound+*slack && len(p.staleReads(id, reads)) > 0 {
		time.Sleep(20 * time.Millisecond)
	}
	p.wantFresh(id, reads...)
}

// wantHits fails unless the cache answers the reads, and rightly.
func (p *process) wantHits(id int64, reads ...string) {
	p.t.Helper()
	for _, read := range reads {
		if got, want := p.call(read, id), p.db.read(id); got.Loaded || got.Row != want {
			p.t.Errorf("%s(%d) is version %d (loaded: %t), want a hit of %d",
				read, id, got.Row.Version, got.Loaded, want.Version)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	redistest.Eventually(t, patience, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(10 * time.Millisecond)
		return false
	})
}
