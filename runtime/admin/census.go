package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
	"github.com/cachegen/cachegen/runtime/internal/store"
)

// censusScript gets the shared state, and the processes whose leases have not ended.
var censusScript = store.FleetScript(
	`return { redis.call("hgetall", KEYS[1]), redis.call("zrangebyscore", KEYS[2], now, "+inf") }`)

// census is what the heartbeats of a namespace have left in Redis.
type census struct {
	// state has no Version if there has never been a heartbeat.
	state     *store.State
	builds    map[string]fleet.Manifest
	processes []process
}

// process is one whose lease has not ended. Its report is empty if Redis has just lost it.
type process struct {
	build  string
	report engine.Report
}

// takeCensus reads, and writes nothing.
func (n *Namespace) takeCensus(ctx context.Context) (census, error) {
	call := censusScript.Call([]string{n.space.Fleet("state"), n.space.Fleet("processes")}, time.Now().UnixMilli())
	n.store.Pipeline.Run(ctx, call)
	lists := call.Lists()
	if len(lists) != 2 {
		return census{}, cmp.Or(call.Err(), store.ErrDown)
	}

	c := census{state: store.ParseState(lists[0])}
	c.builds = fleet.ParseManifests(c.state.Manifests)
	var reports []*pipeline.Call
	for _, member := range slices.Sorted(slices.Values(lists[1])) {
		name, build, _ := strings.Cut(member, " ")
		key := n.space.Fleet("report:" + name)
		c.processes = append(c.processes, process{build: build})
		reports = append(reports, pipeline.Command(key, "get", key))
	}
	err := n.run(ctx, reports...)
	for i, report := range reports {
		_ = json.Unmarshal([]byte(report.Text()), &c.processes[i].report) // what can be read of it is enough
	}
	return c, err
}

// read is all that is declared of a get or batch method. Packages of one name, and different builds,
// may each declare it.
type read struct {
	fingerprints     []uint64
	grouped          bool
	tags, resultTags []string
	getter           string
}

// reads returns the reads by their names. Of those that no live process has, only the names are known.
func (c census) reads() map[string]read {
	reads := make(map[string]read)
	for _, method := range fleet.ReadsOf(c.builds) {
		reads[string(method.Family())] = read{}
	}
	for _, p := range c.processes {
		for _, declared := range p.report.Reads {
			reads[declared.Name] = reads[declared.Name].with(declared)
		}
	}
	return reads
}

func (r read) with(declared engine.Declaration) read {
	r.grouped, r.getter = r.grouped || declared.Grouped, declared.Getter
	r.fingerprints = union(r.fingerprints, declared.Fingerprint)
	r.tags = union(r.tags, declared.Tags...)
	for _, tag := range declared.ResultTags {
		r.resultTags = union(r.resultTags, tag.Name)
	}
	return r
}

func union[T cmp.Ordered](sorted []T, more ...T) []T {
	both := slices.Concat(sorted, more)
	slices.Sort(both)
	return slices.Compact(both)
}
