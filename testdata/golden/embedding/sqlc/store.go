// Package sqlc has its directives where sqlc puts them.
package sqlc

//cache:wrap notfound=sql.ErrNoRows
type Store interface {
	Querier
}
