package integration

import "context"

// Documents has the shapes of method that Rows lacks.
//
//cache:wrap
type Documents interface {
	// Title cannot report a failure, though the batch that shares its entries can.
	//
	//cache:get
	Title(ctx context.Context, id int64) string
	//cache:batch ids of=Title
	Titles(ctx context.Context, ids []int64) (map[int64]string, error)

	// Fields takes far more memory than its encoding does.
	//
	//cache:get local=1m
	Fields(ctx context.Context, id int64) (map[string]any, error)
}
