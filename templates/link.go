package templates

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/cachegen/cachegen/generator/model"
)

// link announces the digests of the reads that the wrapper serves or evicts.
func (w *wrapper) link() jen.Code {
	var reads []*model.Read
	batches := jen.Dict{}
	for _, m := range w.model.Methods {
		if m.Read != nil {
			reads = append(reads, m.Read)
		} else if m.Batch != nil {
			batches[jen.Lit(w.model.Label+"."+m.Name)] = jen.Lit(m.Batch.Owner.Read.Name)
		}
	}
	var digests fields
	for _, read := range append(reads, w.model.Evicts...) {
		var digest fields
		digest.set("Name", jen.Lit(read.Name))
		digest.setIf(read.Package != "", "Package", read.Package)
		digest.set("Sum", jen.Id(fmt.Sprintf("0x%016x", read.Digest)))
		digests = append(digests, jen.Values(digest...))
	}
	var linked fields
	linked.set("Name", jen.Lit(w.pkg.Types.Path()+"."+w.model.Interface.Name()))
	if digests != nil {
		linked.set("Digests", digests.literal(jen.Index().Add(w.cached("Digest"))))
	}
	if len(batches) > 0 {
		linked.set("Batches", jen.Map(jen.String()).String().Values(batches))
	}
	return doc("Builds compare these digests, and a read on which they disagree goes to the origin.").
		Var().Id("_").Op("=").Add(w.cached("Link")).Call(linked.literal(w.cached("Wrapper")))
}
