package sender

import "slices"

// Merger makes one script call out of many parts. Starting a script costs Redis more than the work on a key does, so on one server the
// parts in a batch are sent as one call, after the batch's other calls. On a cluster, each is a call of its own.
type Merger interface {
	Merge(parts []*Call) *Call
	// Verdict says whether the nth part is OK. If the merged call cannot tell, the parts are sent again one by one.
	Verdict(merged *Call, n int) (ok, known bool)
}

// Part is a call for a Merger, which can get data back from it. It adds about size bytes to a request.
func Part(merger Merger, key string, size int, data any) *Call {
	return &Call{merger: merger, key: key, size: size, Data: data}
}

// TripID is a random value that a call shares with the others in its batch. It is zero until the call has been queued.
func (c *Call) TripID() (id [2]uint64) {
	if b := c.batch.Load(); b != nil {
		return b.id
	}
	return id
}

// merged is a merged call and its parts.
type merged struct {
	call  *Call
	parts []*Call
}

// merge returns the calls to send for the given ones, and what is needed to answer their parts.
func merge(calls []*Call, together bool) (send []*Call, merges []merged) {
	for _, call := range calls {
		if call.merger == nil {
			send = append(send, call)
			continue
		}
		at := -1
		if together {
			at = slices.IndexFunc(merges, func(m merged) bool { return m.parts[0].merger == call.merger })
		}
		if at < 0 {
			at, merges = len(merges), append(merges, merged{})
		}
		merges[at].parts = append(merges[at].parts, call)
	}
	for i := range merges {
		m := &merges[i]
		m.call = m.parts[0].merger.Merge(m.parts)
		send = append(send, m.call)
	}
	return send, merges
}

// split answers the parts, and returns those that must be sent alone.
func split(merges []merged) (again []*Call) {
	for _, m := range merges {
		for n, part := range m.parts {
			ok, known := part.merger.Verdict(m.call, n)
			if part.cmd, part.refused = m.call.cmd, !ok; !known && len(m.parts) > 1 {
				again = append(again, part)
			}
		}
	}
	return again
}
