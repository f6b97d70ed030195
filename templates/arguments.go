package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/shape"
)

// This file writes the methods of a call that look after its arguments and its context.

// ignore evaluates the expressions of ignore=, so that the runtime sees which context values they read.
func (s *spec) ignore() {
	var body []jen.Code
	for _, ignored := range s.read.Ignore {
		blanks := ids("_")
		if values, several := ignored.Type.(*types.Tuple); several {
			blanks = slices.Repeat(blanks, values.Len())
		}
		discard := jen.List(blanks...).Op("=").Add(s.expr(ignored))
		body = append(body, s.guarded(ignored.Guards, []jen.Code{discard})...)
	}
	if body != nil {
		s.addWithContext("Ignore", nil, nil, body...)
	}
}

// watch writes out what the origin could fill in the arguments.
func (s *spec) watch() {
	if s.read.Watched == nil {
		return
	}
	defer s.block()()
	key := s.local("key")
	s.add("Watch", pointerTo(key, s.codec("Key")), nil, s.writeParts(key, s.read.Watched)...)
}

// handles lists the arguments that may be transactions.
func (s *spec) handles() {
	if list := s.handlesAmong(s.read.Params, s.args); list != nil {
		s.add("Handles", nil, jen.Index().Add(s.emptyInterface()), jen.Return(list))
	}
}

// handlesAmong returns a []any of the args whose params are database handles, or nil.
func (n *names) handlesAmong(params []model.Param, args []string) jen.Code {
	var found []jen.Code
	for i, param := range params {
		if shape.IsHandle(param.Type) {
			found = append(found, jen.Id(args[i]))
		}
	}
	if found == nil {
		return nil
	}
	return jen.Index().Add(n.emptyInterface()).Values(found...)
}

// detach clones the arguments, strings included, for a load that outlives its caller.
func (s *spec) detach() {
	var body []jen.Code
	for i, argument := range s.read.Copies {
		if argument != nil {
			body = append(body, s.codecs.Clone(addressOf(s.args[i]), argument)...)
		}
	}
	if body != nil {
		s.add("Detach", nil, nil, body...)
	}
}
