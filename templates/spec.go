package templates

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/templates/codecs"
)

// A spec writes the cached.ReadSpec of a read.
type spec struct {
	*scope
	read   *read
	fields fields
	// The parameters that its closures take the arguments and the results in.
	argsParam, resultParam string
}

func (r *read) newSpec() *spec {
	s := &spec{read: r}
	if len(r.Params) == 1 {
		param := r.Params[0]
		if r.method.Batch != nil {
			param.Name = "id"
		}
		s.scope = r.newScope([]model.Param{param})
		s.argsParam = s.args[0]
	} else {
		s.scope = r.newScope(nil)
		s.argsParam = s.local("args")
		for _, param := range r.Params {
			s.args = append(s.args, s.argsParam+"."+param.Name)
		}
	}
	s.resultParam = s.ret
	if r.resultStruct != "" {
		s.resultParam = s.local("result")
		results := r.unpack(s.resultParam)
		s.ret, s.laterResults = results[0], results[1:]
	}
	return s
}

func (s *spec) literal() jen.Code {
	r := s.read
	var tags, resultTags []*model.Call
	for _, tag := range r.Tags {
		if tag.Uses(model.Result) {
			resultTags = append(resultTags, tag)
		} else {
			tags = append(tags, tag)
		}
	}
	s.fields.set("Policy", s.policy(tags, resultTags))
	next := s.local("next")
	if r.method.Batch == nil {
		s.fields.set("Load", s.cached("Loader").Call(s.load(next)))
	}
	s.key()
	if r.If != nil {
		s.fields.set("If", s.closure(nil, nil, jen.Bool(), jen.Return(jen.Id(s.conjunction(r.If)))))
	}
	s.tags(tags, resultTags)
	s.nulls()
	s.codecFuncs()
	if r.Bloom != nil {
		s.fields.set("Bloom", s.bloom(next))
	}
	return s.fields.literal(s.cached("ReadSpec").Types(r.argsType(), r.resultType()))
}

func (s *spec) policy(tags, resultTags []*model.Call) jen.Code {
	r := s.read
	var policy fields
	policy.set("Name", jen.Lit(r.Name))
	policy.setIf(r.Package != "", "Package", r.Package)
	policy.set("Fingerprint", jen.Id(fmt.Sprintf("0x%016x", r.Fingerprint)))
	policy.set("TTL", s.duration(r.TTL))
	if r.HasNulls() || r.Batched {
		policy.set("NullTTL", s.duration(r.NullTTL))
	}
	policy.set("Stale", s.duration(r.Stale))
	policy.set("StaleIfError", s.duration(r.StaleIfError))
	policy.set("Local", s.duration(r.Local))
	policy.setIf(r.Jitter > 0, "Jitter", r.Jitter)
	policy.setIf(r.Secret, "Secret", true)
	policy.setIf(r.Grouped, "Grouped", true)
	policy.setIf(!r.method.ReturnsErr, "NoError", true)
	policy.set("TagNames", tagNames(tags))
	policy.set("ResultTagNames", tagNames(resultTags))
	policy.set("Scope", s.scopeFunc())
	return policy.literal(s.cached("Policy"))
}

func tagNames(tags []*model.Call) jen.Code {
	if tags == nil {
		return nil
	}
	var names []string
	for _, tag := range tags {
		names = append(names, tag.Name)
	}
	slices.Sort(names)
	return jen.Index().String().ValuesFunc(func(g *jen.Group) {
		for _, name := range slices.Compact(names) {
			g.Lit(name)
		}
	})
}

// closure writes func(ctx, before, args, after) results around a body that has
// just been made, leaving blank what that body does not read.
func (s *spec) closure(before, after, results jen.Code, body ...jen.Code) jen.Code {
	defer clear(s.uses)
	return jen.Func().Params(
		s.named(model.Context, s.ctx).Add(s.context("Context")),
		before,
		s.named(model.Argument, s.argsParam).Add(s.read.argsType()),
		after,
	).Add(results).Block(body...)
}

