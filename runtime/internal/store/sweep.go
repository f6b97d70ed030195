package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

var scanScript = script("scan")

// scanPage is about how many keys Redis looks at for one page of a scan.
const scanPage = 2000

// Sweep is the deletion of whole families, which takes a scan of the database.
type Sweep struct {
	// Families are what to delete, or none for the whole namespace.
	Families []keys.Family
	// Server, if set, is the key of the only server to sweep.
	Server string
	// Progress, if set, is told after each page how many more keys were removed.
	Progress func(removed int)
}

// Sweep deletes on every server. SCAN finds every key that exists throughout it, and a load that
// locks its key later also starts later, so nothing older than the sweep survives.
func (r *Redis) Sweep(ctx context.Context, sweep Sweep) error {
	var swept []string
	for {
		servers, err := r.Pipeline.ServerKeys(ctx)
		// If the servers changed meanwhile, keys may have moved behind the scan.
		if err != nil || slices.Equal(servers, swept) {
			return err
		}
		for _, selection := range r.Space.Select(sweep.Families...) {
			for _, server := range servers {
				if sweep.Server != "" && r.Pipeline.ServerOf(sweep.Server) != r.Pipeline.ServerOf(server) {
					continue
				}
				err := r.Scan(ctx, server, len(servers), selection, func(page []string) error {
					return r.deletePage(ctx, page, sweep.Progress)
				})
				if err != nil {
					return err
				}
			}
		}
		swept = servers
	}
}

// Scan visits the selected keys of one of a number of servers, a page at a time.
func (r *Redis) Scan(
	ctx context.Context, server string, servers int, selection keys.Selection, visit func([]string) error,
) error {
	for cursor := "0"; ; {
		// Only a script can be routed to a chosen server. But a service that shows many shards as one
		// runs a script on one of them, and a plain SCAN on all.
		scan := pipeline.Command(server, "scan", cursor, "match", selection.Glob, "count", scanPage)
		if servers > 1 {
			scan = scanScript.Call([]string{server}, cursor, selection.Glob, scanPage)
		}
		r.Pipeline.Run(ctx, scan)
		reply, err := scan.Reply().Slice()
		if err != nil {
			return err
		}
		if len(reply) != 2 {
			return fmt.Errorf("SCAN returned %d values", len(reply))
		}
		page, err := redis.NewCmdResult(reply[1], nil).StringSlice()
		if err != nil {
			return err
		}
		cursor = fmt.Sprint(reply[0])
		err = visit(slices.DeleteFunc(page, func(key string) bool { return !selection.Has(key) }))
		if err != nil || cursor == "0" {
			return err
		}
	}
}

func (r *Redis) deletePage(ctx context.Context, page []string, progress func(int)) error {
	perCommand := r.Pipeline.KeysPerCommand()
	var calls []*pipeline.Call
	for chunk := range slices.Chunk(page, perCommand) {
		calls = append(calls, pipeline.Del(chunk...))
	}
	r.Pipeline.Run(ctx, calls...)
	if progress != nil {
		removed := 0
		for _, call := range calls {
			removed += int(call.Int())
		}
		progress(removed)
	}
	if r.Pipeline.KeysPerCommand() < perCommand {
		return r.deletePage(ctx, page, progress) // the server has turned out to have cluster slots
	}
	return firstError(calls)
}
