package tracker

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

var seeds = flag.Uint64("seeds", 3, "how many random runs of writes the audit gets")

func TestAuditPassesRightDirectives(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			_, store := openStore(t)
			w := newWorkload(t, store, store)
			w.random = rand.New(rand.NewPCG(seed, 1))
			for _, name := range []string{"CreateUser", "CreateProject", "CreateProject", "CreateIssue", "AddComment"} {
				w.write(name)
			}
			names := slices.Sorted(maps.Keys(w.writes(w.ctx, store)))
			for range 20 {
				w.write(pick(w, names))
			}
		})
	}
}
