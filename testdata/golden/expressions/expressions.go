// Package expressions has directives that follow pointers and loop.
package expressions

import "context"

type (
	UserID int32
	Audit  struct{ Editor UserID }
	Member struct{ Org, ID int64 }
	Filter struct {
		Limit int
		Owner *Member
	}
	Doc struct {
		*Audit
		ID       int64
		ParentID *int64
		Members  []*Member
		Watchers map[UserID]bool
		Links    *[2]int64
	}
	languageKey struct{}
)

func language(ctx context.Context) string {
	tag, _ := ctx.Value(languageKey{}).(string)
	return tag
}

//cache:wrap
type Docs interface {
	//cache:get tags=doc(id),user(ret.Editor),doc(ret.ParentID),member(each(ret.Members).Org, each(ret.Members).ID)
	Get(ctx context.Context, id int64) (*Doc, error)

	//cache:get if=(f == nil || f.Limit < 100) tags=user(f.Owner.ID)
	Search(ctx context.Context, f *Filter) ([]int64, error)

	//cache:get key=f.Owner.ID if=!fresh ignore=fresh
	Owned(ctx context.Context, f *Filter, fresh bool) (int, error)

	//cache:get key=f.Limit+offset
	Sum(ctx context.Context, f *Filter, offset int) (int, error)

	//cache:get key=language(ctx),id
	Title(ctx context.Context, id int64) (string, error)

	//cache:get tags=user(each(users))
	Watched(ctx context.Context, users map[UserID]bool) (int, error)

	//cache:lock doc(d.ID) tree
	//cache:evict Get(*d.ParentID) user(each(d.Watchers)) member(d.Members[0].Org, d.Members[0].ID) doc(d.Links[1]) Title
	Save(ctx context.Context, d *Doc) error

	//cache:evict doc(id)
	Touch(ctx context.Context, id *int64) error

	//cache:evict Owned(&Filter{Owner: &Member{ID: owner}}, false)
	Disown(ctx context.Context, owner int64) error
}
