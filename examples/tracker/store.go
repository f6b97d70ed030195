// Package tracker is the storage of an issue tracker with tenants, on database/sql and PostgreSQL.
package tracker

import "context"

//go:generate go tool cachegen

// The schema supplies the names of tables and columns, and the cascades from projects to issues and comments.
// db= keeps these tables apart from those of the other examples in this module.
//
//cache:schema schema.sql db=tracker
//cache:table users scoped db=tracker
//cache:table sessions scoped db=tracker
//cache:table projects scoped db=tracker
//cache:table members scoped db=tracker
//cache:table issues scoped db=tracker
//cache:table comments scoped db=tracker

// Store is the tracker's repository. Every call needs a context from WithTenant.
//
// Each method says which rows it reads or changes, and cachegen works out what each write evicts.
//
//cache:wrap ttl=10m notfound=sql.ErrNoRows scope=tenantOf db=tracker
type Store interface {
	//cache:get reads=users(id=id)
	User(ctx context.Context, id int64) (*User, error)

	//cache:get reads=users(email=email,id=ret.ID)
	UserByEmail(ctx context.Context, email string) (*User, error)

	//cache:batch ids of=User by=ID
	Users(ctx context.Context, ids []int64) ([]*User, error)

	//cache:insert users(id=u.ID,email=u.Email)
	CreateUser(ctx context.Context, u *User) error

	//cache:update users(id=u.ID) set(email=u.Email)
	UpdateUser(ctx context.Context, u *User) error

	//cache:get secret reads=sessions(token=token),users(id=ret.ID)
	Session(ctx context.Context, token string) (*User, error)

	//cache:insert sessions(token=token)
	SignIn(ctx context.Context, token string, userID int64) error

	//cache:delete sessions(token=token)
	SignOut(ctx context.Context, token string) error

	//cache:get reads=projects(id=id) local=10s
	Project(ctx context.Context, id int64) (*Project, error)

	//cache:get reads=projects
	Projects(ctx context.Context) ([]Project, error)

	//cache:insert projects(id=p.ID)
	CreateProject(ctx context.Context, p *Project) error

	//cache:update projects(id=id)
	RenameProject(ctx context.Context, id int64, name string) error

	// DeleteProject also deletes the project's members, issues and comments, by the schema's foreign keys.
	//
	//cache:delete projects(id=id)
	DeleteProject(ctx context.Context, id int64) error

	//cache:get reads=members(project_id=projectID),users(id=each(ret).ID)
	Members(ctx context.Context, projectID int64) ([]User, error)

	//cache:get reads=members(user_id=userID),projects(id=each(ret).ID)
	ProjectsOf(ctx context.Context, userID int64) ([]Project, error)

	//cache:insert members(project_id=projectID,user_id=userID)
	AddMember(ctx context.Context, projectID, userID int64) error

	//cache:delete members(project_id=projectID,user_id=userID)
	RemoveMember(ctx context.Context, projectID, userID int64) error

	//cache:get reads=issues(id=id)
	Issue(ctx context.Context, id int64) (*Issue, error)

	//cache:batch ids of=Issue
	Issues(ctx context.Context, ids ...int64) (map[int64]*Issue, error)

	//cache:get reads=issues(id=id,project_id=ret.ProjectID),projects(id=ret.ProjectID),users(id=ret.AssigneeID)
	IssueView(ctx context.Context, id int64) (*IssueView, error)

	//cache:get reads=issues(project_id=filter.ProjectID) if=(filter.Offset < 100)
	ListIssues(ctx context.Context, filter Filter) (page []Issue, total int, err error)

	//cache:get reads=issues(project_id=projectID) stale=1m
	CountByStatus(ctx context.Context, projectID int64) (map[Status]int, error)

	//cache:get reads=issues(assignee_id=userID)
	AssignedTo(ctx context.Context, userID int64) ([]Issue, error)

	//cache:get reads=issues ttl=30s
	Search(ctx context.Context, text string) ([]Issue, error)

	//cache:insert issues(id=i.ID,project_id=i.ProjectID,assignee_id=i.AssigneeID)
	//cache:put Issue(i.ID)
	CreateIssue(ctx context.Context, i *Issue) error

	//cache:update issues(id=id,project_id=ret.ProjectID,assignee_id=ret.AssigneeID)
	Retitle(ctx context.Context, id int64, title string) (*Issue, error)

	//cache:update issues(id=id,project_id=ret.ProjectID,assignee_id=ret.AssigneeID)
	//cache:put Issue(id)
	SetStatus(ctx context.Context, id int64, status Status) (*Issue, error)

	// Assign takes nil for nobody. It does not learn the former assignee, so all of AssignedTo is evicted.
	//
	//cache:update issues(id=id,project_id=ret.ProjectID)
	Assign(ctx context.Context, id int64, userID *int64) (*Issue, error)

	//cache:update issues(id=id,project_id=from) set(project_id=to)
	MoveIssue(ctx context.Context, id, to int64) (from int64, err error)

	//cache:delete issues(id=id,project_id=ret.ProjectID,assignee_id=ret.AssigneeID)
	DeleteIssue(ctx context.Context, id int64) (*Issue, error)

	//cache:get reads=comments(issue_id=issueID),users(id=each(ret).AuthorID)
	Comments(ctx context.Context, issueID int64) ([]Comment, error)

	//cache:insert comments(issue_id=c.IssueID)
	AddComment(ctx context.Context, c *Comment) error

	//cache:delete comments(issue_id=issueID)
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
