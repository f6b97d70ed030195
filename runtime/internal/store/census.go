package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var censusScript = script("fleet", "census")

// Census is what the heartbeats of a namespace have left in Redis.
type Census struct {
	// State has no Version if there has never been a heartbeat.
	State     *State
	Processes []Process
}

// Process is one whose lease has not ended. Its Report is empty if Redis has just lost it.
type Process struct{ Name, Build, Report string }

// Census reads, and writes nothing.
func (r *Redis) Census(ctx context.Context) (Census, error) {
	call := censusScript.Call(r.fleetKeys("state", "processes"), wallClock())
	r.Pipeline.Run(ctx, call)
	lists := call.Lists()
	if len(lists) != 2 {
		return Census{}, cmp.Or(call.Err(), ErrDown)
	}

	census := Census{State: ParseState(lists[0])}
	var reports []*pipeline.Call
	for _, member := range slices.Sorted(slices.Values(lists[1])) {
		name, build, _ := strings.Cut(member, " ")
		census.Processes = append(census.Processes, Process{Name: name, Build: build})
		key := r.Space.Fleet("report:" + name)
		reports = append(reports, pipeline.Command(key, "get", key))
	}
	r.Pipeline.Run(ctx, reports...)
	for i, report := range reports {
		census.Processes[i].Report = report.Text()
	}
	return census, firstError(reports)
}
