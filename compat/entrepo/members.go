// Package entrepo caches an ent entity through a codec directive.
package entrepo

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/cachegen/cachegen/compat/entrepo/ent"
)

//go:generate go tool cachegen

//cache:codec *ent.Member encodeMember decodeMember

// encodeMember uses gob because ent's JSON leaves out Sensitive fields.
func encodeMember(m *ent.Member) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(m)
	return data.Bytes(), err
}

func decodeMember(data []byte) (*ent.Member, error) {
	m := new(ent.Member)
	return m, gob.NewDecoder(bytes.NewReader(data)).Decode(m)
}

// Members is implemented by the generated ent.MemberClient.
//
//cache:wrap
type Members interface {
	//cache:get local=10s
	Get(ctx context.Context, id int) (*ent.Member, error)
}
