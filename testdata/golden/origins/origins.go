// Package origins is for origins that do ordinary things which a plain cache gets wrong.
package origins

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

type User struct {
	ID    int
	Email string
}

type Page struct{ Number, Total int }

// A Query cannot be a key, because of its function.
type Query struct {
	Text  string
	Total int
	Trace func()
}

type Filter struct {
	Names []string
	Extra map[string]any
}

// DB is a pool or a transaction, like sqlc's DBTX.
type DB interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

type Listing struct{ Users []User }

type Offer struct {
	ID      int
	Ends    *time.Time
	Pending bool
}

// ErrGone has no value until init has run, which is after the wrapper's variables are set.
var ErrGone error

func init() { ErrGone = errors.New("gone") }

type contextKey string

func requestID(ctx context.Context) (string, bool) {
	id, ok := ctx.Value(contextKey("request")).(string)
	return id, ok
}

func isAdmin(ctx context.Context) bool { return ctx.Value(contextKey("viewer")) == "admin" }

func endOf(o *Offer) *time.Time { return o.Ends }

func idOf(u *User) int { return u.ID }

func insertedID(r sql.Result) int {
	id, _ := r.LastInsertId()
	return int(id)
}

//cache:wrap
type Arguments interface {
	//cache:get
	List(ctx context.Context, page *Page) ([]string, error)
	//cache:get key=query.Text
	Search(ctx context.Context, query *Query) ([]string, error)
	//cache:get
	Count(ctx context.Context, page *Page) (int, error)

	//cache:get ignore=db
	Row(ctx context.Context, db DB, id int) (int, error)
	//cache:get
	Plain(ctx context.Context, id int) (int, error)
	//cache:batch ids of=Plain ignore=db
	Rows(ctx context.Context, db DB, ids []int) (map[int]int, error)

	//cache:get stale=1h
	Stale(ctx context.Context, slug string, filter *Filter) (string, error)
	//cache:get local=1m
	Local(ctx context.Context, slug string) (User, error)
}

//cache:wrap
type Users interface {
	//cache:get tags=user(ret.ID)
	Lookup(ctx context.Context, email string) (User, bool)
	//cache:get tags=user(ret.ID)
	Scan(ctx context.Context, email string) (User, error)
	//cache:get tags=user(each(ret).ID)
	Matching(ctx context.Context, email string) ([]User, error)
	//cache:get tags=user(each(ret.Users).ID)
	Listing(ctx context.Context, email string) (*Listing, error)
	//cache:batch emails by=Email
	ByEmails(ctx context.Context, emails []string) ([]User, error)
	//cache:get
	One(ctx context.Context, email string) (User, error)
	//cache:batch emails of=One by=Email
	Several(ctx context.Context, emails []string) ([]User, error)

	//cache:get notfound=ErrGone
	Find(ctx context.Context, id int) (User, error)
	//cache:get notfound=ErrGone bloom=IDs bloomsize=1000
	Filtered(ctx context.Context, id int) (User, error)
	//cache:pass
	IDs(ctx context.Context) ([]int, error)

	//cache:evict user(u.ID) Filtered(u.ID)
	Add(ctx context.Context, u User) error
	//cache:evict Find(idOf(ret))
	Create(ctx context.Context, email string) (*User, error)
	//cache:evict Find(insertedID(ret))
	Insert(ctx context.Context, email string) (sql.Result, error)
}

//cache:wrap ignore=requestID(ctx)
type Offers interface {
	//cache:get ttl=1h stale=1h local=1h until=ret.Ends unless=ret.Pending
	Get(ctx context.Context, id int) (*Offer, error)
	//cache:batch ids by=ID ttl=1h until=ret.Ends unless=ret.Pending
	Many(ctx context.Context, ids []int) ([]Offer, error)

	//cache:get unless=(ret == nil) until=endOf(ret)
	Existing(ctx context.Context, id int) (*Offer, error)
	//cache:batch ids if=(!isAdmin(ctx))
	Visible(ctx context.Context, ids []int) (map[int]bool, error)

	//cache:get
	Greet(ctx context.Context, asks string) (string, error)
	//cache:get ignore=ctx
	Trusted(ctx context.Context, asks string) (string, error)
}
