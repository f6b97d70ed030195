package audit

import (
	"reflect"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/entry"
)

// sameAnswer ignores how a missing row is said, and the bytes in which equal maps differ.
func sameAnswer(a, b *Entry) bool {
	switch {
	case a == nil || b == nil:
		return false
	case a.Failed || b.Failed:
		return a.Failed == b.Failed
	case a.Kind != entry.Value || b.Kind != entry.Value:
		return a.Kind != entry.Value && b.Kind != entry.Value
	}
	return a.Payload == b.Payload || a.Results != nil && reflect.DeepEqual(a.Results, b.Results)
}

// A finding is reported only if the origin gives the same answer this often. The order of a small
// Go map repeats seven times in eight, so a few repeats would not do.
const (
	confirmations   = 128
	maxConfirmation = 2 * time.Second
)

// isSteady drops a call whose answer varies without any write.
func (a *Auditor) isSteady(c *call, answer *Entry) bool {
	began := time.Now()
	for i := 0; i < confirmations && time.Since(began) < maxConfirmation; i++ {
		if !sameAnswer(answer, a.load(c)) {
			a.drop(c)
			return false
		}
	}
	return true
}

func (a *Auditor) drop(c *call) {
	c.dropped = true
	a.suite.note(c.read.owner.name, unsteady)
}
