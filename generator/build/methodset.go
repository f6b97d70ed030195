package build

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
)

// A member is a method of an interface with the directives that apply to it.
type member struct {
	fn         *types.Func
	site       load.Site
	directives []*directive.Directive
	defaults   []annotatedType // the wrapped interfaces around it, innermost first
	rival      *member         // another embedded declaration, with other directives
}

func (m member) within(outer annotatedType) member {
	known := slices.ContainsFunc(m.defaults, func(t annotatedType) bool { return t.Type == outer.Type })
	if outer.Type != nil && outer.Wrap != nil && !known {
		m.defaults = append(slices.Clip(m.defaults), outer)
	}
	return m
}

func (m member) sameDirectives(other member) bool {
	return slices.EqualFunc(m.directives, other.directives, func(a, b *directive.Directive) bool {
		return a.Text == b.Text
	})
}

// A methodSets walks embedded interfaces, each once.
type methodSets struct {
	*builder
	known   map[*types.Interface][]member
	invalid bool // an embedded type did not type-check, so methods are missing
}

// of returns the methods of t: those of embedded interfaces, then its own, in
// the order of the source.
func (s *methodSets) of(t types.Type) []member {
	iface, ok := t.Underlying().(*types.Interface)
	if !ok {
		s.invalid = true
		return nil
	}
	members, ok := s.known[iface]
	if !ok {
		s.known[iface] = nil // an interface that embeds itself is a type error
		members = s.collect(iface)
		s.known[iface] = members
	}
	members = slices.Clone(members)
	for _, name := range typeNames(t) {
		outer := s.indexOf(name.Pkg()).types[name.Name()]
		for i := range members {
			members[i] = members[i].within(outer)
		}
	}
	return members
}

// typeNames returns the names that t goes by, from the defined type out to the
// last alias.
func typeNames(t types.Type) []*types.TypeName {
	switch t := t.(type) {
	case *types.Alias:
		return append(typeNames(t.Rhs()), t.Obj())
	case *types.Named:
		return []*types.TypeName{t.Obj()}
	}
	return nil
}

func (s *methodSets) collect(iface *types.Interface) []member {
	var members []member
	at := map[string]int{}
	add := func(m member, redeclares bool) {
		i, seen := at[m.fn.Id()]
		switch {
		case !seen:
			at[m.fn.Id()] = len(members)
			members = append(members, m)
		case redeclares || members[i].directives == nil:
			members[i] = m
		case m.directives != nil && !m.sameDirectives(members[i]):
			members[i].rival = &m
		case m.rival != nil:
			members[i].rival = m.rival
		}
	}
	for embedded := range iface.EmbeddedTypes() {
		for _, m := range s.of(embedded) {
			add(m, false)
		}
	}
	fset := s.program.Fset
	for _, fn := range slices.SortedStableFunc(iface.ExplicitMethods(), func(a, b *types.Func) int {
		return cmp.Compare(fset.Position(a.Pos()).Line, fset.Position(b.Pos()).Line)
	}) {
		add(s.declared(fn), true)
	}
	return members
}

func (s *methodSets) declared(fn *types.Func) member {
	found, ok := s.indexOf(fn.Pkg()).methods[keyOf(s.program.Fset, fn.Pos(), fn.Name())]
	if !ok {
		return member{fn: fn}
	}
	s.reached[found.owner.Type] = true
	return member{fn: fn, site: found.owner.site, directives: found.Directives}.within(found.owner)
}
