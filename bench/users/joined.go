package users

import "context"

// Joined says what its methods do to tables, and leaves the evictions to cachegen. Its read stands
// for a join of a user with the user's organisation.
//
//cache:wrap db=users ttl=10m
type Joined interface {
	//cache:get reads=users(id=id),orgs(id=ret.OrgID)
	Get(ctx context.Context, id int64) (*User, error)
	//cache:update users(id=id)
	Update(ctx context.Context, id int64) (int64, error)
	//cache:update orgs(id=id)
	RenameOrg(ctx context.Context, id int64) error
}

// RenameOrg is never timed. That it exists makes every read depend on its organisation too.
func (o *Origin) RenameOrg(context.Context, int64) error { return nil }
