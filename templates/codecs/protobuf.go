package codecs

import "github.com/dave/jennifer/jen"

// Emitted code calls the user's own protobuf module, so that the runtime need not depend on it. A message may lack
// required fields, as the origin's did.

func (s *Set) proto(name string) *jen.Statement {
	return jen.Add(s.names.Qual("google.golang.org/protobuf/proto", "proto", name))
}

// marshalMessage returns a func(proto.Message) ([]byte, error).
func (s *Set) marshalMessage() jen.Code {
	return s.declare("marshalMessage", nil, func() jen.Code {
		options := s.proto("MarshalOptions").Values(jen.Id("AllowPartial").Op(":").True(),
			jen.Id("Deterministic").Op(":").True())
		return jen.Params(s.local("v").Add(s.proto("Message"))).Params(jen.Index().Byte(), jen.Error()).
			Block(jen.Return(options.Dot("Marshal").Call(s.local("v"))))
	})
}

// messageDecoder returns a func(*codec.Decoder, proto.Message).
func (s *Set) messageDecoder() *jen.Statement {
	return s.declare("decodeMessage", nil, func() jen.Code {
		options := s.proto("UnmarshalOptions").Values(jen.Id("AllowPartial").Op(":").True())
		unmarshal := jen.Func().Params(s.local("data").Index().Byte()).Error().
			Block(jen.Return(options.Dot("Unmarshal").Call(s.local("data"), s.local("v"))))
		return jen.Params(s.local("d").Op("*").Add(s.codec("Decoder")), s.local("v").Add(s.proto("Message"))).
			Block(s.local("d").Dot("Marshaled").Call(unmarshal))
	})
}
