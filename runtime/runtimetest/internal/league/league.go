// Package league has repositories whose directives are wrong on purpose, for the tests of the audit.
package league

import "context"

//go:generate go run github.com/cachegen/cachegen/cmd/cachegen

// League has one mistake for each write.
//
//cache:wrap notfound=ErrNoPlayer
type League interface {
	//cache:get tags=player(id)
	Player(ctx context.Context, id int) (*Player, error)
	//cache:get tags=roster(teamID),player(each(ret).ID)
	Page(ctx context.Context, teamID, limit, offset int) ([]Player, error)
	//cache:get tags=roster(teamID)
	Size(ctx context.Context, teamID int) (int, error)
	//cache:get tags=player(id)
	TeamName(ctx context.Context, id int) (string, error)
	//cache:get tags=player(ret.ID)
	Newest(ctx context.Context, name string) (*Player, error)
	//cache:get tags=player(each(ret).ID)
	At(ctx context.Context, position Position) ([]Player, error)

	// Sign forgets that names are not unique.
	//
	//cache:evict player(p.ID) roster(p.TeamID) At
	Sign(ctx context.Context, p *Player) error
	// Disband forgets the team's players.
	//
	//cache:evict roster(teamID)
	Disband(ctx context.Context, teamID int) error
	// Transfer forgets the former team.
	//
	//cache:evict player(id) roster(to)
	Transfer(ctx context.Context, id, to int) error
	// Release forgets the later pages.
	//
	//cache:evict player(id) Size
	Release(ctx context.Context, id int) error
	// RenameTeam forgets the join.
	//
	//cache:pass
	RenameTeam(ctx context.Context, teamID int, name string) error
}

// Tables has mistakes in its tables, and no contexts.
//
//cache:wrap notfound=ErrNoPlayer db=league
type Tables interface {
	//cache:get reads=players(id=id)
	Find(id int) (*Player, error)
	//cache:batch ids reads=players(id=each(ids))
	Teams(ids []int) (map[int]string, error)

	//cache:update players(team_id=to,id=id)
	Move(id, to int) error
	//cache:get reads=players(team_id=teamID)
	Count(teamID int) (int, error)
	//cache:update teams(id=teamID)
	Rename(teamID int, name string) error
	//cache:delete teams(id=teamID)
	Drop(teamID int) error
}

// Keys has keys that leave something out, and reads that an audit must be careful with.
//
//cache:wrap
type Keys interface {
	//cache:get key=p.ID
	Teammates(ctx context.Context, p *Player) ([]Player, error)
	//cache:get ignore=ctx
	Salary(ctx context.Context, id int) (int, error)
	// Shuffled answers in the order of a map, and panics on team 2.
	//
	//cache:get
	Shuffled(ctx context.Context, teamID int) ([]int, error)
	// Trimmed empties its argument.
	//
	//cache:get
	Trimmed(ctx context.Context, names []string) (int, error)
	//cache:evict Salary(id)
	Raise(ctx context.Context, id int, meanwhile func()) error
}
