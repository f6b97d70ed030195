package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var (
	evictEpochScript = script("epoch_evict")
	notifyScript     = script("fleet", "notify")
)

// Target is the key of an entry, a version or a Bloom filter, to be deleted.
type Target struct {
	Key string
	// Member, if set, is added to the filter at Key instead.
	Member uint64 `json:",omitempty"`
}

// AddToFilter makes the call for a target's Member. Package bloom sets it, so that only services
// with filters link it. Any other process that takes over such a target deletes the filter.
var AddToFilter func(filter, next string, member uint64) *pipeline.Call

// Eviction is all that a write sends once it has ended, in this order.
type Eviction struct {
	Targets []Target
	Notice  *Notice
	// Add and Remove are records of the journal.
	Add    []Record
	Remove []string
}

// Notice tells the processes that keep local copies what was evicted.
type Notice struct {
	// Families are those of the evicted keys, or none for all.
	Families []keys.Family
	// Head and Tail are the message, before and after its number of 16 digits.
	Head, Tail string
}

// Evicted is the outcome of an [Eviction].
type Evicted struct {
	// Failed are the keys that may still be in Redis, and Err is why.
	Failed []string
	Err    error
	// Notified is set if the notice was sent. Register then identifies the register of keepers, and
	// Keepers has what is left of the lease of each process that keeps one of the families.
	Notified bool
	Register string
	Keepers  map[string]time.Duration
	// Journalled is set if the records were added.
	Journalled bool
}

// Evict tries to delete the targets even if their servers count as unavailable.
func (r *Redis) Evict(e Eviction) Evicted {
	keys := make([]string, len(e.Targets))
	for i, target := range e.Targets {
		keys[i] = target.Key
	}
	groups := r.byEpoch(keys)
	records := make([]*pipeline.Call, len(groups))
	for i, group := range groups {
		records[i] = evictEpochScript.CallInOrder(group.keys, group.args(newToken())...)
	}
	deletes := r.deleteCalls(e.Targets)

	var notify *pipeline.Call
	var last []*pipeline.Call
	if e.Notice != nil {
		notify = r.notifyCall(e.Notice)
		last = append(last, notify)
	}
	journal := r.journalCalls(e.Add, e.Remove)
	last = append(last, journal...)
	if r.Pipeline.Ordered() {
		r.Pipeline.Insist(slices.Concat(records, deletes, last)...)
	} else {
		r.inOrder(r.Pipeline.Insist, records, deletes)
		r.Pipeline.Run(context.Background(), last...) // a lost shard must not slow the writes of the others
	}

	var evicted Evicted
	for i, call := range deletes {
		evicted.fail(call.Err(), keys[i])
	}
	for i, group := range groups {
		evicted.fail(r.finishTags(records[i].Err(), group), slices.Concat(group.keys[:1], group.tags)...)
	}
	evicted.Journalled = firstError(journal) == nil
	if notify != nil && notify.OK() {
		evicted.readKeepers(notify.Texts())
	}
	return evicted
}

func (r *Redis) deleteCalls(targets []Target) []*pipeline.Call {
	calls := make([]*pipeline.Call, len(targets))
	for i, t := range targets {
		switch {
		case t.Member != 0 && AddToFilter != nil:
			calls[i] = AddToFilter(t.Key, r.Space.NextFilter(t.Key), t.Member)
		case r.Space.IsFilter(t.Key):
			calls[i] = pipeline.Del(t.Key, r.Space.NextFilter(t.Key))
		default:
			calls[i] = pipeline.Del(t.Key)
		}
	}
	return calls
}

// finishTags falls back on plain deletions if Redis refused the script that records the tags, as
// it does while their slot is being moved. The loads that are running then lose their record.
func (r *Redis) finishTags(recordErr error, group tagGroup) error {
	if !pipeline.IsReply(recordErr, "") {
		return recordErr
	}
	epoch := []*pipeline.Call{pipeline.Del(group.keys[0])}
	var tags []*pipeline.Call
	for _, tag := range group.tags {
		tags = append(tags, pipeline.Del(tag))
	}
	r.inOrder(r.Pipeline.Insist, epoch, tags)
	return cmp.Or(firstError(epoch), firstError(tags))
}

func (r *Redis) notifyCall(n *Notice) *pipeline.Call {
	args := []any{wallClock(), r.Space.NoticeChannel(), n.Head, n.Tail}
	for _, family := range n.Families {
		args = append(args, string(family))
	}
	return notifyScript.Call([]string{r.Space.Fleet("keepers")}, args...)
}

func (e *Evicted) fail(err error, keys ...string) {
	if err != nil {
		e.Failed, e.Err = append(e.Failed, keys...), err
	}
}

func (e *Evicted) readKeepers(reply []string) {
	e.Notified, e.Register = true, reply[0]
	for pair := range slices.Chunk(reply[1:], 2) {
		if e.Keepers == nil {
			e.Keepers = make(map[string]time.Duration)
		}
		left, _ := strconv.Atoi(pair[1])
		e.Keepers[pair[0]] = time.Duration(left) * time.Millisecond
	}
}

func firstError(calls []*pipeline.Call) error {
	for _, call := range calls {
		if err := call.Err(); err != nil {
			return err
		}
	}
	return nil
}
