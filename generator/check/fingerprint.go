package check

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
)

// fingerprint changes whenever an entry stored by the old code would mean
// something else to the new. Lifetimes and the names of parameters are left out.
func fingerprint(read *model.Read, ownPath string) uint64 {
	var text []byte
	line := func(label, value string) {
		// With name=, entries outlive a move of their package.
		text = fmt.Appendf(text, "%s %q\n", label, strings.ReplaceAll(value, ownPath+".", ""))
	}
	for _, part := range read.Key {
		line("key", canonical(part.Code))
		line("of", part.Shape.Describe())
	}
	for _, result := range read.Results {
		line("result", result.Describe())
	}
	for _, tag := range read.Tags {
		line("tag", canonicalCall(tag))
	}
	if read.Grouped {
		line("grouped", "")
	}
	for _, sentinel := range read.NotFound {
		line("notfound", canonical(sentinel.Code))
	}
	if read.IsNotFound != nil && read.Rebuild != nil {
		line("predicate", canonical(read.IsNotFound.Code))
		line("rebuild", canonical(read.Rebuild.Code))
	}
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}

// canonical spells code without regard to the names of parameters and imports.
func canonical(code model.Code) string {
	var text strings.Builder
	for _, t := range code {
		switch t.Kind {
		case model.Text:
			text.WriteString(t.Text)
		case model.Global:
			text.WriteString(t.Object.Pkg().Path() + "." + t.Object.Name())
		default:
			fmt.Fprintf(&text, "$%d.%d", t.Kind, t.Index)
		}
	}
	return text.String()
}

func canonicalCall(call *model.Call) string {
	parts := []string{call.Name}
	for _, expr := range call.Exprs() {
		parts = append(parts, canonical(expr.Code))
	}
	return strings.Join(parts, "\n")
}
