package build

import (
	"go/token"
	"go/types"
	"testing"
)

func TestOnlyTheStandardLibrarysTypesAreLocks(t *testing.T) {
	for path, want := range map[string]bool{"sync": true, "sync/atomic": true, "syncer/jobs": false} {
		name := types.NewTypeName(token.NoPos, types.NewPackage(path, "p"), "T", nil)
		field := types.NewField(token.NoPos, nil, "f", types.NewNamed(name, types.NewStruct(nil, nil), nil), false)
		if got := isLock(field); got != want {
			t.Errorf("a type of %s is a lock: %v, want %v", path, got, want)
		}
	}
}
