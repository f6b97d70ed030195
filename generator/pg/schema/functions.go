package schema

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachegen/cachegen/generator/pg/syntax"
)

// A Function is a function or a procedure that the schema creates.
type Function struct {
	Name string
	body

	schema     string
	arguments  []string // their types
	readOnly   bool     // it is declared IMMUTABLE or STABLE
	returnsSet bool
}

func (s *Schema) createFunction(stmt *ast.CreateFunctionStmt) {
	schema, name := qualified(syntax.Strings(stmt.Funcname))
	function := &Function{
		Name:       name,
		schema:     cmp.Or(schema, s.searchPath[0]),
		body:       analyseBody(stmt),
		returnsSet: stmt.ReturnType.GetSetof(),
	}
	function.setVolatility(stmt.Options)
	for _, node := range stmt.Parameters {
		parameter := node.GetFunctionParameter()
		if parameter.Mode != ast.FunctionParameterMode_FUNC_PARAM_OUT &&
			parameter.Mode != ast.FunctionParameterMode_FUNC_PARAM_TABLE {
			function.arguments = append(function.arguments, s.Type(parameter.ArgType).Name)
		}
		function.trees = append(function.trees, parameter.Defexpr)
	}
	for _, earlier := range s.functions[name] {
		if earlier.schema == function.schema && slices.Equal(earlier.arguments, function.arguments) {
			*earlier = *function // Triggers point to it.
			return
		}
	}
	s.functions[name] = append(s.functions[name], function)
}

func (f *Function) setVolatility(options []*ast.Node) {
	if volatility, ok := syntax.Option(options, "volatility"); ok {
		f.readOnly = objectName(volatility) != "volatile"
	}
}

func (s *Schema) alterFunction(stmt *ast.AlterFunctionStmt) {
	for _, function := range s.functionsNamed(stmt.Func) {
		function.setVolatility(stmt.Actions)
	}
}

func (s *Schema) functionsNamed(object *ast.ObjectWithArgs) []*Function {
	schema, name := qualified(syntax.Strings(object.Objname))
	var arguments []string
	for _, node := range object.Objargs {
		arguments = append(arguments, s.Type(node.GetTypeName()).Name)
	}
	var found []*Function
	for _, function := range s.functions[name] {
		visible := function.schema == schema || schema == "" && slices.Contains(s.searchPath, function.schema)
		if visible && (object.ArgsUnspecified || slices.Equal(function.arguments, arguments)) {
			found = append(found, function)
		}
	}
	return found
}

func (s *Schema) renameFunction(object *ast.ObjectWithArgs, name string) {
	for _, function := range s.functionsNamed(object) {
		// Views and defaults still call it, under the old name in their trees.
		alias := *function
		alias.schema = ""
		s.functions[function.Name] = append(without(s.functions[function.Name], function), &alias)
		function.Name = name
		s.functions[name] = append(s.functions[name], function)
	}
}

// dropFunction also drops the triggers that run it, as CASCADE does.
func (s *Schema) dropFunction(object *ast.ObjectWithArgs) {
	for _, function := range s.functionsNamed(object) {
		s.functions[function.Name] = without(s.functions[function.Name], function)
		for _, relation := range s.Relations {
			relation.Triggers = slices.DeleteFunc(relation.Triggers, func(trigger *Trigger) bool {
				return trigger.Function == function
			})
		}
	}
}

// triggerFunction returns the function that CREATE TRIGGER names.
func (s *Schema) triggerFunction(name []*ast.Node, arguments []string) *Function {
	switch found := s.functionsNamed(&ast.ObjectWithArgs{Objname: name}); len(found) {
	case 0:
	case 1:
		return found[0]
	default:
		return &Function{Name: syntax.Last(name), body: opaque}
	}
	function := &Function{Name: syntax.Last(name)}
	switch function.Name {
	case "suppress_redundant_updates_trigger":
	case "moddatetime", "insert_username", "tsvector_update_trigger", "tsvector_update_trigger_column":
		function.sets = arguments[:min(1, len(arguments))]
	default:
		function.body = opaque
	}
	return function
}
