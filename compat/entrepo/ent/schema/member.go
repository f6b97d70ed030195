// Package schema is the input of ent's generator.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
)

// Member is an entity with a field that ent leaves out of JSON.
type Member struct{ ent.Schema }

// Fields implements ent.Interface.
func (Member) Fields() []ent.Field {
	return []ent.Field{field.String("name"), field.String("token").Sensitive()}
}
