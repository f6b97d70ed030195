package multiprocess

import (
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// keeperAndWriter returns a process with a local copy of row 1, which reaches Redis through the proxy, and another.
func keeperAndWriter(t *testing.T) (keeper, writer *process, server *redistest.Server, proxy *redistest.Proxy) {
	server = redistest.Start(t)
	proxy = redistest.NewProxy(t, server.Addr)
	db := newDatabase(t, 1)
	writer = start(t, firstBuild, db, toServer(server.Addr).patient())
	writer.warm(1, "Plain")
	keeper = start(t, firstBuild, db, toServer(proxy.Addr))
	keeper.keep(1)
	return keeper, writer, server, proxy
}

func TestWriteReturnsAfterTheLocalCopiesHaveGone(t *testing.T) {
	t.Parallel()
	keeper, writer, _, proxy := keeperAndWriter(t)
	proxy.SetReplyDelay(50 * time.Millisecond) // the notice is slower than the writer
	for range 5 {
		keeper.keep(1)
		writer.call("Save", 1)
		keeper.wantFresh(1, "Local")
	}
}

func TestKeeperThatCannotHearServesNoCopy(t *testing.T) {
	t.Parallel()
	for name, befall := range map[string]func(*redistest.Server){
		"cut off":                         func(*redistest.Server) {},
		"cut off, and forgotten by Redis": func(s *redistest.Server) { s.Do("flushall") },
	} {
		t.Run(name, func(t *testing.T) {
			keeper, writer, server, proxy := keeperAndWriter(t)
			proxy.SetSilent(true)
			befall(server)
			writer.call("Save", 1)
			keeper.wantFresh(1, "Local")
		})
	}
}

func TestFrozenKeeperHoldsUpWritesForOneLease(t *testing.T) {
	t.Parallel()
	keeper, writer, _, _ := keeperAndWriter(t)
	keeper.pause()
	began := time.Now()
	for range 10 {
		writer.call("Save", 1)
	}
	if took := time.Since(began); took > deadKeeperBound+*slack {
		t.Errorf("ten writes took %v", took)
	}
	first := keeper.begin("Local", 1)
	keeper.resume()
	if got := await(t, first); got.Row != keeper.db.read(1) {
		t.Errorf("the thawed keeper answered %+v", got)
	}
	keeper.keep(1)
}
