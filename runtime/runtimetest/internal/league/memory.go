package league

import (
	"context"
	"errors"
	"slices"
)

// Position is where a player plays.
type Position string

// The positions.
const (
	Keeper  Position = "keeper"
	Striker Position = "striker"
)

// Player is a row.
type Player struct {
	ID, TeamID int
	Name       string
	Position   Position
}

// The errors of the origin.
var (
	ErrNoPlayer  = errors.New("no such player")
	ErrForbidden = errors.New("forbidden")
)

// Viewer is the context key of the viewer's name.
type Viewer struct{}

// Memory is the origin of all the interfaces.
type Memory struct {
	Players   []Player
	TeamNames map[int]string
	// TrimsArguments makes Trimmed change its argument.
	TrimsArguments bool
}

// NewMemory returns two teams, with ids that no audit could guess.
func NewMemory() *Memory {
	return &Memory{
		Players: []Player{
			{53, 7, "Ann", Keeper}, {54, 7, "Bea", Striker}, {55, 7, "Cat", Striker}, {56, 8, "Dot", Keeper},
		},
		TeamNames: map[int]string{7: "Reds", 8: "Blues"},
	}
}

func (m *Memory) where(matches func(Player) bool) []Player {
	return slices.DeleteFunc(slices.Clone(m.Players), func(p Player) bool { return !matches(p) })
}

func (m *Memory) team(id int) []Player { return m.where(func(p Player) bool { return p.TeamID == id }) }

func last(players []Player) (*Player, error) {
	if len(players) == 0 {
		return nil, ErrNoPlayer
	}
	return &players[len(players)-1], nil
}

// Player implements League.
func (m *Memory) Player(_ context.Context, id int) (*Player, error) { return m.Find(id) }

// Page implements League.
func (m *Memory) Page(_ context.Context, teamID, limit, offset int) ([]Player, error) {
	team := m.team(teamID)
	return team[min(offset, len(team)):min(offset+limit, len(team))], nil
}

// Size implements League.
func (m *Memory) Size(_ context.Context, teamID int) (int, error) { return m.Count(teamID) }

// TeamName implements League.
func (m *Memory) TeamName(_ context.Context, id int) (string, error) {
	p, err := m.Find(id)
	if err != nil {
		return "", err
	}
	return m.TeamNames[p.TeamID], nil
}

// Newest implements League.
func (m *Memory) Newest(_ context.Context, name string) (*Player, error) {
	return last(m.where(func(p Player) bool { return p.Name == name }))
}

// At implements League.
func (m *Memory) At(_ context.Context, position Position) ([]Player, error) {
	return m.where(func(p Player) bool { return p.Position == position }), nil
}

// Sign implements League.
func (m *Memory) Sign(_ context.Context, p *Player) error {
	p.ID = m.Players[len(m.Players)-1].ID + 1
	m.Players = append(m.Players, *p)
	return nil
}

// Disband implements League.
func (m *Memory) Disband(_ context.Context, teamID int) error { return m.Drop(teamID) }

// Transfer implements League.
func (m *Memory) Transfer(_ context.Context, id, to int) error { return m.Move(id, to) }

// Release implements League.
func (m *Memory) Release(_ context.Context, id int) error {
	m.Players = m.where(func(p Player) bool { return p.ID != id })
	return nil
}

// RenameTeam implements League.
func (m *Memory) RenameTeam(_ context.Context, teamID int, name string) error {
	return m.Rename(teamID, name)
}

// Find implements Tables.
func (m *Memory) Find(id int) (*Player, error) {
	return last(m.where(func(p Player) bool { return p.ID == id }))
}

// Teams implements Tables.
func (m *Memory) Teams(ids []int) (map[int]string, error) {
	names := map[int]string{}
	for _, p := range m.where(func(p Player) bool { return slices.Contains(ids, p.ID) }) {
		names[p.ID] = m.TeamNames[p.TeamID]
	}
	return names, nil
}

// Count implements Tables.
func (m *Memory) Count(teamID int) (int, error) { return len(m.team(teamID)), nil }

// Move implements Tables.
func (m *Memory) Move(id, to int) error {
	m.Players[slices.IndexFunc(m.Players, func(p Player) bool { return p.ID == id })].TeamID = to
	return nil
}

// Rename implements Tables.
func (m *Memory) Rename(teamID int, name string) error {
	m.TeamNames[teamID] = name
	return nil
}

// Drop implements Tables.
func (m *Memory) Drop(teamID int) error {
	m.Players = m.where(func(p Player) bool { return p.TeamID != teamID })
	return nil
}

// Teammates implements Keys.
func (m *Memory) Teammates(_ context.Context, p *Player) ([]Player, error) {
	return m.team(p.TeamID), nil
}

// Salary implements Keys.
func (m *Memory) Salary(ctx context.Context, id int) (int, error) {
	if ctx.Value(Viewer{}) == "outsider" {
		return 0, ErrForbidden
	}
	if _, err := m.Find(id); err != nil {
		return 0, err
	}
	return 1000, nil
}

// Shuffled implements Keys.
func (m *Memory) Shuffled(_ context.Context, teamID int) (ids []int, _ error) {
	if teamID == 2 {
		panic("there is no team 2")
	}
	set := map[int]bool{}
	for _, p := range m.team(teamID) {
		set[p.ID] = true
	}
	for id := range set {
		ids = append(ids, id)
	}
	return ids, nil
}

// Trimmed implements Keys.
func (m *Memory) Trimmed(_ context.Context, names []string) (int, error) {
	if m.TrimsArguments {
		clear(names)
	}
	return len(names), nil
}

// Raise implements Keys.
func (m *Memory) Raise(_ context.Context, _ int, meanwhile func()) error {
	if meanwhile != nil {
		meanwhile()
	}
	return nil
}
