package build

import (
	"go/types"
	"slices"
	"time"

	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/model"
)

const (
	defaultBloomSize    = 1_000_000
	defaultBloomFPP     = 0.03
	defaultBloomRebuild = time.Hour
)

func (m *method) buildBloom() {
	s := m.settings.get("bloom")
	if s == nil {
		for _, name := range []string{"bloomsize", "bloomfpp", "bloomrebuild"} {
			if stray := m.settings.get(name); stray.own() {
				m.errorf(stray.Name.Pos,
					"%s has no effect without bloom=; name the method that lists all keys, or remove it", name)
			}
		}
		return
	}
	bloom := &model.Bloom{
		Pos:       s.Name.Pos,
		Rebuilder: m.w.addMethod(s.Name.Pos, "RebuildBloom", m.Name, m.fn.Exported()),
		Param:     slices.Index(m.ignored, false),
		Size:      defaultBloomSize,
		FPP:       m.settings.share("bloomfpp", defaultBloomFPP),
		Rebuild:   m.settings.duration("bloomrebuild", defaultBloomRebuild),
	}
	if size := m.settings.get("bloomsize"); size != nil {
		bloom.Size = size.Count
	}
	switch {
	case !m.Read.NilIsNull && (!m.ReturnsErr || m.settings.get("notfound") == nil):
		m.errorf(s.Name.Pos, "%s cannot say that there is no such row, which is all that a Bloom filter answers; "+
			"add notfound=, or return a pointer", m.Name)
	case m.keyUsesCtx:
		m.errorf(s.Name.Pos, "the key of %s reads the context, so a list of arguments cannot fill its Bloom filter; "+
			"use scope= instead", m.Name)
	case bloom.Param < 0 || slices.Contains(m.ignored[bloom.Param+1:], false):
		m.errorf(s.Name.Pos, "bloom needs a getter with exactly one argument in its key; "+
			"gather the arguments of %s in a struct that %s lists",
			m.Name, s.Value.Text)
	case m.checkListing(s, bloom):
		m.Read.Bloom = bloom
	}
}

func (m *method) checkListing(s *setting, bloom *model.Bloom) bool {
	list, want := m.w.byName[s.Value.Text], m.Params[bloom.Param].Type
	if list == nil {
		m.w.reportNoMethod(s.Value.Pos, s.Value.Text, "add a method that lists all keys")
		return false
	}
	bloom.List = list.Method
	var listed types.Type
	if len(list.Results) == 1 && (len(list.Params) == 0 || len(list.Params) == 1 && list.Variadic) {
		if slice, ok := list.Results[0].Underlying().(*types.Slice); ok {
			listed = slice.Elem()
		} else if types.Identical(list.Results[0].Underlying(), gotypes.Func(yieldType(want))) {
			listed, bloom.Iterates = want, true
		}
	}
	if listed == nil || !types.AssignableTo(listed, want) {
		m.errorf(s.Value.Pos, "%s does not list the keys of %s; "+
			"it must take only a context, and return ([]%s, error) or iter.Seq2[%[3]s, error]",
			list.Name, m.Name, m.w.typeName(want))
		return false
	}
	return true
}

func yieldType(key types.Type) types.Type {
	return types.NewSignatureType(nil, nil, nil, gotypes.Tuple(key, gotypes.Error),
		gotypes.Tuple(types.Typ[types.Bool]), false)
}
