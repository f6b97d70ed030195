package multiprocess

import (
	"strings"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// pair starts two processes of one build on a new server. Row 1 exists.
func pair(t *testing.T) (reader, writer *process, server *redistest.Server) {
	server = redistest.Start(t)
	db, to := newDatabase(t, 1), toServer(server.Addr).patient()
	return start(t, firstBuild, db, to), start(t, firstBuild, db, to), server
}

// killInWrite kills the process while the database holds its write.
func (p *process) killInWrite(method string, id int64, at moment) (write stop, died time.Time) {
	p.t.Helper()
	write = p.db.stopNext(p.t, "write", at)
	p.begin(method, id)
	write.await()
	p.kill()
	return write, time.Now()
}

func TestDeadWritersEvictionsAreMadeByAnother(t *testing.T) {
	t.Parallel()
	// SaveByName's targets need its result, which the writer never sees.
	for _, method := range []string{"Save", "SaveByName"} {
		for change, id := range map[string]int64{"update": 1, "insert": 2} {
			t.Run(method+"/"+change, func(t *testing.T) {
				t.Parallel()
				reader, writer, _ := pair(t)
				reader.awaitFilter("Screened")
				reader.warm(id, unchangedReads...)
				reader.keep(id)
				_, died := writer.killInWrite(method, id, afterQuery)
				reader.wantFreshWithin(deadWriterBound, died, id, unchangedReads...)
			})
		}
	}
}

func TestDeadWritersCommitArrivesAfterTheTakeover(t *testing.T) {
	t.Parallel()
	reader, writer, _ := pair(t)
	reader.warm(1, "Plain")
	write, _ := writer.killInWrite("Save", 1, beforeQuery)
	eventually(t, "the takeover", func() bool { return reader.call("Plain", 1).Loaded })
	reader.warm(1, "Plain")
	write.finish()
	reader.wantFreshWithin(deadWriterBound, time.Now(), 1, "Plain")
}

func TestDeadWritersEvictionsAreMadeByTheNextToStart(t *testing.T) {
	t.Parallel()
	server, db := redistest.Start(t), newDatabase(t, 1)
	to := toServer(server.Addr).patient()
	alone := start(t, firstBuild, db, to)
	alone.warm(1, unchangedReads...)
	alone.killInWrite("Save", 1, afterQuery)
	time.Sleep(deadWriterBound)
	start(t, firstBuild, db, to).wantFresh(1, unchangedReads...)
}

// The dead writer's lease has not run out yet.
func TestProcessThatStartsJustAfterADeathHitsNoOldEntry(t *testing.T) {
	t.Parallel()
	db, to := newDatabase(t, 1), toServer(redistest.Start(t).Addr).patient()
	alone := start(t, firstBuild, db, to)
	alone.warm(1, unchangedReads...)
	alone.killInWrite("Save", 1, afterQuery)
	start(t, firstBuild, db, to).wantFresh(1, unchangedReads...)
}

func TestFinishedWritesAreNotTakenOver(t *testing.T) {
	t.Parallel()
	reader, writer, _ := pair(t)
	writer.call("Save", 1)
	reader.warm(1, "Plain", "Tagged")
	time.Sleep(time.Second) // a record may leave with the next heartbeat
	writer.kill()
	time.Sleep(deadWriterBound)
	reader.wantHits(1, "Plain", "Tagged")
}

func TestCloseWaitsForWritesInFlight(t *testing.T) {
	t.Parallel()
	reader, writer, _ := pair(t)
	reader.warm(1, "Plain")
	write := writer.db.stopNext(t, "write", afterQuery)
	writer.begin("Save", 1)
	write.await()

	closing := writer.rpc.Go("Service.Close", true, new(bool), nil)
	select {
	case <-closing.Done:
		t.Fatalf("Close returned %v during a write", closing.Error)
	case <-time.After(300 * time.Millisecond):
	}
	write.release()
	check(t, await(t, closing.Done).Error)
	writer.kill()
	reader.wantFresh(1, "Plain")
}

func TestWriteThatOutlastsCloseIsTakenOver(t *testing.T) {
	t.Parallel()
	server, db := redistest.Start(t), newDatabase(t, 1)
	reader, writer := start(t, firstBuild, db, toServer(server.Addr)), start(t, firstBuild, db, toServer(server.Addr))
	reader.warm(1, "Plain")
	write := db.stopNext(t, "write", afterQuery)
	writer.begin("Save", 1)
	write.await()
	if err := writer.rpc.Call("Service.Close", true, new(bool)); err == nil {
		t.Error("Close did not report the write that it left")
	}
	writer.kill()
	reader.wantFreshWithin(deadWriterBound, time.Now(), 1, "Plain")
}

func TestShortLivedProcesses(t *testing.T) {
	t.Parallel()
	db, to := newDatabase(t, 1), toServer(redistest.Start(t).Addr).patient()
	job := func(work func(*process)) {
		p := start(t, firstBuild, db, to)
		work(p)
		p.exit()
	}
	for range 2 {
		job(func(p *process) { p.wantFresh(1, unchangedReads...) })
		job(func(p *process) { p.wantHits(1, unchangedReads...) })
		job(func(p *process) { p.call("Save", 1) })
	}
}

// A serverless process is frozen between its requests, so its heartbeat is always overdue.
func TestThawedProcessHitsAtOnce(t *testing.T) {
	t.Parallel()
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	reader := start(t, firstBuild, newDatabase(t, 1), toServer(proxy.Addr).patient())
	reader.warm(1, "Plain")
	reader.pause()
	time.Sleep(deadWriterBound)
	proxy.SetDelay(200 * time.Millisecond) // the read comes before the heartbeat's reply
	first := reader.begin("Plain", 1)
	reader.resume()
	if got := await(t, first); got.err != nil || got.Loaded {
		t.Errorf("got %+v, want a hit", got)
	}
}

func TestProcessThatIsShortOfCPUSeesNoOutage(t *testing.T) {
	server, db := redistest.Start(t), newDatabase(t, 1)
	reader := start(t, firstBuild, db, toServer(server.Addr).patient())
	// A lock is a lease, which a process loses if it is starved on a machine that is busy as well.
	starved := start(t, firstBuild, db, append(toServer(server.Addr), "-lockttl", "1m"))
	starved.warm(1, "Plain")
	check(t, starved.rpc.Call("Service.Starve", 40, new(bool)))
	for range 2 {
		reader.warm(1, "Plain", "Tagged")
		locked := starved.begin("Locked", 1)
		if starved.call("Save", 1).Backlog {
			t.Error("a write returned before its eviction")
		}
		reader.wantFresh(1, "Plain", "Tagged")
		check(t, await(t, locked).err)
	}
	if log := starved.log(); strings.Contains(log, "unavailable") {
		t.Error("the breaker opened on a healthy Redis")
	}
}
