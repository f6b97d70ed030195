package admin

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cachegen/cachegen/runtime/internal/engine"
	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/observe"
)

// Status is a namespace as its operator sees it. It has no arguments, tenants or values.
type Status struct {
	Namespace string `json:"namespace"`
	Processes int    `json:"processes"`
	// Builds has the number of live processes of each build.
	Builds  map[string]int `json:"builds"`
	Methods []Method       `json:"methods"`
	// Sampled is set if the entries and bytes are estimates.
	Sampled  bool     `json:"sampled"`
	Warnings []string `json:"warnings,omitempty"`
}

// Method is a read. Its counters are those of the live processes, since each of them started.
type Method struct {
	Name string `json:"name"`
	// Mode is empty if none has been set and no process says what its default is.
	Mode string `json:"mode"`
	// NotCaching says why some or all of its calls are not cached.
	NotCaching []string `json:"not_caching,omitempty"`

	// Hits include local ones, and in shadow mode the reads that would have been hits.
	Hits     uint64 `json:"hits"`
	Misses   uint64 `json:"misses"`
	Bypasses uint64 `json:"bypasses"`
	// HitRate is the hits' share of hits and misses.
	HitRate float64 `json:"hit_rate"`
	// Reasons counts the misses and the bypasses.
	Reasons map[string]uint64 `json:"reasons,omitempty"`

	Loads uint64 `json:"loads"`
	// LoadTime is that of all the loads together.
	LoadTime time.Duration `json:"load_time_ns"`

	ShadowHits       uint64        `json:"shadow_hits"`
	ShadowTimeSaved  time.Duration `json:"shadow_time_saved_ns"`
	ShadowMismatches uint64        `json:"shadow_mismatches"`
	AuditMismatches  uint64        `json:"audit_mismatches"`

	// Entries are those in Redis, valid or not. Bytes are their keys and values.
	Entries int64 `json:"entries"`
	Bytes   int64 `json:"bytes"`
}

// Status looks at no more than about sample keys.
func (n *Namespace) Status(ctx context.Context, sample int) (Status, error) {
	status := Status{Namespace: n.name, Processes: n.Processes(), Builds: map[string]int{}, Methods: []Method{}}
	var reports []engine.Report
	for _, process := range n.census.processes {
		status.Builds[process.build]++
		reports = append(reports, process.report)
	}
	status.Warnings = warningsOf(reports)

	sizes, sampled, err := n.measure(ctx, sample)
	if err != nil {
		return Status{}, err
	}
	status.Sampled = sampled
	disputed := make(map[string]bool)
	for method := range fleet.Disputes(n.census.builds) {
		disputed[string(method.Family())] = true
	}

	names := slices.AppendSeq(slices.Collect(maps.Keys(n.reads)), maps.Keys(sizes))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		m := n.methodStatus(name, reports)
		if disputed[cmp.Or(n.reads[name].getter, name)] {
			m.NotCaching = append(m.NotCaching, "builds disagree")
		}
		m.Entries, m.Bytes = int64(math.Round(sizes[name].entries)), int64(math.Round(sizes[name].bytes))
		status.Methods = append(status.Methods, m)
	}
	return status, nil
}

func (n *Namespace) methodStatus(name string, reports []engine.Report) Method {
	m := Method{Name: name, Reasons: map[string]uint64{}}
	var defaults []fleet.Mode
	for _, report := range reports {
		if slices.ContainsFunc(report.Reads, func(read engine.Declaration) bool { return read.Name == name }) {
			defaults = append(defaults, report.Mode)
			m.add(report.Methods[name])
		}
	}
	if defaults == nil {
		defaults = []fleet.Mode{""}
	}
	if m.Mode = n.modeOf(name, defaults); m.Mode == string(fleet.Off) {
		m.NotCaching = append(m.NotCaching, "switched off")
	}
	if m.Hits > 0 {
		m.HitRate = float64(m.Hits) / float64(m.Hits+m.Misses)
	}
	slices.Sort(m.NotCaching)
	m.NotCaching = slices.Compact(m.NotCaching)
	return m
}

func (m *Method) add(s observe.MethodStats) {
	m.Hits += s.Hits + s.LocalHits + s.ShadowHits
	m.Misses += s.Misses
	m.Bypasses += s.Bypasses
	m.Loads += s.Loads
	m.LoadTime += s.LoadTime
	m.ShadowHits += s.ShadowHits
	m.ShadowTimeSaved += s.ShadowTimeSaved
	m.ShadowMismatches += s.ShadowMismatches
	m.AuditMismatches += s.AuditMismatches
	for reason, count := range s.Reasons {
		if count > 0 {
			m.Reasons[observe.Reason(reason).String()] += count
		}
	}

	mostly := func(reason observe.Reason) bool {
		return 2*s.Reasons[reason] > s.Hits+s.LocalHits+s.ShadowHits+s.Misses+s.Bypasses
	}
	for why, holds := range map[string]bool{
		"reads a context value that is not in its key": s.ContextLeaks > 0,
		"changes an argument":                          s.FilledArguments > 0,
		"has keys or results that cannot be stored":    s.Uncacheable > 0,
		"if= is mostly false":                          mostly(observe.Condition),
		"mostly in transactions or Bypass":             mostly(observe.Bypassed),
		"Redis was mostly unavailable":                 mostly(observe.Unavailable),
	} {
		if holds {
			m.NotCaching = append(m.NotCaching, why)
		}
	}
}

func warningsOf(reports []engine.Report) (warnings []string) {
	for _, report := range reports {
		if report.OpenBreakers > 0 {
			warnings = append(warnings, "a process cannot reach a Redis server")
		}
		if report.Backlog > 0 || report.Sweeping {
			warnings = append(warnings, "a process has evictions that have not reached Redis")
		}
		for name, stats := range report.Methods {
			if stats.UntoldTransactions > 0 {
				warnings = append(warnings, name+" has run in a transaction that the cache was not told of")
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

type size struct{ entries, bytes float64 }

// measure returns what each method's entries take in Redis.
func (n *Namespace) measure(ctx context.Context, limit int) (sizes map[string]size, sampled bool, err error) {
	weights, err := n.sample(ctx, limit)
	if err != nil {
		return nil, false, err
	}
	var entries []string
	for key, weight := range weights {
		sampled = sampled || weight != 1
		if _, _, _, ok := parseEntry(n.space, key); ok {
			entries = append(entries, key)
		}
	}
	lengths, err := n.askEach(ctx, "strlen", entries)
	if err != nil {
		return nil, false, err
	}
	sizes = make(map[string]size)
	for i, key := range entries {
		if length := int(lengths[i].Int()); length > 0 {
			name, weight := string(n.space.FamilyOf(key)), weights[key]
			sizes[name] = size{sizes[name].entries + weight, sizes[name].bytes + weight*float64(len(key)+length)}
		}
	}
	return sizes, sampled, nil
}
