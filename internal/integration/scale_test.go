package integration

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/cachegen/cachegen/internal/redistest"
)

// BenchmarkFleet measures what idle caches cost Redis, and how long a write takes beside them. The caches share this
// process, so the latencies include all their work. Run it with make fleet.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{2, 20, 200} {
		for _, keep := range []bool{false, true} {
			b.Run(fmt.Sprintf("caches=%d/local=%t", size, keep), func(b *testing.B) {
				server := redistest.Start(b)
				f := fleetAt(b, server.Addr, size, newDatabase(1))
				for _, n := range f.nodes {
					get.want(b, n, 1, 1)
					if keep {
						eventually(b, "a local hit", func() bool {
							must(n.Local(ctx, 1))
							return n.stats("Local").LocalHits > 0
						})
					}
				}
				idle := measureIdle(server)

				var latencies []time.Duration
				for b.Loop() {
					began := time.Now()
					save(b, f.nodes[0], 1)
					latencies = append(latencies, time.Since(began))
				}
				slices.Sort(latencies)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(latencies[len(latencies)/2].Seconds()*1000, "write-p50-ms")
				b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1000, "write-p99-ms")
				for unit, value := range idle {
					b.ReportMetric(value, unit)
				}
			})
		}
	}
}

// measureIdle returns the server's load by unit. Its commands include those inside scripts.
func measureIdle(server *redistest.Server) map[string]float64 {
	sample := func() map[string]float64 {
		field := func(name string) float64 { return must(strconv.ParseFloat(server.Info(name), 64)) }
		return map[string]float64{
			"idle-redis-cpu-%": 100 * (field("used_cpu_sys") + field("used_cpu_user")),
			"idle-commands/s":  field("total_commands_processed"),
			"idle-kB-in/s":     field("total_net_input_bytes") / 1000,
		}
	}
	began, before := time.Now(), sample()
	time.Sleep(3 * time.Second)
	elapsed, load := time.Since(began), sample()
	for unit := range load {
		load[unit] = (load[unit] - before[unit]) / elapsed.Seconds()
	}
	return load
}
