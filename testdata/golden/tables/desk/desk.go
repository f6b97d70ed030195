// Package desk writes the tables of package library, without importing it.
package desk

import "context"

type branchKey struct{}

func WithBranch(ctx context.Context, branch string) context.Context {
	return context.WithValue(ctx, branchKey{}, branch)
}

func branchOf(ctx context.Context) (string, error) {
	branch, _ := ctx.Value(branchKey{}).(string)
	return branch, nil
}

//cache:table loans scoped

//cache:wrap scope=branchOf
type Desk interface {
	//cache:get reads=loans(book_id=bookID),books(id=bookID)
	Loans(ctx context.Context, bookID int32) (int, error)

	//cache:insert loans(book_id=each(bookIDs))
	Lend(ctx context.Context, bookIDs ...int32) error

	//cache:insert books(id=id,author_id=authorID)
	Receive(ctx context.Context, id int32, authorID uint) error
}
