package expressions

import (
	"context"
	"testing"

	"github.com/cachegen/cachegen/testdata/golden/rig"
)

type origin struct{ rig.Calls }

var docs = map[int64]*Doc{
	1: {ID: 1, Audit: &Audit{Editor: 5}, ParentID: new(int64(2)), Members: []*Member{nil, {Org: 1, ID: 2}, {Org: 3, ID: 4}}},
	2: {ID: 2},
}

func (o *origin) Get(_ context.Context, id int64) (*Doc, error) {
	o.Note("Get", id)
	return docs[id], nil
}

func (o *origin) Search(context.Context, *Filter) ([]int64, error) {
	o.Note("Search")
	return nil, nil
}

func (o *origin) Owned(context.Context, *Filter, bool) (int, error) { return len(o.Note("Owned")), nil }

func (o *origin) Sum(_ context.Context, _ *Filter, offset int) (int, error) { return offset, nil }

func (o *origin) Title(ctx context.Context, _ int64) (string, error) {
	return o.Note("Title", language(ctx)), nil
}

func (o *origin) Watched(context.Context, map[UserID]bool) (int, error) {
	return len(o.Note("Watched")), nil
}

func (o *origin) Save(context.Context, *Doc) error    { return nil }
func (o *origin) Touch(context.Context, *int64) error { return nil }
func (o *origin) Disown(context.Context, int64) error { return nil }

func TestTagsAndTargetsFollowPointersAndLoops(t *testing.T) {
	o, ctx := &origin{}, t.Context()
	cached := NewCachedDocs(o, rig.Cache(t))
	read := func() {
		for id := range int64(2) {
			rig.Equal(t, rig.Must(cached.Get(ctx, id+1)), docs[id+1])
		}
	}
	for _, step := range []struct {
		write func() error
		loads []string
	}{
		{func() error { return cached.Save(ctx, nil) }, nil},
		{func() error { return cached.Save(ctx, &Doc{}) }, nil},
		{func() error { return cached.Touch(ctx, nil) }, nil},
		{func() error { return cached.Save(ctx, &Doc{Members: []*Member{{Org: 1, ID: 4}}}) }, nil},
		{func() error { return cached.Save(ctx, &Doc{Members: []*Member{{Org: 3, ID: 4}}}) }, []string{"Get 1"}},
		{func() error { return cached.Save(ctx, &Doc{Watchers: map[UserID]bool{5: false}}) }, []string{"Get 1"}},
		{func() error { return cached.Save(ctx, &Doc{ParentID: new(int64(2))}) }, []string{"Get 2"}},
		{func() error { return cached.Save(ctx, &Doc{Links: &[2]int64{2, 1}}) }, []string{"Get 1"}},
		{func() error { return cached.Touch(ctx, new(int64(2))) }, []string{"Get 1", "Get 2"}},
	} {
		read()
		o.Calls = rig.Calls{}
		rig.Equal(t, step.write(), nil)
		read()
		o.Expect(t, step.loads...)
	}
}

func TestConditionsAndKeysSurviveNil(t *testing.T) {
	o, ctx := &origin{}, t.Context()
	cached := NewCachedDocs(o, rig.Cache(t))
	for range 2 {
		rig.Must(cached.Search(ctx, nil))
		rig.Must(cached.Search(ctx, &Filter{Limit: 100}))
	}
	o.Expect(t, "Search", "Search", "Search")

	owned := &Filter{Owner: &Member{ID: 0}}
	for _, f := range []*Filter{nil, {}, owned, owned} {
		rig.Must(cached.Owned(ctx, f, false))
	}
	o.Expect(t, "Owned", "Owned")
	rig.Must(cached.Owned(ctx, owned, true))
	rig.Equal(t, cached.Disown(ctx, 0), nil)
	rig.Must(cached.Owned(ctx, owned, false))
	o.Expect(t, "Owned", "Owned")

	// The nil filter must not hide the other argument.
	for offset := range 2 {
		rig.Equal(t, rig.Must(cached.Sum(ctx, nil, offset)), offset)
	}
}

func TestKeyFromTheContext(t *testing.T) {
	o := &origin{}
	cached := NewCachedDocs(o, rig.Cache(t))
	for range 2 {
		for _, tag := range []string{"en", "fr", "en"} {
			rig.Equal(t, rig.Must(cached.Title(context.WithValue(t.Context(), languageKey{}, tag), 1)), "Title "+tag)
		}
		o.Expect(t, "Title en", "Title fr")
		rig.Equal(t, cached.Save(t.Context(), nil), nil)
	}
}

func TestTagsFromAMapDoNotDependOnItsOrder(t *testing.T) {
	o := &origin{}
	cached := NewCachedDocs(o, rig.Cache(t))
	users := map[UserID]bool{}
	for id := range UserID(20) {
		users[id] = true
	}
	for range 5 {
		rig.Must(cached.Watched(t.Context(), users))
	}
	o.Expect(t, "Watched")
}
