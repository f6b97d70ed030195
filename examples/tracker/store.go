// Package tracker is the storage of an issue tracker with tenants, on database/sql and PostgreSQL.
package tracker

import "context"

//go:generate go tool cachegen

// Store is the tracker's repository. Every call needs a context from WithTenant.
//
// Its tags:
//
//   - user, project and issue are on every entry that shows that row.
//   - backlog is on whatever lists or counts a project's issues.
//
//cache:wrap ttl=10m notfound=sql.ErrNoRows scope=tenantOf
type Store interface {
	//cache:get tags=user(id)
	User(ctx context.Context, id int64) (*User, error)

	//cache:get tags=user(ret.ID)
	UserByEmail(ctx context.Context, email string) (*User, error)

	//cache:batch ids of=User by=ID
	Users(ctx context.Context, ids []int64) ([]*User, error)

	//cache:evict user(u.ID)
	CreateUser(ctx context.Context, u *User) error

	//cache:evict user(u.ID)
	UpdateUser(ctx context.Context, u *User) error

	//cache:get secret tags=user(ret.ID)
	Session(ctx context.Context, token string) (*User, error)

	//cache:evict Session(token)
	SignIn(ctx context.Context, token string, userID int64) error

	//cache:evict Session(token)
	SignOut(ctx context.Context, token string) error

	//cache:get tags=project(id) local=10s
	Project(ctx context.Context, id int64) (*Project, error)

	//cache:get
	Projects(ctx context.Context) ([]Project, error)

	//cache:evict project(p.ID) Projects()
	CreateProject(ctx context.Context, p *Project) error

	//cache:evict project(id) Projects()
	RenameProject(ctx context.Context, id int64, name string) error

	// DeleteProject also deletes issues whose ids it never learns, so it evicts all entries of the reads that have no project tag.
	//
	//cache:evict project(id) backlog(id) Projects() Members(id) Issue AssignedTo Search Comments
	DeleteProject(ctx context.Context, id int64) error

	//cache:get tags=user(each(ret).ID)
	Members(ctx context.Context, projectID int64) ([]User, error)

	//cache:get tags=project(each(ret).ID)
	ProjectsOf(ctx context.Context, userID int64) ([]Project, error)

	//cache:evict Members(projectID) ProjectsOf(userID)
	AddMember(ctx context.Context, projectID, userID int64) error

	//cache:evict Members(projectID) ProjectsOf(userID)
	RemoveMember(ctx context.Context, projectID, userID int64) error

	//cache:get tags=issue(id)
	Issue(ctx context.Context, id int64) (*Issue, error)

	//cache:batch ids of=Issue
	Issues(ctx context.Context, ids ...int64) (map[int64]*Issue, error)

	//cache:get tags=issue(id),project(ret.ProjectID),user(ret.AssigneeID)
	IssueView(ctx context.Context, id int64) (*IssueView, error)

	//cache:get tags=backlog(filter.ProjectID) if=(filter.Offset < 100)
	ListIssues(ctx context.Context, filter Filter) (page []Issue, total int, err error)

	//cache:get tags=backlog(projectID) stale=1m
	CountByStatus(ctx context.Context, projectID int64) (map[Status]int, error)

	//cache:get tags=issue(each(ret).ID)
	AssignedTo(ctx context.Context, userID int64) ([]Issue, error)

	//cache:get tags=issue(each(ret).ID) ttl=30s
	Search(ctx context.Context, text string) ([]Issue, error)

	//cache:put Issue(i.ID)
	//cache:evict issue(i.ID) backlog(i.ProjectID) Search
	CreateIssue(ctx context.Context, i *Issue) error

	//cache:evict issue(id) backlog(ret.ProjectID) Search
	Retitle(ctx context.Context, id int64, title string) (*Issue, error)

	//cache:put Issue(id)
	//cache:evict issue(id) backlog(ret.ProjectID)
	SetStatus(ctx context.Context, id int64, status Status) (*Issue, error)

	// Assign takes nil for nobody. The former assignee's list has the issue's tag.
	//
	//cache:evict issue(id) backlog(ret.ProjectID) AssignedTo(*userID)
	Assign(ctx context.Context, id int64, userID *int64) (*Issue, error)

	//cache:evict issue(id) backlog(ret) backlog(to)
	MoveIssue(ctx context.Context, id, to int64) (from int64, err error)

	//cache:evict issue(id) backlog(ret.ProjectID) Comments(id)
	DeleteIssue(ctx context.Context, id int64) (*Issue, error)

	//cache:get tags=user(each(ret).AuthorID)
	Comments(ctx context.Context, issueID int64) ([]Comment, error)

	//cache:evict Comments(c.IssueID)
	AddComment(ctx context.Context, c *Comment) error

	//cache:evict Comments(ret)
	DeleteComment(ctx context.Context, id int64) (issueID int64, err error)

	// Atomically runs body in a transaction, on a Store that is bound to it.
	//
	//cache:tx
	Atomically(ctx context.Context, body func(Store) error) error

	// InTx runs body in a transaction that its context carries.
	//
	//cache:tx
	InTx(ctx context.Context, body func(context.Context) error) error
}
