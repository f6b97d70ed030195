// Package odd has the kinds of value that a table directive can give. It only has to compile.
package odd

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

type (
	UUID  [16]byte
	Level int
	Name  string
)

func (l *Level) Value() (driver.Value, error) { return int64(*l), nil }

type Order struct {
	ID    UUID
	Owner *Owner
	Lines []*Line
	Hash  []byte
}

type Owner struct{ Name **Name }

type Line struct {
	SKU   sql.Null[string]
	Level *Level
}

func regionOf(context.Context) string { return "north" }

//cache:wrap db=odd
type Orders interface {
	//cache:get reads=orders(id=id,type="sale",paid=true),"order lines"(sku=each(ret.Lines).SKU),owners(name=ret.Owner.Name)
	Get(id UUID) (*Order, error)

	//cache:get reads=orders(region=regionOf(ctx),hash=tables) key=regionOf(ctx),tables
	Count(ctx context.Context, tables []byte) (n int, exact bool)

	//cache:get reads="order lines"(sku=each(skus),level=each(levels))
	Lines(skus map[string]bool, levels ...*Level) ([]Line, error)

	//cache:batch ids by=ID reads=orders(id=each(ids),hash=ret.Hash)
	Many(ids []UUID) ([]Order, error)

	//cache:insert orders(id=each(orders).ID) "order lines"(sku=each(each(orders).Lines).SKU,level=each(each(orders).Lines).Level)
	Import(orders []*Order)

	//cache:update orders(id=each(changed), type=arg1) set(hash=nil, region=regionOf(ctx)) owners(name=ret2.Name)
	//cache:lock orders
	Reassign(context.Context, Name) (changed []UUID, _ *Owner, _ error)

	//cache:delete orders(hash=targets.Hash) owners
	Drop(targets Order) error
}
