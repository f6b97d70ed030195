// Package foreign is a repository that knows nothing of cachegen.
package foreign

import (
	"context"
	"encoding/json"
	"strings"
)

type Store interface {
	Name(ctx context.Context, id int64) (string, error)
	Rename(ctx context.Context, id int64, name string) error
	InTx(ctx context.Context, fn func(Store) error) error
}

// Label cannot be taken apart from outside.
type Label struct{ text string }

func NewLabel(text string) Label { return Label{text} }

func (l Label) MarshalJSON() ([]byte, error) { return json.Marshal(l.text) }

func (l *Label) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &l.text) }

func Fold(text string) string { return strings.ToLower(text) }
