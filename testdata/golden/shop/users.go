// Package shop uses every directive and option in the way that the manual shows.
package shop

import (
	"context"
	"iter"
)

type User struct {
	ID    int64
	OrgID int64
	Email string
	Roles []string
}

type Page struct{ Offset, Limit int }

//cache:wrap ttl=5m notfound=sql.ErrNoRows
type Users interface {
	//cache:get tags=user(id)
	GetByID(ctx context.Context, id int64) (*User, error)

	//cache:get key=strings.ToLower(email) tags=user(ret.ID) local=10s
	GetByEmail(ctx context.Context, email string) (*User, error)

	//cache:batch ids of=GetByID by=ID
	GetMany(ctx context.Context, ids []int64) ([]*User, error)

	//cache:get ttl=30s if=(page.Limit <= 100)
	ListByOrg(ctx context.Context, orgID int64, page Page) ([]User, int, error)

	//cache:get bloom=AllEmails bloomsize=1000 bloomfpp=0.1% bloomrebuild=90m nullttl=0
	IDByEmail(ctx context.Context, email string) (int64, error)

	//cache:pass
	AllEmails(ctx context.Context) iter.Seq2[string, error]

	//cache:evict user(u.ID) ListByOrg IDByEmail(u.Email)
	Save(ctx context.Context, u *User) error

	//cache:put GetByID(ret.ID)
	Rename(ctx context.Context, id int64, email string) (*User, error)

	//cache:evict user(each(ids)) ListByOrg
	Delete(ctx context.Context, ids ...int64) error

	//cache:tx
	InTx(ctx context.Context, fn func(Users) error) error

	//cache:tx
	InContextTx(ctx context.Context, fn func(ctx context.Context) error) error

	//cache:tx
	InBothTx(ctx context.Context, fn func(context.Context, Users) error) error
}
