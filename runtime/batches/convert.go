package batches

// The functions here let a batch share the entries of a getter that returns *T where the batch has T, or the reverse.
// They take and return the origin's error, so that they wrap a call. They keep nil apart from empty.

// SlicePointers points at the rows.
func SlicePointers[T any](rows []T, err error) ([]*T, error) {
	if rows == nil {
		return nil, err
	}
	pointers := make([]*T, len(rows))
	for i := range rows {
		pointers[i] = &rows[i]
	}
	return pointers, err
}

// SliceValues dereferences the rows, leaving out nil.
func SliceValues[T any](rows []*T, err error) ([]T, error) {
	if rows == nil {
		return nil, err
	}
	values := make([]T, 0, len(rows))
	for _, row := range rows {
		if row != nil {
			values = append(values, *row)
		}
	}
	return values, err
}

// MapPointers points at copies of the rows.
func MapPointers[K comparable, T any](rows map[K]T, err error) (map[K]*T, error) {
	if rows == nil {
		return nil, err
	}
	pointers := make(map[K]*T, len(rows))
	for id, row := range rows {
		pointers[id] = &row
	}
	return pointers, err
}

// MapValues dereferences the rows, leaving out nil.
func MapValues[K comparable, T any](rows map[K]*T, err error) (map[K]T, error) {
	if rows == nil {
		return nil, err
	}
	values := make(map[K]T, len(rows))
	for id, row := range rows {
		if row != nil {
			values[id] = *row
		}
	}
	return values, err
}
