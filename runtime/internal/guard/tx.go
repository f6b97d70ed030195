package guard

import (
	"reflect"
	"slices"
	"sync"
)

// transactions are the types behind the transactions of database/sql and pgx, and so of sqlx, gorm,
// ent, bun and sqlc.
var transactions = []string{
	"database/sql.Tx",
	"github.com/jackc/pgx/v5.dbTx",
	"github.com/jackc/pgx/v5.dbSimulatedNestedTx",
	"github.com/jackc/pgx/v4.dbTx",
	"github.com/jackc/pgx/v4.dbSimulatedNestedTx",
}

// pools may lead to other callers' transactions, through fields that those callers change.
var pools = []string{
	"database/sql.DB",
	"database/sql.Conn",
	"database/sql.Stmt",
	"github.com/jackc/pgx/v5.Conn",
	"github.com/jackc/pgx/v5/pgxpool.Pool",
	"github.com/jackc/pgx/v5/pgxpool.Conn",
	"github.com/jackc/pgx/v4.Conn",
	"github.com/jackc/pgx/v4/pgxpool.Pool",
	"github.com/cachegen/cachegen/runtime.Cache",
	"github.com/cachegen/cachegen/runtime/internal/engine.Cache",
}

// queryMethods mark an interface as a database handle.
var queryMethods = []string{"Exec", "ExecContext", "Query", "QueryContext", "QueryRow", "QueryRowContext", "Commit"}

// maxDepth is how many structs deep a transaction is looked for.
const maxDepth = 6

// HoldsTx reports whether a value is a transaction, or has one in a field. It reads only the fields
// whose types can lead to one, which do not change once a repository is made.
func HoldsTx(value any) bool { return holdsTx(reflect.ValueOf(value), maxDepth) }

func holdsTx(v reflect.Value, depth int) bool {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct || depth == 0 {
		return false
	}
	plan := planOf(v.Type())
	return plan.isTx || slices.ContainsFunc(plan.fields, func(i int) bool { return holdsTx(v.Field(i), depth-1) })
}

// plan says where to look in a struct type.
type plan struct {
	isTx   bool
	fields []int
}

var plans sync.Map // reflect.Type → plan

func planOf(t reflect.Type) plan {
	p, ok := plans.Load(t)
	if !ok {
		p, _ = plans.LoadOrStore(t, makePlan(t, map[reflect.Type]bool{}))
	}
	return p.(plan)
}

func makePlan(t reflect.Type, leads map[reflect.Type]bool) (p plan) {
	if p.isTx = isNamed(t, transactions); p.isTx || isNamed(t, pools) {
		return p
	}
	for i := range t.NumField() {
		if mayLeadToTx(t.Field(i).Type, t, leads) {
			p.fields = append(p.fields, i)
		}
	}
	return p
}

// mayLeadToTx judges a field of the struct owner. Of interfaces, it follows database handles, and
// those that the owner implements too, as a decorator does.
func mayLeadToTx(field, owner reflect.Type, leads map[reflect.Type]bool) bool {
	if field.Kind() == reflect.Pointer {
		field = field.Elem()
	}
	switch field.Kind() {
	case reflect.Interface:
		isHandle := slices.ContainsFunc(queryMethods, func(name string) bool {
			_, has := field.MethodByName(name)
			return has
		})
		return isHandle || field.NumMethod() > 0 && reflect.PointerTo(owner).Implements(field)
	case reflect.Struct:
		if _, seen := leads[field]; !seen {
			leads[field] = false // until it is known, which ends a recursive type
			p := makePlan(field, leads)
			leads[field] = p.isTx || p.fields != nil
		}
		return leads[field]
	}
	return false
}
