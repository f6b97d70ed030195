package schema

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// A Level says how much running some code can do. Each includes those before it.
type Level int

// The levels.
const (
	Pure         Level = iota
	Varies             // its result can change, as with the clock or a table, but it writes no table
	Unknown            // it calls a function that is neither built in nor in the schema
	Writes             // it writes some table
	RunsAnything       // it runs DDL or dynamic SQL, or is in a language that is not understood
)

// An Effect is the worst that some code can do, and the part of it that does so.
type Effect struct {
	Level Level
	Cause string // as in "now()"
}

func (e Effect) worst(other Effect) Effect {
	if other.Level > e.Level {
		return other
	}
	return e
}

// A cast is one that the schema creates.
type cast struct{ target, function string }

// Effect returns what the functions, operators and casts in a tree can do. It leaves
// the tables that the tree itself reads and writes to the caller.
func (s *Schema) Effect(tree syntax.Message) Effect {
	return s.treeEffect(tree, map[*Function]bool{})
}

// CallEffect returns what a call can do, whichever function of that name it reaches.
func (s *Schema) CallEffect(name string) Effect { return s.callEffect(name, map[*Function]bool{}) }

// FunctionEffect returns what one function can do.
func (s *Schema) FunctionEffect(function *Function) Effect {
	return Effect{s.functionLevel(function, map[*Function]bool{}), function.Name + "()"}
}

func (s *Schema) treeEffect(tree syntax.Message, seen map[*Function]bool) Effect {
	var effect Effect
	call := func(names ...string) {
		for _, name := range names {
			effect = effect.worst(s.callEffect(name, seen))
		}
	}
	syntax.Inspect(tree, func(node syntax.Message) bool {
		switch node := node.(type) {
		case *ast.FuncCall:
			// With two arguments, age does not look at the clock.
			if name := syntax.Last(node.Funcname); name != "age" || len(node.Args) != 2 {
				call(name)
			}
		case *ast.A_Expr:
			call(s.operators[syntax.Last(node.Name)]...)
		case *ast.SubLink:
			call(s.operators[syntax.Last(node.OperName)]...)
		case *ast.TypeCast:
			target := s.Type(node.TypeName).Name
			for _, cast := range s.casts {
				if cast.target == target && cast.function != "" {
					call(cast.function)
				}
			}
			if catalogTypes[target] {
				effect = effect.worst(Effect{Varies, "a cast to " + target})
			}
		case *ast.SQLValueFunction:
			name := strings.TrimSuffix(strings.TrimPrefix(node.Op.String(), "SVFOP_"), "_N")
			effect = effect.worst(Effect{Varies, name})
		case *ast.A_Const:
			word, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(node.GetSval().GetSval())), " ")
			if clockWords[word] {
				effect = effect.worst(Effect{Varies, "'" + word + "'"})
			}
		}
		return true
	})
	return effect
}

var catalogTypes = set(`regclass regnamespace regproc regprocedure regrole regtype`)

func (s *Schema) callEffect(name string, seen map[*Function]bool) Effect {
	level := builtinLevel(name)
	if level == Unknown && len(s.functions[name]) > 0 {
		level = Pure
	}
	for _, function := range s.functions[name] {
		level = max(level, s.functionLevel(function, seen))
	}
	return Effect{level, name + "()"}
}

// functionLevel follows calls by name, as PostgreSQL does each time that the function runs.
func (s *Schema) functionLevel(function *Function, seen map[*Function]bool) Level {
	if seen[function] {
		return Pure // Its level is already part of the answer.
	}
	seen[function] = true
	level := function.level
	for _, tree := range function.trees {
		level = max(level, s.treeEffect(tree, seen).Level)
	}
	if function.readOnly && (function.level > Varies || level == Unknown) {
		return Varies // PostgreSQL does not let it write.
	}
	return level
}

// DefinesOperator reports whether the schema gives an operator a meaning of its own, for some types.
func (s *Schema) DefinesOperator(name string) bool { return len(s.operators[name]) > 0 }
