package evictor

import (
	"context"
	_ "embed" // the script
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/local"
	"github.com/cachegen/cachegen/runtime/internal/sender"
)

var (
	//go:embed scan.lua
	scanLua    string
	scanScript = sender.NewScript(scanLua)
)

// Sweep deletes the selections one after another, on every server, and then drops every process's local copies. SCAN finds every key
// that exists throughout it, and a load that locks its key later also starts later, so nothing older than the sweep survives.
func (e *Evictor) Sweep(ctx context.Context, selections ...keys.Selection) error {
	defer e.Swept()
	var swept []string
	for {
		servers, err := e.Sender.KeyOnEachServer(ctx)
		if err != nil {
			return err
		}
		// If the servers changed meanwhile, keys may have moved behind the scan.
		if slices.Equal(servers, swept) {
			break
		}
		for _, selection := range selections {
			for _, server := range servers {
				if err := e.sweepServer(ctx, server, selection); err != nil {
					return err
				}
			}
		}
		swept = servers
	}
	e.Sender.Run(ctx, sender.Publish(swept[0], e.Space.EvictChannel(), local.FlushNotice))
	return nil
}

func (e *Evictor) sweepServer(ctx context.Context, server string, selection keys.Selection) error {
	for cursor := "0"; ; {
		scan := scanScript.Call([]string{server}, cursor, selection.Glob)
		if e.Sender.Run(ctx, scan); scan.Err() != nil {
			return scan.Err()
		}
		page := scan.Texts()
		cursor, page = page[len(page)-1], page[:len(page)-1]
		page = slices.DeleteFunc(page, func(key string) bool { return !selection.Has(key) })
		if err := e.deleteKeys(ctx, page); err != nil || cursor == "0" {
			return err
		}
	}
}

func (e *Evictor) deleteKeys(ctx context.Context, keys []string) error {
	perCall := 1
	if e.Sender.Ordered() {
		perCall = sender.ChunkSize
	}
	var calls []*sender.Call
	for chunk := range slices.Chunk(keys, perCall) {
		calls = append(calls, sender.Del(chunk...))
	}
	e.Sender.Run(ctx, calls...)
	for _, call := range calls {
		if call.Err() != nil {
			return call.Err()
		}
	}
	return nil
}
