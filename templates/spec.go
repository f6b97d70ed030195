package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// A spec writes the methods of a read's call: see cached.Call.
type spec struct {
	*scope
	read     *read
	receiver string
	results  []string
	all      []jen.Code
}

func (r *read) newSpec() *spec {
	s := &spec{scope: r.newScope(nil), read: r}
	s.receiver = s.local("call")
	s.args, s.results = selected(s.receiver, r.argFields), selected(s.receiver, r.resultFields)
	s.ret, s.laterResults = s.results[0], s.results[1:]
	return s
}

func (s *spec) methods() []jen.Code {
	r := s.read
	if r.method.Batch == nil {
		s.load()
	}
	s.key()
	if r.If != nil {
		s.addWithContext("If", nil, jen.Bool(), jen.Return(jen.Id(s.conjunction(r.If))))
	}
	s.tags("Tags", false)
	s.tags("ResultTags", true)
	if r.NilIsNull {
		s.add("IsNil", nil, jen.Bool(), jen.Return(jen.Id(s.ret).Op("==").Nil()))
	}
	if r.IsNotFound != nil {
		s.addWithContext("Rebuild", nil, jen.Error(), jen.Return(s.expr(r.Rebuild)))
	}
	s.missing()
	s.until()
	s.unless()
	s.encodeAndDecode()
	s.ignore()
	s.watch()
	s.handles()
	s.detach()
	if r.Bloom != nil {
		s.list()
	}
	return s.all
}

// add adds a method around a body that has just been made.
func (s *spec) add(name string, params []jen.Code, result jen.Code, body ...jen.Code) {
	clear(s.uses)
	receiver := jen.Id(s.receiver).Op("*").Id(s.read.callType)
	s.all = append(s.all, jen.Func().Params(receiver).Id(name).Params(params...).Add(result).Block(body...))
}

// addWithContext puts a context first, which is blank if the body does not read it.
func (s *spec) addWithContext(name string, params []jen.Code, result jen.Code, body ...jen.Code) {
	ctx := s.named(model.Context, s.ctx).Add(s.context("Context"))
	s.add(name, append([]jen.Code{ctx}, params...), result, body...)
}

// pointerTo is the parameter list "name *T".
func pointerTo(name string, t jen.Code) []jen.Code { return []jen.Code{jen.Id(name).Op("*").Add(t)} }

func (s *spec) codec(name string) jen.Code { return s.Qual(codecPath, "codec", name) }

// origin returns the parameter in which the runtime passes the origin, and its assertion to the interface.
func (s *spec) origin() (param jen.Code, next *jen.Statement) {
	name := s.local("next")
	return jen.Id(name).Add(s.emptyInterface()), jen.Id(name).Assert(s.iface())
}

// emptyInterface is any, unless the package has declared that name.
func (n *names) emptyInterface() jen.Code {
	if n.pkg.Declared["any"] {
		return jen.Interface()
	}
	return jen.Any()
}

func (s *spec) load() {
	defer s.block()()
	m := s.read.method
	param, next := s.origin()
	assigned, err, result := ids(s.results...), jen.Nil(), jen.Error()
	if m.ReturnsErr {
		err = jen.Id(s.local("err"))
		assigned, result = append(assigned, err), jen.Params(err.Clone().Error())
	}
	s.uses[model.Context] = m.ContextAt >= 0
	s.addWithContext("Load", []jen.Code{param}, result,
		jen.List(assigned...).Op("=").Add(forward(next, m, s.ctx, s.args)), jen.Return(err))
}

func (s *spec) key() {
	defer s.block()()
	key := "_"
	if len(s.read.Key) > 0 {
		key = s.local("key")
	}
	s.addWithContext("Key", pointerTo(key, s.codec("Key")), nil, s.writeParts(key, s.read.Key)...)
}

func (s *spec) tags(name string, fromResult bool) {
	defer s.block()()
	tags := s.local("tags")
	var clauses []clause
	for _, call := range s.read.tagsFrom(fromResult) {
		clauses = append(clauses, s.writeTag(call, jen.Id(tags).Dot("Add").Call(jen.Lit(call.Name))))
	}
	if body := append(s.merge(clauses), s.tableTags(tags, s.read.Tables, fromResult)...); body != nil {
		s.addWithContext(name, pointerTo(tags, s.cached("Tags")), nil, body...)
	}
}

func addressOf(variable string) jen.Code { return jen.Op("&").Id(variable) }

func (s *spec) encodeAndDecode() {
	defer s.block()()
	r, e, d := s.read, s.local("e"), s.local("d")
	var encode []jen.Code
	// A decoder needs results that are zero.
	decode := []jen.Code{jen.Op("*").Id(s.receiver).Op("=").Add(r.newCall(s.args))}
	for i, result := range r.Results {
		encode = append(encode, jen.Add(s.codecs.Encoder(result)).Call(jen.Id(e), addressOf(s.results[i])))
		decode = append(decode, jen.Add(s.codecs.Decoder(result)).Call(jen.Id(d), addressOf(s.results[i])))
	}
	s.add("Encode", pointerTo(e, s.codec("Encoder")), nil, encode...)
	s.add("Decode", pointerTo(d, s.codec("Decoder")), nil, decode...)
}
