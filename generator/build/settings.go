package build

import (
	"time"

	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
)

// settings are the options that apply to a method: its own, then those of the
// wrap directives around it, innermost first.
type settings []layer

type layer struct {
	site load.Site
	*directive.Directive
}

// A setting is an option and where it was written.
type setting struct {
	*directive.Option
	site  load.Site
	depth int // 0 on the method itself
}

func (s *setting) own() bool { return s != nil && s.depth == 0 }

func (m *method) settingsOf(d *directive.Directive) settings {
	s := settings{{m.site, d}}
	for _, outer := range m.defaults {
		s = append(s, layer{outer.site, outer.Wrap})
	}
	return s
}

// wrapOption returns an option of the nearest wrap directive that has it, or nil.
func (m *method) wrapOption(name string) *directive.Option {
	for _, outer := range m.defaults {
		if option := outer.Wrap.Options[name]; option != nil {
			return option
		}
	}
	return nil
}

// all returns every setting of an option whose values add up.
func (s settings) all(name string) []*setting {
	var found []*setting
	for depth, layer := range s {
		if option := layer.Options[name]; option != nil {
			found = append(found, &setting{option, layer.site, depth})
		}
	}
	return found
}

// get returns the nearest setting of an option, or nil.
func (s settings) get(name string) *setting {
	if found := s.all(name); found != nil {
		return found[0]
	}
	return nil
}

func (s settings) duration(name string, otherwise time.Duration) time.Duration {
	if found := s.get(name); found != nil {
		return found.Duration
	}
	return otherwise
}

func (s settings) share(name string, otherwise float64) float64 {
	if found := s.get(name); found != nil {
		return found.Share
	}
	return otherwise
}
