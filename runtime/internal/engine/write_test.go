package engine

import (
	"context"
	"database/sql"
	"testing"

	"github.com/cachegen/cachegen/runtime/internal/guard"
)

func TestWriteSeesATransactionInItsContext(t *testing.T) {
	type txKey struct{}
	inTx := context.WithValue(context.Background(), txKey{}, new(sql.Tx))
	for name, ctx := range map[string]context.Context{
		"directly":               inTx,
		"behind WithoutCancel":   context.WithoutCancel(inTx),
		"inside another wrapper": guard.NewWatch(inTx),
	} {
		watched, found := watchForTx(ctx)
		watched.Value(txKey{})
		if !found() {
			t.Errorf("a transaction that is found %s went unnoticed", name)
		}
	}
}

func TestWriteLeavesOtherContextsAsTheyAre(t *testing.T) {
	type frameworks struct{ context.Context }
	for _, ctx := range []context.Context{context.Background(), context.TODO(), &frameworks{t.Context()}} {
		if watched, _ := watchForTx(ctx); watched != ctx {
			t.Errorf("the origin gets a %T in place of a %T", watched, ctx)
		}
	}
}
