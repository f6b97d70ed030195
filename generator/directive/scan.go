package directive

import (
	"go/ast"
	"slices"

	"github.com/cachegen/cachegen/generator/diag"
)

// File holds the directives of one source file, by what they are written on.
type File struct {
	Types   []*Type
	Imports []*Directive
	Codecs  []*Directive
	Tables  []*Directive // schema, table and cascade
}

// A Type is a type declaration with a directive on itself or on a method.
type Type struct {
	Spec    *ast.TypeSpec
	Wrap    *Directive // or nil
	Methods []*Method
}

// A Method is a method of an interface that has directives.
type Method struct {
	Field      *ast.Field
	Directives []*Directive
}

// Empty reports whether the file has no directives.
func (f *File) Empty() bool { return len(f.Types)+len(f.Imports)+len(f.Codecs)+len(f.Tables) == 0 }

// Wraps reports whether the file asks for a wrapper.
func (f *File) Wraps() bool {
	return slices.ContainsFunc(f.Types, func(t *Type) bool { return t.Wrap != nil })
}

// OnTypes returns the directives that are written on the file's interfaces and their methods.
func (f *File) OnTypes() []*Directive {
	var all []*Directive
	for _, t := range f.Types {
		if t.Wrap != nil {
			all = append(all, t.Wrap)
		}
		for _, m := range t.Methods {
			all = append(all, m.Directives...)
		}
	}
	return all
}

// Scan parses the directives of a file, and reports those that are misplaced or
// nearly directives.
func Scan(syntax *ast.File, problems *diag.List) *File {
	s := scanner{problems: problems, claimed: map[*ast.CommentGroup]bool{}}
	for _, decl := range syntax.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok {
					s.typeSpec(decl, spec)
				}
			}
		}
	}
	// sqlc repeats each query's comments on the method that implements it.
	s.allowStray = ast.IsGenerated(syntax)
	for _, group := range syntax.Comments {
		if !s.claimed[group] {
			s.comments(group, onFile)
			s.strayNearMisses(group)
		}
	}
	return &s.file
}

type scanner struct {
	file       File
	problems   *diag.List
	claimed    map[*ast.CommentGroup]bool
	allowStray bool
	annotated  []*ast.TypeSpec
}

func (s *scanner) typeSpec(decl *ast.GenDecl, spec *ast.TypeSpec) {
	t := &Type{Spec: spec}
	doc := spec.Doc
	if !decl.Lparen.IsValid() {
		doc = decl.Doc
	}
	for _, d := range s.comments(doc, onInterface) {
		if t.Wrap != nil {
			s.problems.Addf(d.Pos, "%s has a second wrap directive; put all its options on one line", spec.Name.Name)
			continue
		}
		t.Wrap = d
	}
	if body, ok := ast.Unparen(spec.Type).(*ast.InterfaceType); ok {
		for _, field := range body.Methods.List {
			if len(field.Names) == 0 {
				continue
			}
			if directives := s.comments(field.Doc, onMethod); len(directives) > 0 {
				t.Methods = append(t.Methods, &Method{field, directives})
			}
		}
	}
	if t.Wrap != nil || len(t.Methods) > 0 {
		s.annotated = append(s.annotated, spec)
		s.file.Types = append(s.file.Types, t)
	}
}

// comments returns the directives in group that belong on the given place.
func (s *scanner) comments(group *ast.CommentGroup, at place) []*Directive {
	if group == nil {
		return nil
	}
	s.claimed[group] = true
	bare := at == onMethod && !slices.ContainsFunc(group.List, func(comment *ast.Comment) bool {
		_, isDirective := cutPrefix(comment.Text)
		return isDirective
	})
	var found []*Directive
	for _, comment := range group.List {
		body, ok := cutPrefix(comment.Text)
		rule, known := verbs[verbOf(body)]
		switch {
		case s.allowStray && (!ok || !known || rule.place != onFile):
		case !ok:
			if s.nearMiss(comment, at, bare) {
				found = append(found, &Directive{Pos: comment.Pos(), Broken: true})
			}
		case !known && at != onMethod && isProse(comment.Text, Verb(withoutInvisible(string(verbOf(body))))):
		case known && rule.place == onFile:
			s.fileDirective(Parse(comment.Text, comment.Pos(), s.problems))
		case known && rule.place != at:
			s.detached(comment, verbOf(body))
		default:
			found = append(found, Parse(comment.Text, comment.Pos(), s.problems))
		}
	}
	if found != nil {
		s.continuations(group)
	}
	return found
}

func (s *scanner) fileDirective(d *Directive) {
	switch {
	case d.Verb != Import && d.Verb != Codec:
		s.file.Tables = append(s.file.Tables, d)
	case d.Broken:
	case d.Verb == Import:
		s.file.Imports = append(s.file.Imports, d)
	default:
		s.file.Codecs = append(s.file.Codecs, d)
	}
}

func (s *scanner) detached(comment *ast.Comment, verb Verb) {
	owner := "a method of a top-level interface"
	if verb == Wrap {
		owner = "a top-level interface type"
	}
	s.problems.Addf(comment.Pos(), "//cache:%s is not attached to %s; put it on the line directly above one",
		verb, owner)
}
