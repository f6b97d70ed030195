package shape

import (
	"go/types"
	"slices"
)

// role recognises, by its methods, a type that is not data at all. It is asked only about refused types.
func role(t types.Type) (problem, bool) {
	has := func(name string) bool { return hasMethods(t, name) }
	switch {
	case IsContext(t):
		return contextValue, true
	case IsHandle(t):
		return handle, true
	case isIterator(t), isReader(t), has("Next") && (has("Close") || has("Err")), has("Recv"):
		return stream, true
	}
	return 0, false
}

// IsContext reports whether t has the methods of a context.Context.
func IsContext(t types.Type) bool { return hasMethods(t, "Deadline", "Done", "Err", "Value") }

// IsHandle recognises transactions, connections and pools.
func IsHandle(t types.Type) bool {
	telling := []string{"BeginTx", "ExecContext", "QueryContext", "QueryRow", "StartTransaction", "TxPipeline"}
	return isTransaction(t) || hasMethods(t, "Exec", "Query") || slices.ContainsFunc(telling, func(name string) bool {
		return hasMethods(t, name)
	})
}

func isTransaction(t types.Type) bool {
	commit, _ := method(t, "Commit")
	return commit != nil && commit.Params().Len() <= 1 && hasMethods(t, "Rollback")
}

func isReader(t types.Type) bool {
	read, _ := method(t, "Read")
	return read != nil && types.Identical(read.Params(), unmarshalSignature.Params())
}

// isIterator reports whether t can be ranged over, like an iter.Seq.
func isIterator(t types.Type) bool {
	seq, ok := t.Underlying().(*types.Signature)
	if !ok || seq.Params().Len() != 1 || seq.Results().Len() != 0 {
		return false
	}
	yield, ok := seq.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Results().Len() == 1 && types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool])
}