func (s *spec) load(next string) jen.Code {
	r, m := s.read, s.read.method
	s.uses[model.Context], s.uses[model.Argument] = m.ContextAt >= 0, len(m.Params) > 0
	call := forward(jen.Id(next), m, s.ctx, s.args)
	nextParam, results := jen.Id(next).Add(s.iface()), jen.Params(r.resultType(), jen.Error())
	switch {
	case r.resultStruct == "" && m.ReturnsErr:
		return s.closure(nextParam, nil, results, jen.Return(call))
	case r.resultStruct == "":
		return s.closure(nextParam, nil, results, jen.Return(call, jen.Nil()))
	}
	err, assigned := s.local("err"), r.unpack(s.resultParam)
	if m.ReturnsErr {
		assigned = append(assigned, err)
	}
	return s.closure(nextParam, nil, jen.Params(jen.Id(s.resultParam).Add(r.resultType()), jen.Id(err).Error()),
		jen.List(ids(assigned...)...).Op("=").Add(call), jen.Return(ids(s.resultParam, err)...))
}

func (s *spec) key() {
	if len(s.read.Key) == 0 {
		return
	}
	defer s.block()()
	key := s.local("key")
	body := s.writeParts(key, s.read.Key)
	s.fields.set("Key", s.closure(jen.Id(key).Op("*").Add(s.Qual(codecPath, "codec", "Key")), nil, jen.Null(), body...))
}

func (s *spec) tags(fromArgs, fromResult []*model.Call) {
	if len(s.read.Tags) == 0 {
		return
	}
	tags := s.local("tags")
	param := jen.Id(tags).Op("*").Add(s.cached("Tags"))
	add := func(calls []*model.Call) []jen.Code {
		defer s.block()()
		var clauses []clause
		for _, call := range calls {
			clauses = append(clauses, s.writeTag(call, jen.Id(tags).Dot("Add").Call(jen.Lit(call.Name))))
		}
		return s.merge(clauses)
	}
	if fromArgs != nil {
		s.fields.set("Tags", s.closure(param, nil, jen.Null(), add(fromArgs)...))
	}
	if fromResult != nil {
		s.fields.set("ResultTags", s.closure(param, jen.Id(s.resultParam).Add(s.read.resultType()), jen.Null(), add(fromResult)...))
	}
}

func (s *spec) nulls() {
	r := s.read
	if r.NilIsNull {
		s.fields.set("IsNil", oneLine(jen.Func().Params(jen.Id(s.resultParam).Add(r.resultType())).Bool(), jen.Return(jen.Id(s.ret).Op("==").Nil())))
	}
	if r.NotFound != nil {
		s.fields.set("NotFound", jen.Index().Error().ValuesFunc(func(g *jen.Group) {
			for _, sentinel := range r.NotFound {
				g.Add(s.expr(sentinel))
			}
		}))
	}
	if r.IsNotFound != nil {
		s.fields.set("IsNotFound", s.function(r.IsNotFound, s.Local("err"), jen.Error(), jen.Bool()))
		s.fields.set("Rebuild", s.closure(nil, nil, jen.Error(), jen.Return(s.expr(r.Rebuild))))
	}
}

func (s *spec) codecFuncs() {
	r := s.read
	if r.resultStruct == "" {
		s.fields.set("Encode", s.codecs.Encoder(r.Results[0]))
		s.fields.set("Decode", s.codecs.Decoder(r.Results[0]))
		if r.Local > 0 {
			s.fields.set("Copy", s.codecs.Copier(r.Results[0]))
		}
	} else {
		var results []codecs.Field
		for i, result := range r.Results {
			results = append(results, codecs.Field{Name: model.ResultName(i), Shape: result})
		}
		s.fields.set("Encode", s.codecs.StructEncoder(r.resultType(), results))
		s.fields.set("Decode", s.codecs.StructDecoder(r.resultType(), results))
		if r.Local > 0 {
			s.fields.set("Copy", s.codecs.StructCopier(r.resultType(), results))
		}
	}
	var copied []codecs.Field
	for i, argument := range r.Copies {
		if argument != nil {
			copied = append(copied, codecs.Field{Name: r.Params[i].Name, Shape: argument})
		}
	}
	switch {
	case copied == nil:
	case r.argsStruct == "":
		s.fields.set("CopyArgs", s.codecs.Copier(copied[0].Shape))
	default:
		s.fields.set("CopyArgs", s.codecs.StructCopier(r.argsType(), copied))
	}
}
