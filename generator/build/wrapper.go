package build

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/gotypes"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
)

// A wrapper is an interface with a wrap directive, being built.
type wrapper struct {
	*builder
	decl    annotatedType
	model   *model.Wrapper
	members []member
	layers  []annotatedType // decl, and the wrapped interfaces that it embeds

	methods []*method
	byName  map[string]*method
	reads   []*method
	added   map[string]bool // names of the methods that the wrapper adds
	tagUses []*tagUse
}

func (b *builder) newWrapper(file *load.File, decl *directive.Type) *wrapper {
	name := decl.Spec.Name
	object, _ := b.pkg.Types.Scope().Lookup(name.Name).(*types.TypeName)
	if object == nil || object.Pos() != name.Pos() {
		b.errorf(name.Pos(), "%s does not name this type; give the interface a name of its own", name.Name)
		return nil
	}
	sets := methodSets{builder: b, known: map[*types.Interface][]member{}}
	w := &wrapper{
		builder: b, decl: annotatedType{load.Site{Package: b.pkg, File: file}, decl}, members: sets.of(object.Type()),
		byName: map[string]*method{}, added: map[string]bool{},
	}
	iface, isInterface := object.Type().Underlying().(*types.Interface)
	switch {
	case b.reportTypeErrors(decl.Spec):
	case !isInterface && object.Type().Underlying() != types.Typ[types.Invalid]:
		b.errorf(decl.Wrap.Pos, "%s is not an interface; declare an interface with its methods and wrap that",
			name.Name)
	case decl.Spec.TypeParams != nil:
		b.errorf(decl.Wrap.Pos, "%s is generic; wrap an interface that embeds it with type arguments", name.Name)
	case isInterface && !iface.IsMethodSet():
		b.errorf(decl.Wrap.Pos, "%s is a type constraint; wrap an interface that has only methods", name.Name)
	case sets.invalid:
		b.errorf(name.Pos(), "%s depends on a type that does not compile%s", name.Name, b.pkg.LikelyCause())
	case len(w.members) == 0:
		b.errorf(decl.Wrap.Pos, "%s has no methods; add one, or remove the directive", name.Name)
	default:
		w.model = &model.Wrapper{Interface: object, Label: b.pkg.Types.Name() + "." + name.Name}
		w.chooseNames()
		return w
	}
	return nil
}

// reportTypeErrors reports the errors inside a declaration. Those elsewhere in
// the package are not the generator's concern.
func (b *builder) reportTypeErrors(decl ast.Node) (found bool) {
	for _, err := range b.pkg.TypeErrors {
		if decl.Pos() <= err.Pos && err.Pos < decl.End() && err.Msg[0] != '\t' {
			b.errorf(err.Pos, "%s; the interface must compile before it can be wrapped", diag.OneLine(err.Msg))
			found = true
		}
	}
	return found
}

func (w *wrapper) chooseNames() {
	name := model.Capitalize(w.model.Interface.Name())
	w.model.Type, w.model.Constructor = "cached"+name, "newCached"+name
	if w.model.Interface.Exported() {
		w.model.Type, w.model.Constructor = "Cached"+name, "NewCached"+name
	}
	for _, generated := range []string{w.model.Type, w.model.Constructor} {
		if pos, taken := w.declared[generated]; taken {
			w.errorf(w.decl.Wrap.Pos, "the wrapper needs the name %s, which is declared at %s; rename or remove that",
				generated, w.where(pos))
		}
		w.declared[generated] = w.decl.Wrap.Pos
	}
}

// addMethod names a method that the wrapper has beyond the interface's.
func (w *wrapper) addMethod(pos token.Pos, prefix, subject string, exported bool) string {
	name := prefix + model.Capitalize(subject)
	if !exported {
		name = model.Unexport(prefix) + model.Capitalize(subject)
	}
	if w.byName[name] != nil || w.added[name] {
		w.errorf(pos, "the wrapper would have two methods called %s, since it adds one for %s; rename one of them",
			name, subject)
	}
	w.added[name] = true
	return name
}

func (w *wrapper) reportNoMethod(pos token.Pos, name, remedy string) {
	w.errorf(pos, "%s has no method %s; %s", w.model.Interface.Name(), name,
		diag.Remedy(name, maps.Keys(w.byName), remedy))
}

// build works in passes, because a method may refer to one declared after it.
func (w *wrapper) build() {
	w.readWrapOptions()
	for _, member := range w.members {
		m := w.newMethod(member)
		w.methods = append(w.methods, m)
		w.byName[m.Name] = m
		w.model.Methods = append(w.model.Methods, m.Method)
	}
	for _, pass := range []func(*method){
		(*method).buildGet, (*method).buildBatch, (*method).buildWrite, (*method).buildTables,
		(*method).finishRead, (*method).checkLeaks, (*method).checkQueryText,
	} {
		for _, m := range w.methods {
			if !m.broken {
				pass(m)
			}
		}
	}
	w.checkTablesAreNamed()
	w.checkDefaultIgnores()
	w.addTagEvictions()
}

func (w *wrapper) readWrapOptions() {
	w.layers = []annotatedType{w.decl}
	for _, member := range w.members {
		for _, outer := range member.defaults {
			if !slices.Contains(w.layers, outer) {
				w.layers = append(w.layers, outer)
			}
		}
	}
	for _, layer := range w.layers {
		if shared := layer.Wrap.Options["shared"]; shared != nil {
			for _, tag := range shared.Items {
				w.model.Shared = append(w.model.Shared,
					model.SharedTag{Name: tag.Text, Pos: tag.Pos, Own: layer == w.decl})
			}
		}
		option := layer.Wrap.Options["scope"]
		if option == nil {
			continue
		}
		scope := w.exprs.Env(layer.site).Value(option.Value,
			gotypes.Func(w.program.Context(), types.Typ[types.String], gotypes.Error), "scope")
		switch {
		case scope == nil:
		case w.model.Scope == nil:
			w.model.Scope = scope
		case scope.Code.Canonical() != w.model.Scope.Code.Canonical():
			w.errorf(w.decl.Wrap.Pos,
				"%s has scope=%s but embeds %s, which has scope=%s; use one scope function for both",
				w.model.Interface.Name(), w.model.Scope.Source, layer.Spec.Name.Name, scope.Source)
		}
	}
}
