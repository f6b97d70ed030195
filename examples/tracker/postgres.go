package tracker

import (
	"context"
	"database/sql"
)

// postgres is the origin. It knows nothing of the cache.
type postgres struct {
	db *sql.DB
	tx *sql.Tx // set when it is bound to a transaction
}

// NewPostgres returns the uncached Store. Wrap it with NewCachedStore.
func NewPostgres(db *sql.DB) Store { return postgres{db: db} }

const (
	selectUsers    = `SELECT u.id, u.email, u.name FROM users u `
	selectProjects = `SELECT p.id, p.name FROM projects p `
	issueColumns   = ` i.id, i.project_id, i.title, i.status, i.assignee_id, i.created `
	selectIssues   = `SELECT` + issueColumns + `FROM issues i `
	returningIssue = ` WHERE tenant = $1 AND id = $2 RETURNING` + issueColumns
)

func userFields(u *User) []any       { return []any{&u.ID, &u.Email, &u.Name} }
func projectFields(p *Project) []any { return []any{&p.ID, &p.Name} }
func issueFields(i *Issue) []any {
	return []any{&i.ID, &i.ProjectID, &i.Title, &i.Status, &i.AssigneeID, &i.Created}
}

func (p postgres) User(ctx context.Context, id int64) (*User, error) {
	return one(ctx, p, userFields, selectUsers+`WHERE tenant = $1 AND id = $2`, id)
}

func (p postgres) UserByEmail(ctx context.Context, email string) (*User, error) {
	return one(ctx, p, userFields, selectUsers+`WHERE tenant = $1 AND email = $2`, email)
}

func (p postgres) Users(ctx context.Context, ids []int64) ([]*User, error) {
	fields := func(u **User) []any {
		*u = new(User)
		return userFields(*u)
	}
	return all(ctx, p, fields, selectUsers+`WHERE tenant = $1 AND id = ANY($2) ORDER BY array_position($2, id)`, ids)
}

func (p postgres) CreateUser(ctx context.Context, u *User) (err error) {
	u.ID, err = p.number(ctx, `INSERT INTO users (tenant, email, name) VALUES ($1, $2, $3) RETURNING id`, u.Email, u.Name)
	return err
}

func (p postgres) UpdateUser(ctx context.Context, u *User) error {
	return p.exec(ctx, `UPDATE users SET email = $3, name = $4 WHERE tenant = $1 AND id = $2`, u.ID, u.Email, u.Name)
}

func (p postgres) Session(ctx context.Context, token string) (*User, error) {
	return one(ctx, p, userFields, selectUsers+`JOIN sessions s USING (tenant) WHERE tenant = $1 AND s.user_id = u.id AND token = $2`, token)
}

func (p postgres) SignIn(ctx context.Context, token string, userID int64) error {
	return p.exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3)`, token, userID)
}

func (p postgres) SignOut(ctx context.Context, token string) error {
	return p.exec(ctx, `DELETE FROM sessions WHERE tenant = $1 AND token = $2`, token)
}

func (p postgres) Project(ctx context.Context, id int64) (*Project, error) {
	return one(ctx, p, projectFields, selectProjects+`WHERE tenant = $1 AND id = $2`, id)
}

func (p postgres) Projects(ctx context.Context) ([]Project, error) {
	return all(ctx, p, projectFields, selectProjects+`WHERE tenant = $1 ORDER BY id`)
}

func (p postgres) CreateProject(ctx context.Context, project *Project) (err error) {
	project.ID, err = p.number(ctx, `INSERT INTO projects (tenant, name) VALUES ($1, $2) RETURNING id`, project.Name)
	return err
}

func (p postgres) RenameProject(ctx context.Context, id int64, name string) error {
	return p.exec(ctx, `UPDATE projects SET name = $3 WHERE tenant = $1 AND id = $2`, id, name)
}

func (p postgres) DeleteProject(ctx context.Context, id int64) error {
	return p.exec(ctx, `DELETE FROM projects WHERE tenant = $1 AND id = $2`, id)
}

func (p postgres) Members(ctx context.Context, projectID int64) ([]User, error) {
	return all(ctx, p, userFields,
		selectUsers+`JOIN members m USING (tenant) WHERE tenant = $1 AND m.user_id = u.id AND m.project_id = $2 ORDER BY u.id`, projectID)
}

func (p postgres) ProjectsOf(ctx context.Context, userID int64) ([]Project, error) {
	return all(ctx, p, projectFields,
		selectProjects+`JOIN members m USING (tenant) WHERE tenant = $1 AND m.project_id = p.id AND m.user_id = $2 ORDER BY p.id`, userID)
}

func (p postgres) AddMember(ctx context.Context, projectID, userID int64) error {
	return p.exec(ctx, `INSERT INTO members VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, projectID, userID)
}

func (p postgres) RemoveMember(ctx context.Context, projectID, userID int64) error {
	return p.exec(ctx, `DELETE FROM members WHERE tenant = $1 AND project_id = $2 AND user_id = $3`, projectID, userID)
}

func (p postgres) Issue(ctx context.Context, id int64) (*Issue, error) {
	return one(ctx, p, issueFields, selectIssues+`WHERE tenant = $1 AND id = $2`, id)
}

