package check

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
)

// An entryName is a claim on the readable part of a key.
type entryName struct {
	name, method string
	pos          token.Pos
}

func (m *method) nameEntries(pos token.Pos) {
	label := m.w.model.Label + "." + m.Name
	if s := m.settings.get("name"); s != nil {
		m.Read.Name = s.Value.Text
		m.w.entryNames = append(m.w.entryNames, entryName{s.Value.Text, label, s.Value.Pos})
		return
	}
	m.Read.Name, m.Read.Package = label, m.w.pkg.Path
	if len(label) > directive.MaxNameLength {
		m.errorf(pos, "the name of this method's keys has %d bytes and the limit is %d; choose a shorter one with name=", len(label), directive.MaxNameLength)
	}
}

// checkEntryNames refuses two methods that would read each other's entries.
func checkEntryNames(checkers []*checker) {
	first := map[string]entryName{}
	for _, c := range checkers {
		slices.SortStableFunc(c.entryNames, func(a, b entryName) int { return cmp.Compare(a.pos, b.pos) })
		for _, claim := range c.entryNames {
			if other, taken := first[claim.name]; taken {
				c.errorf(claim.pos, "%s and %s (%s) both have name=%s and would share entries; give each its own name",
					claim.method, other.method, c.where(other.pos), claim.name)
				continue
			}
			first[claim.name] = claim
		}
	}
}
