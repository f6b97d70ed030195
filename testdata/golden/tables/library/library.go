// Package library says what its methods do to tables, and names no eviction.
package library

import (
	"context"
	"database/sql"
)

type Book struct {
	ID, AuthorID int64
	ISBN, Shelf  string
	Series       sql.NullInt64
}

type BookView struct {
	Book
	Author string
}

//cache:cascade authors books(author_id=id)
//cache:table countries readonly

//cache:wrap ttl=5m notfound=sql.ErrNoRows
type Library interface {
	//cache:get reads=books(isbn=isbn,id=ret.ID),authors(id=ret.AuthorID)
	ByISBN(ctx context.Context, isbn string) (*BookView, error)

	//cache:get reads=books(id=id) bloom=IDs bloomsize=1000
	ByID(ctx context.Context, id int64) (*Book, error)

	//cache:batch ids of=ByID by=ID
	ByIDs(ctx context.Context, ids []int64) ([]*Book, error)

	//cache:pass
	IDs(ctx context.Context) ([]int64, error)

	//cache:get reads=books(author_id=authorID,shelf=shelf) local=1m
	Page(ctx context.Context, authorID int64, shelf string, offset int) ([]Book, error)

	//cache:get reads=books(author_id=authorID,series=series)
	InSeries(ctx context.Context, authorID int64, series sql.NullInt64) (int, error)

	//cache:get reads=countries tags=sales(country)
	Sales(ctx context.Context, country string) (int, error)

	//cache:insert books(id=b.ID,isbn=b.ISBN,author_id=b.AuthorID,shelf=b.Shelf,series=b.Series)
	Add(ctx context.Context, b *Book) error

	//cache:update books(id=b.ID) set(isbn=b.ISBN,author_id=b.AuthorID)
	Save(ctx context.Context, b *Book) error

	//cache:delete books(id=id,author_id=ret.AuthorID)
	//cache:evict sales
	Sell(ctx context.Context, id int64) (*Book, error)

	//cache:update books(id=id,author_id=from) set(author_id=to)
	Move(ctx context.Context, id, to int64) (from int64, err error)

	//cache:delete authors(id=id)
	DropAuthor(ctx context.Context, id int64) error
}
