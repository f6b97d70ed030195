package store

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var (
	beatScript   = script("fleet", "beat")
	serverScript = script("fleet", "server")
	keepScript   = script("fleet", "keep")
)

// Beat is what a process says in a heartbeat.
type Beat struct {
	// Lease is how long the process, its build and the records that it takes count as alive.
	Lease time.Duration
	// Manifest describes Build. It is sent only when Redis lacks it.
	Build, Manifest string
	// Version is that of the last State that the process has seen.
	Version string
	// Take is the most records to take over. A process that is Starting also gets those not yet due.
	Take     int
	Starting bool
	Add      []Record
	Remove   []string

	// Servers has what the process knows of each server, by its key.
	Servers      map[string]ServerMemory
	SinceEvicted time.Duration

	// Keeps are the families of which the process wants to keep local copies for KeepFor.
	Keeps   []keys.Family
	KeepFor time.Duration
	// Report, if set, is the process's counters, for operators.
	Report []byte
}

// ServerMemory is the identity that a process last saw, and the mark that it has just swept.
type ServerMemory struct{ ID, Swept string }

// Pulse is what a process learns from a heartbeat.
type Pulse struct {
	// Servers has those that answered, by their keys.
	Servers map[string]ServerState

	// Err is set if the server with the fleet's keys did not answer. The rest is then empty.
	Err error
	// Home changes when the fleet's keys move to another primary of a cluster.
	Home string
	// State is nil if its Version is the one that the process knows.
	State      *State
	LiveBuilds []string
	Register   string
	// Taken are the records that are now this process's to carry out. Pending are all of them.
	Taken, Pending []string
	Keeper         *KeeperLease
}

// ServerState is what a server says of itself and its data.
type ServerState struct {
	// ID is empty if the server does not say who it is.
	ID string
	// Mark changes whenever the data is found to have missed evictions. It is Dirty until swept.
	Mark         string
	Dirty, Timed bool
}

// State is what the processes of a namespace share.
type State struct {
	Version   string
	Manifests map[string]string // by build
	Modes     []ModeSetting
	Kept      []keys.Family
}

// KeeperLease is a new lease on local copies.
type KeeperLease struct {
	// Notices is the number of the last notice that was sent before it.
	Notices uint64
	// Unbroken is set if the previous lease had not ended.
	Unbroken bool
}

// Beat takes one round trip to each server.
func (r *Redis) Beat(b Beat) Pulse {
	var servers []string
	var checks []*pipeline.Call
	for _, server := range r.Pipeline.Servers() {
		key := server.Key()
		known := b.Servers[key]
		check := serverScript.Call([]string{r.Space.Side(key, "identity")},
			wallClock(), rand.Text(), known.ID, b.SinceEvicted.Milliseconds(), known.Swept)
		servers, checks = append(servers, key), append(checks, check)
	}
	if servers == nil {
		return Pulse{Err: ErrDown}
	}

	journal := r.journalCalls(b.Add, b.Remove)
	beat := beatScript.Call(r.fleetKeys("state", "builds", "processes", "journal", "keepers"),
		wallClock(), rand.Text(), r.Process, b.Build, b.Manifest, b.Version,
		pipeline.Millis(b.Lease), b.Take, b.Starting)
	calls := slices.Concat(checks, journal, []*pipeline.Call{beat})
	var keep *pipeline.Call
	if b.Keeps != nil {
		args := []any{wallClock(), rand.Text(), r.Process, pipeline.Millis(b.KeepFor)}
		for _, family := range b.Keeps {
			args = append(args, string(family))
		}
		// A repeat would find the lease that the first had made, and hide a gap before it.
		keep = keepScript.Call(r.fleetKeys("keepers", "state"), args...).AtMostOnce()
		calls = append(calls, keep)
	}
	if b.Report != nil {
		key := r.Space.Fleet("report:" + r.Process)
		calls = append(calls, pipeline.Command(key, "set", key, b.Report, "px", pipeline.Millis(time.Minute)))
	}
	r.Pipeline.Run(context.Background(), calls...)

	pulse := readPulse(beat, keep)
	pulse.Err = errors.Join(pulse.Err, firstError(journal))
	pulse.Home = r.Pipeline.ServerOf(r.Space.Fleet("state")).Addr()
	pulse.Servers = make(map[string]ServerState)
	for i, check := range checks {
		if reply := check.Texts(); len(reply) == 4 {
			pulse.Servers[servers[i]] = ServerState{
				ID: reply[0], Mark: reply[1], Dirty: reply[2] != "", Timed: reply[3] != "",
			}
		}
	}
	return pulse
}

func readPulse(beat, keep *pipeline.Call) Pulse {
	lists := beat.Lists()
	if len(lists) != 5 || len(lists[2]) != 1 {
		return Pulse{Err: errors.Join(ErrDown, beat.Err())}
	}
	pulse := Pulse{LiveBuilds: lists[1], Register: lists[2][0], Taken: lists[3], Pending: lists[4]}
	if len(lists[0]) > 0 {
		pulse.State = ParseState(lists[0])
	}
	if keep != nil && len(keep.Texts()) == 2 {
		notices, _ := strconv.ParseUint(keep.Texts()[0], 10, 64)
		pulse.Keeper = &KeeperLease{Notices: notices, Unbroken: keep.Texts()[1] != ""}
	}
	return pulse
}

// ParseState reads the fields and values of the shared state's hash.
func ParseState(fields []string) *State {
	state := &State{Manifests: make(map[string]string)}
	for pair := range slices.Chunk(fields, 2) {
		kind, name, _ := strings.Cut(pair[0], ":")
		switch value := pair[1]; kind {
		case "version":
			state.Version = value
		case "build":
			state.Manifests[name] = value
		case "kept":
			state.Kept = append(state.Kept, keys.Family(name))
		case "mode":
			digits, mode, _ := strings.Cut(value, " ")
			stamp, _ := strconv.ParseInt(digits, 10, 64)
			state.Modes = append(state.Modes, ModeSetting{Method: name, Mode: mode, Stamp: stamp})
		}
	}
	return state
}

// Vouch lets a server be read for a while after the heartbeat that was sent at the given time. A
// zero time stops that.
func (r *Redis) Vouch(server string, sent time.Duration) { r.Pipeline.ServerOf(server).Vouch(sent) }

func (r *Redis) fleetKeys(roles ...string) []string {
	keys := make([]string, len(roles))
	for i, role := range roles {
		keys[i] = r.Space.Fleet(role)
	}
	return keys
}

// wallClock is the first argument of each of the fleet's scripts.
func wallClock() int64 { return time.Now().UnixMilli() }
