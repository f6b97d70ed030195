// Package syntax has helpers for PostgreSQL's parse trees.
package syntax

import (
	"reflect"

	"github.com/sqlc-dev/oliphant/ast"
)

// A Message is a pointer to any struct of a parse tree.
type Message interface{ ProtoMessage() }

// Inspect calls visit for root and, unless that returns false, for all that is under it.
// It works by reflection, so no kind of node can be missed.
func Inspect(root Message, visit func(Message) bool) {
	inspect(reflect.ValueOf(root), visit)
}

func inspect(value reflect.Value, visit func(Message) bool) {
	switch value.Kind() {
	case reflect.Interface:
		inspect(value.Elem(), visit)
	case reflect.Slice:
		for i := range value.Len() {
			inspect(value.Index(i), visit)
		}
	case reflect.Pointer:
		if value.IsNil() {
			return
		}
		// A Node only wraps what it holds.
		message, ok := value.Interface().(Message)
		if _, wraps := message.(*ast.Node); ok && !wraps && !visit(message) {
			return
		}
		fields := value.Elem()
		for i := range fields.NumField() {
			if field := fields.Field(i); field.CanInterface() {
				inspect(field, visit)
			}
		}
	default:
	}
}

// Unwrap returns what a node holds, or nil.
func Unwrap(node *ast.Node) Message {
	var held Message
	Inspect(node, func(message Message) bool {
		held = message
		return false
	})
	return held
}

// Kind names the type of a message, as in "DoStmt".
func Kind(message Message) string {
	return reflect.TypeOf(message).Elem().Name()
}

// Strings returns the text of each node: the parts of a dotted name, or a list of names.
func Strings(nodes []*ast.Node) []string {
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		texts[i] = node.GetString_().GetSval()
	}
	return texts
}

// Last returns a dotted name without its qualifiers.
func Last(name []*ast.Node) string {
	if len(name) == 0 {
		return ""
	}
	return name[len(name)-1].GetString_().GetSval()
}

// Option returns the argument of the named option, and whether the option is there.
func Option(options []*ast.Node, name string) (*ast.Node, bool) {
	for _, node := range options {
		if option := node.GetDefElem(); option.GetDefname() == name {
			return option.Arg, true
		}
	}
	return nil, false
}
