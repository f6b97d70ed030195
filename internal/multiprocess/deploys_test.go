package multiprocess

import (
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// deploys are the two directions between the builds.
var deploys = map[string][2]build{"forward": {firstBuild, secondBuild}, "back": {secondBuild, firstBuild}}

// readTwice gives each read the chance to be cached.
func (p *process) readTwice(id int64, reads ...string) {
	p.t.Helper()
	for range 2 {
		p.wantFresh(id, reads...)
	}
}

func TestBuildsSideBySide(t *testing.T) {
	t.Parallel()
	for name, builds := range deploys {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, to := newDatabase(t, 1, 100), toServer(redistest.Start(t).Addr).patient()
			old := start(t, builds[0], db, to)
			old.warm(100, unchangedReads...)
			old.readTwice(1, allReads...)
			next := start(t, builds[1], db, to)
			time.Sleep(deployBound + *slack)
			old.wantHits(100, unchangedReads...)
			next.wantHits(100, unchangedReads...)

			for i, writer := range []*process{old, next} {
				for _, id := range []int64{1, int64(2 + i)} { // an update, and an insert
					old.readTwice(id, allReads...)
					next.readTwice(id, allReads...)
					writer.call("Save", id)
					old.wantFresh(id, allReads...)
					next.wantFresh(id, allReads...)
				}
			}

			old.call("Save", 1)
			old.call("Save", 4)
			old.kill()
			for id := int64(1); id <= 4; id++ {
				next.warm(id, "GainsBloom", "GainsLocal", "Retagged")
				next.wantFresh(id, allReads...)
			}
		})
	}
}

func TestBuildsOneAfterTheOther(t *testing.T) {
	t.Parallel()
	db, to := newDatabase(t, 1), toServer(redistest.Start(t).Addr).patient()
	deployed := start(t, secondBuild, db, to)
	deployed.awaitFilter("GainsBloom")
	deployed.warm(1, allReads...)
	deployed.exit()

	// This build knows nothing of the entries and the filter that the other has left.
	rolledBack := start(t, firstBuild, db, to)
	rolledBack.call("Save", 1)
	rolledBack.call("Save", 2)
	rolledBack.exit()

	again := start(t, secondBuild, db, to)
	for _, id := range []int64{1, 2} {
		again.wantFresh(id, allReads...)
		again.warm(id, allReads...)
		again.wantFresh(id, allReads...)
	}
}

// The job comes and goes between two heartbeats of the service.
func TestShortLivedJobOfAnotherBuild(t *testing.T) {
	t.Parallel()
	db, to := newDatabase(t, 1), toServer(redistest.Start(t).Addr).patient()
	must(firstBuild())
	service := start(t, secondBuild, db, to)
	service.awaitFilter("GainsBloom")
	service.warm(1, allReads...)

	job := start(t, firstBuild, db, to)
	started := time.Now()
	job.call("Save", 1)
	job.call("Save", 2)
	job.exit()
	for _, id := range []int64{1, 2} {
		service.wantFreshWithin(deployBound, started, id, allReads...)
		service.warm(id, allReads...)
		service.wantFresh(id, allReads...)
	}
}
