package tracker

import "time"

// User is a person within one tenant.
type User struct {
	ID    int64
	Email string
	Name  string
}

// Project holds issues.
type Project struct {
	ID   int64
	Name string
}

// Status is how far an issue has come.
type Status string

// The statuses.
const (
	Open   Status = "open"
	Closed Status = "closed"
)

// Issue is a piece of work.
type Issue struct {
	ID         int64
	ProjectID  int64
	Title      string
	Status     Status
	AssigneeID *int64
	Created    time.Time
}

// IssueView is an issue with the names that its page shows.
type IssueView struct {
	Issue
	Project  string
	Assignee *string
}

// Comment is a remark on an issue. Author is the author's name, which only reads set.
type Comment struct {
	ID       int64
	IssueID  int64
	AuthorID int64
	Author   string
	Body     string
}

// Filter selects a page of a project's issues. An empty Status selects any.
type Filter struct {
	ProjectID     int64
	Status        Status
	Offset, Limit int
}
