package store

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var (
	journalScript  = script("fleet", "journal")
	throttleScript = script("fleet", "throttle")
	modeScript     = script("fleet", "mode")
	retireScript   = script("fleet", "retire")
	publishScript  = script("publish")
)

// Record is a member of the journal. Whichever process finds it there after Due takes it over.
type Record struct {
	Text string
	Due  time.Duration
}

// Journal adds records, or sets them a new time, and removes others.
func (r *Redis) Journal(add []Record, remove []string) error {
	calls := r.journalCalls(add, remove)
	r.Pipeline.Try(context.Background(), calls...)
	return firstError(calls)
}

func (r *Redis) journalCalls(add []Record, remove []string) (calls []*pipeline.Call) {
	const recordsPerCall = 16
	journal := r.Space.Fleet("journal")
	for records := range slices.Chunk(add, recordsPerCall) {
		args := []any{wallClock()}
		for _, record := range records {
			args = append(args, record.Due.Milliseconds(), record.Text)
		}
		calls = append(calls, journalScript.Call([]string{journal}, args...))
	}
	for records := range slices.Chunk(remove, recordsPerCall) {
		calls = append(calls, pipeline.Command(journal, pipeline.AppendAll([]any{"zrem", journal}, records)...))
	}
	return calls
}

// Throttle adds the record of a whole eviction to the journal, unless one of that name is still to
// come. The pause between them doubles from shortest to longest while requests keep coming.
func (r *Redis) Throttle(name, record string, shortest, longest time.Duration) (due bool, err error) {
	call := throttleScript.Call(r.fleetKeys("journal", "sweeps"),
		wallClock(), name, record, pipeline.Millis(shortest), pipeline.Millis(longest))
	r.Pipeline.Run(context.Background(), call)
	return call.OK(), call.Err()
}

// ModeSetting is an operator's choice of a mode.
type ModeSetting struct {
	// Method is empty for the whole namespace.
	Method, Mode string
	// Stamp orders the settings. It is zero in one that is being made now.
	Stamp int64
}

// SetMode makes a setting, or restores one that Redis has lost.
func (r *Redis) SetMode(ctx context.Context, mode ModeSetting) error {
	call := modeScript.Call(r.fleetKeys("state"), wallClock(), rand.Text(), mode.Method, mode.Mode, mode.Stamp)
	r.Pipeline.Run(ctx, call)
	return call.Err()
}

// Retire replaces a build's manifest by a remainder, or by nothing, unless the build has been alive
// within goneFor.
func (r *Redis) Retire(build, remainder string, goneFor time.Duration) (retired bool) {
	call := retireScript.Call(r.fleetKeys("state", "builds"),
		wallClock(), rand.Text(), build, goneFor.Milliseconds(), remainder)
	r.Pipeline.Run(context.Background(), call)
	return call.OK()
}

// Leave ends this process's leases, so that no writer waits for it. Its build's lease runs on,
// since other processes may share it.
func (r *Redis) Leave(build string) {
	keys := r.fleetKeys("keepers", "processes", "report:"+r.Process)
	r.Pipeline.Run(context.Background(),
		pipeline.Command(keys[0], "hdel", keys[0], "process:"+r.Process),
		pipeline.Command(keys[1], "zrem", keys[1], r.Process+" "+build),
		pipeline.Del(keys[2]))
}

// Publish sends a message, and does not wait.
func (r *Redis) Publish(channel, message string) {
	r.Pipeline.Send(publishScript.Call(r.fleetKeys("state"), channel, message))
}