func (p postgres) Issues(ctx context.Context, ids ...int64) (map[int64]*Issue, error) {
	issues, err := all(ctx, p, issueFields, selectIssues+`WHERE tenant = $1 AND id = ANY($2)`, ids)
	if err != nil {
		return nil, err
	}
	byID := make(map[int64]*Issue, len(issues))
	for _, issue := range issues {
		byID[issue.ID] = &issue
	}
	return byID, nil
}

func (p postgres) IssueView(ctx context.Context, id int64) (*IssueView, error) {
	fields := func(v *IssueView) []any { return append(issueFields(&v.Issue), &v.Project, &v.Assignee) }
	return one(ctx, p, fields, `SELECT`+issueColumns+`, p.name, u.name FROM issues i
		JOIN projects p ON (p.tenant, p.id) = (i.tenant, i.project_id)
		LEFT JOIN users u ON (u.tenant, u.id) = (i.tenant, i.assignee_id)
		WHERE i.tenant = $1 AND i.id = $2`, id)
}

func (p postgres) ListIssues(ctx context.Context, f Filter) ([]Issue, int, error) {
	const where = `WHERE tenant = $1 AND project_id = $2 AND $3 IN ('', status)`
	page, err := all(ctx, p, issueFields, selectIssues+where+` ORDER BY id OFFSET $4 LIMIT $5`, f.ProjectID, f.Status, f.Offset, f.Limit)
	if err != nil {
		return nil, 0, err
	}
	total, err := p.number(ctx, `SELECT count(*) FROM issues `+where, f.ProjectID, f.Status)
	return page, int(total), err
}

func (p postgres) CountByStatus(ctx context.Context, projectID int64) (map[Status]int, error) {
	type group struct {
		status Status
		count  int
	}
	groups, err := all(ctx, p, func(g *group) []any { return []any{&g.status, &g.count} },
		`SELECT status, count(*) FROM issues WHERE tenant = $1 AND project_id = $2 GROUP BY status`, projectID)
	if err != nil {
		return nil, err
	}
	counts := make(map[Status]int)
	for _, g := range groups {
		counts[g.status] = g.count
	}
	return counts, nil
}

func (p postgres) AssignedTo(ctx context.Context, userID int64) ([]Issue, error) {
	return all(ctx, p, issueFields, selectIssues+`WHERE tenant = $1 AND assignee_id = $2 ORDER BY id`, userID)
}

func (p postgres) Search(ctx context.Context, text string) ([]Issue, error) {
	return all(ctx, p, issueFields, selectIssues+`WHERE tenant = $1 AND strpos(title, $2) > 0 ORDER BY id`, text)
}

// CreateIssue takes the project and the title from i, and sets its other fields.
func (p postgres) CreateIssue(ctx context.Context, i *Issue) error {
	created, err := one(ctx, p, issueFields,
		`INSERT INTO issues AS i (tenant, project_id, title) VALUES ($1, $2, $3) RETURNING`+issueColumns, i.ProjectID, i.Title)
	if err == nil {
		*i = *created
	}
	return err
}

func (p postgres) Retitle(ctx context.Context, id int64, title string) (*Issue, error) {
	return one(ctx, p, issueFields, `UPDATE issues i SET title = $3`+returningIssue, id, title)
}

func (p postgres) SetStatus(ctx context.Context, id int64, status Status) (*Issue, error) {
	return one(ctx, p, issueFields, `UPDATE issues i SET status = $3`+returningIssue, id, status)
}

func (p postgres) Assign(ctx context.Context, id int64, userID *int64) (*Issue, error) {
	return one(ctx, p, issueFields, `UPDATE issues i SET assignee_id = $3`+returningIssue, id, userID)
}

func (p postgres) MoveIssue(ctx context.Context, id, to int64) (int64, error) {
	return p.number(ctx, `UPDATE issues i SET project_id = $3
		FROM (SELECT project_id FROM issues WHERE tenant = $1 AND id = $2 FOR UPDATE) former
		WHERE i.tenant = $1 AND i.id = $2 RETURNING former.project_id`, id, to)
}

func (p postgres) DeleteIssue(ctx context.Context, id int64) (*Issue, error) {
	return one(ctx, p, issueFields, `DELETE FROM issues i`+returningIssue, id)
}

func (p postgres) Comments(ctx context.Context, issueID int64) ([]Comment, error) {
	fields := func(c *Comment) []any { return []any{&c.ID, &c.IssueID, &c.AuthorID, &c.Author, &c.Body} }
	return all(ctx, p, fields, `SELECT c.id, c.issue_id, c.author_id, u.name, c.body FROM comments c JOIN users u USING (tenant)
		WHERE tenant = $1 AND u.id = c.author_id AND c.issue_id = $2 ORDER BY c.id`, issueID)
}

func (p postgres) AddComment(ctx context.Context, c *Comment) (err error) {
	c.ID, err = p.number(ctx,
		`INSERT INTO comments (tenant, issue_id, author_id, body) VALUES ($1, $2, $3, $4) RETURNING id`, c.IssueID, c.AuthorID, c.Body)
	return err
}

func (p postgres) DeleteComment(ctx context.Context, id int64) (int64, error) {
	return p.number(ctx, `DELETE FROM comments WHERE tenant = $1 AND id = $2 RETURNING issue_id`, id)
}
