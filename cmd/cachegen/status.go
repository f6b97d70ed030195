package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cachegen/cachegen/runtime/admin"
)

var statusCommand = command{
	name: "status",
	args: "[-redis url] -namespace name [-key key] [-json]",
	summary: "Shows a namespace's processes and methods, or whether one entry is valid. It only reads Redis, and\n" +
		"never prints arguments or values.",
	setup: func(flags *flag.FlagSet) func([]string, io.Writer, io.Writer) error {
		s := &status{target: newTarget(flags)}
		flags.StringVar(&s.key, "key", "", "judge the entry at this Redis `key`")
		flags.BoolVar(&s.json, "json", false, "print JSON, which also has the reasons for misses and bypasses")
		flags.IntVar(&s.sample, "sample", admin.DefaultSample, "estimate sizes past this `number` of keys in Redis")
		return s.run
	},
}

type status struct {
	*target
	key    string
	json   bool
	sample int
}

func (s *status) run(args []string, stdout, _ io.Writer) error {
	switch err := s.check(); {
	case err != nil:
		return err
	case len(args) > 0:
		return usageError("status takes no arguments; an entry's key goes after -key")
	case s.sample < 1:
		return usageError("-sample must be at least 1")
	}
	return s.open(func(ctx context.Context, namespace *admin.Namespace) error {
		if s.key != "" {
			entry, err := namespace.Entry(ctx, s.key)
			if err != nil {
				return err
			}
			return show(stdout, entry, s.json, printEntry)
		}
		status, err := namespace.Status(ctx, s.sample)
		if err != nil {
			return err
		}
		return show(stdout, status, s.json, printStatus)
	})
}

func show[T admin.Status | admin.Entry](out io.Writer, value T, asJSON bool, asText func(io.Writer, T)) error {
	if !asJSON {
		asText(out, value)
		return nil
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printStatus(out io.Writer, s admin.Status) {
	printf(out, "%s: %s", s.Namespace, counted(s.Processes, "live process", "live processes"))
	for _, build := range slices.Sorted(maps.Keys(s.Builds)) {
		printf(out, ", %d of build %s", s.Builds[build], build)
	}
	printf(out, "\n\n")

	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	printf(table, "METHOD\tMODE\tREADS\tHIT RATE\tMEAN LOAD\tSHADOW SAVED\tMISMATCHES\tENTRIES\tBYTES\tNOT CACHING\n")
	for _, m := range s.Methods {
		printf(table, "%s\n", strings.Join(cellsOf(m, s.Sampled), "\t"))
	}
	_ = table.Flush() // a Builder cannot fail
	for line := range strings.Lines(text.String()) {
		printf(out, "%s\n", strings.TrimRight(line, " \n"))
	}

	printf(out, "\nCounters are those of the live processes since they started, and up to 3 s old.\n")
	if s.Sampled {
		printf(out, "~ is an estimate from a sample of the keys; a larger -sample makes it closer.\n")
	}
	for _, warning := range s.Warnings {
		printf(out, "warning: %s\n", warning)
	}
}

func cellsOf(m admin.Method, sampled bool) []string {
	hitRate, meanLoad, saved, about := "-", "-", "-", ""
	if m.Hits+m.Misses > 0 {
		hitRate = fmt.Sprintf("%.1f%%", 100*m.HitRate)
	}
	if m.Loads > 0 {
		meanLoad = roughly(m.LoadTime / time.Duration(m.Loads))
	}
	if m.ShadowHits > 0 {
		saved = roughly(m.ShadowTimeSaved)
	}
	if sampled {
		about = "~"
	}
	return []string{
		m.Name, cmp.Or(m.Mode, "-"), fmt.Sprint(m.Hits + m.Misses + m.Bypasses), hitRate, meanLoad, saved,
		fmt.Sprint(m.ShadowMismatches + m.AuditMismatches), fmt.Sprint(about, m.Entries), about + byteSize(m.Bytes),
		strings.Join(m.NotCaching, "; "),
	}
}

var verdicts = map[admin.State]string{
	admin.Valid:      "no write has evicted it since it was loaded",
	admin.Missing:    "it was never loaded, has expired, or was evicted by its key",
	admin.Loading:    "a caller is loading it now",
	admin.Evicted:    "the next read loads it again",
	admin.Stale:      "it is past its ttl, and is served only as stale= or staleiferror= allow",
	admin.Expired:    "it is past its until=",
	admin.Unreadable: "another build wrote it, or it is garbage; the next read replaces it",
	admin.Encrypted:  "only a process that has the key can tell whether it is valid",
}

func printEntry(out io.Writer, e admin.Entry) {
	printf(out, "%s: %s (%s)\n", e.Method, e.State, verdicts[e.State])
	for _, tag := range e.EvictedTags {
		printf(out, "  evicted tag: %s\n", tag)
	}
	if e.NotFound {
		printf(out, "  it says that there is no such row\n")
	}
	switch {
	case e.State == admin.Missing || e.State == admin.Loading:
	case e.TTL == 0:
		printf(out, "  %s, kept for ever\n", byteSize(int64(e.Bytes)))
	default:
		printf(out, "  %s, kept for another %s\n", byteSize(int64(e.Bytes)), roughly(e.TTL))
	}
}

// roughly keeps three digits of a duration, or its whole seconds.
func roughly(d time.Duration) string {
	unit := time.Nanosecond
	for d.Abs()/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func byteSize(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}
