package admin

import (
	"context"
	"errors"

	"github.com/cachegen/cachegen/runtime/internal/keys"
	"github.com/cachegen/cachegen/runtime/internal/pipeline"
)

// errEnough is for a visitor to end a scan.
var errEnough = errors.New("enough keys have been seen")

// scan visits the selected keys of every server, a page at a time.
func (n *Namespace) scan(ctx context.Context, selection keys.Selection, visit func(page []string) error) error {
	servers, err := n.store.Pipeline.ServerKeys(ctx)
	for i := 0; i < len(servers) && err == nil; i++ {
		err = n.store.Scan(ctx, servers[i], len(servers), selection, visit)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// DefaultSample is how many keys a sample looks at, unless the operator says otherwise.
const DefaultSample = 100_000

var sizeScript = pipeline.NewScript(`return redis.call("dbsize")`)

// sample returns about limit keys, of any namespace, and for each the number of keys that it stands for.
// That is 1 on a server that was scanned to its end. SCAN goes by the keys' hashes, so its first
// pages are as good as random.
func (n *Namespace) sample(ctx context.Context, limit int) (map[string]float64, error) {
	servers, err := n.store.Pipeline.ServerKeys(ctx)
	if err != nil {
		return nil, err
	}
	weights := make(map[string]float64)
	all := keys.Selection{Glob: "*", Has: func(string) bool { return true }}
	for _, server := range servers {
		size := sizeScript.Call([]string{server})
		if len(servers) == 1 {
			size = pipeline.Command(server, "dbsize") // for the reason given in Scan
		}
		if err := n.run(ctx, size); err != nil {
			return nil, err
		}

		var seen []string
		share := limit / len(servers)
		err := n.store.Scan(ctx, server, len(servers), all, func(page []string) error {
			seen = append(seen, page...)
			if len(seen) > share && int64(len(seen)) < size.Int() {
				return errEnough
			}
			return nil
		})
		weight := 1.0
		if errors.Is(err, errEnough) {
			weight = float64(size.Int()) / float64(len(seen))
		} else if err != nil {
			return nil, err
		}
		for _, key := range seen {
			weights[key] = weight
		}
	}
	return weights, nil
}

// askEach sends a command for each key.
func (n *Namespace) askEach(ctx context.Context, command string, keys []string) ([]*pipeline.Call, error) {
	calls := make([]*pipeline.Call, len(keys))
	for i, key := range keys {
		calls[i] = pipeline.Command(key, command, key)
	}
	return calls, n.run(ctx, calls...)
}

// run returns the first error. A key of the wrong type is none, since to a cache that is a miss.
func (n *Namespace) run(ctx context.Context, calls ...*pipeline.Call) error {
	n.store.Pipeline.Run(ctx, calls...)
	for _, call := range calls {
		if err := call.Err(); err != nil && !pipeline.IsReply(err, "WRONGTYPE") {
			return err
		}
	}
	return nil
}
