// Package fingerprint hashes what entries mean, so that builds which disagree
// do not use each other's. It runs last, when the model is final.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
)

// Assign sets the fingerprint of each read of a package that has no problems.
func Assign(pkg *model.Package) {
	for _, w := range pkg.Wrappers() {
		for _, m := range w.Methods {
			if m.Read != nil {
				m.Read.Fingerprint = ofEntries(m.Read, pkg.Types.Path())
			}
		}
	}
}

// ofEntries changes whenever an entry stored by the old code would mean
// something else to the new. Lifetimes and the names of parameters are left out.
func ofEntries(read *model.Read, ownPath string) uint64 {
	var text []byte
	line := func(label, value string) {
		// With name=, entries outlive a move of their package.
		text = fmt.Appendf(text, "%s %q\n", label, strings.ReplaceAll(value, ownPath+".", ""))
	}
	for _, part := range read.Key {
		line("key", part.Code.Canonical())
		line("of", part.Shape.Describe())
	}
	for _, result := range read.Results {
		line("result", result.Describe())
	}
	for _, tag := range read.Tags {
		line("tag", tag.Canonical())
	}
	if read.Grouped {
		line("grouped", "")
	}
	for _, sentinel := range read.NotFound {
		line("notfound", sentinel.Code.Canonical())
	}
	if read.IsNotFound != nil && read.Rebuild != nil {
		line("predicate", read.IsNotFound.Code.Canonical())
		line("rebuild", read.Rebuild.Code.Canonical())
	}
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}
