package templates

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// policy writes the cached.Policy of a read.
func (r *read) policy() jen.Code {
	s := r.newScope(nil)
	var policy fields
	policy.set("Name", jen.Lit(r.Name))
	policy.setIf(r.Package != "", "Package", r.Package)
	policy.set("Fingerprint", jen.Id(fmt.Sprintf("0x%016x", r.Fingerprint)))
	policy.set("TTL", s.duration(r.TTL))
	if r.HasNulls() || r.Batched {
		policy.set("NullTTL", s.duration(r.NullTTL))
	}
	policy.set("StaleIfError", s.duration(r.StaleIfError))
	policy.setIf(r.Jitter > 0, "Jitter", r.Jitter)
	if r.Stale > 0 {
		policy.set("Stale", s.optional("refresh", "StaleFor").Call(s.duration(r.Stale)))
	}
	if r.Local > 0 {
		policy.set("Local", s.optional("local", "For").Call(s.duration(r.Local)))
	}
	if r.Bloom != nil {
		policy.set("Bloom", s.bloomOptions(r.Bloom))
	}
	policy.setIf(r.Secret, "Secret", true)
	policy.setIf(r.Grouped, "Grouped", true)
	policy.setIf(!r.method.ReturnsErr, "NoError", true)
	policy.setIf(r.IgnoreContext, "IgnoreContext", true)
	policy.set("TagNames", r.tagNames())
	policy.set("ResultTags", r.resultTags())
	policy.set("Scope", s.scopeFunc())
	if r.NotFound != nil {
		sentinels := jen.Index().Error().ValuesFunc(func(g *jen.Group) {
			for _, sentinel := range r.NotFound {
				g.Add(s.expr(sentinel))
			}
		})
		policy.set("NotFound", oneLine(jen.Func().Params().Index().Error(), jen.Return(sentinels)))
	}
	if r.IsNotFound != nil {
		policy.set("IsNotFound", s.function(r.IsNotFound, s.Local("err"), jen.Error(), jen.Bool()))
	}
	return policy.literal(jen.Op("&").Add(s.cached("Policy")))
}

// tagsFrom returns the read's tags that use its result, or those that do not.
func (r *read) tagsFrom(result bool) []*model.Call {
	return slices.DeleteFunc(slices.Clone(r.Tags), func(tag *model.Call) bool {
		return tag.Uses(model.Result) != result
	})
}

func namesOf(tags []*model.Call) (names []string) {
	for _, tag := range tags {
		names = append(names, tag.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *read) tagNames() jen.Code {
	names := append(namesOf(r.tagsFrom(false)), tableTagNames(r.Tables)...)
	if names == nil {
		return nil
	}
	return jen.Index().String().Values(filledLines(names)...)
}

func (r *read) resultTags() jen.Code {
	var tags []jen.Code
	for _, name := range namesOf(r.tagsFrom(true)) {
		tags = append(tags, jen.Values(jen.Id("Name").Op(":").Lit(name)))
	}
	tags = append(tags, tableResultTags(r.Tables)...)
	if tags == nil {
		return nil
	}
	return jen.Index().Add(r.cached("ResultTag")).Values(tags...)
}
