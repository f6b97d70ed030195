// Package fingerprint hashes what entries mean, so that builds which disagree
// do not use each other's. It runs last, when the model is final.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/model"
)

// Assign sets the fingerprint and digest of each read of a package that has no problems.
func Assign(pkg *model.Package) {
	for _, w := range pkg.Wrappers() {
		for _, m := range w.Methods {
			if m.Read != nil {
				m.Read.Fingerprint = fingerprint(m.Read, pkg.Types.Path())
				m.Read.Digest = digest(m.Read, w.Scope, pkg.Types.Path())
			}
		}
	}
}

// fingerprint changes whenever an entry stored by the old code would mean
// something else to the new. Lifetimes and the names of parameters are left out.
func fingerprint(read *model.Read, ownPath string) uint64 {
	h := hasher{ownPath: ownPath}
	h.addKey(read)
	for _, result := range read.Results {
		h.add("result", result.Describe())
	}
	for _, tag := range read.Tags {
		h.add("tag", tag.Canonical())
	}
	h.addFlag("grouped", read.Grouped)
	for _, sentinel := range read.NotFound {
		h.addExpr("notfound", sentinel)
	}
	h.addExpr("predicate", read.IsNotFound)
	h.addExpr("rebuild", read.Rebuild)
	h.addExpr("until", read.Until)
	h.addExpr("unless", read.Unless)
	h.addTableTags(read.Tables)
	if read.Tables != nil && read.Tables.Derived {
		h.add("sql", fmt.Sprint(read.Tables.SQLChecksum))
	}
	return h.sum()
}

// digest changes whenever an eviction by one build could miss an entry of the
// other. Results, lifetimes, local= and which writes exist are left out.
func digest(read *model.Read, scope *model.Expr, ownPath string) uint64 {
	h := hasher{ownPath: ownPath}
	h.addKey(read)
	h.addFlag("secret", read.Secret)
	h.addExpr("scope", scope)
	var tags []string
	for _, tag := range read.Tags {
		text := tag.Canonical()
		for _, arg := range tag.Args {
			text += "\n" + arg.Shape.TagKind()
		}
		tags = append(tags, text)
	}
	slices.Sort(tags)
	for _, tag := range tags {
		h.add("tag", tag)
	}
	h.addFlag("grouped", read.Grouped)
	h.addFlag("bloom", read.Bloom != nil)
	h.addTableTags(read.Tables)
	h.addTableFacts(read.Tables)
	return h.sum()
}

// A hasher hashes labelled lines. An option that is absent adds no line, so
// that a new option leaves the sums of existing reads as they were.
type hasher struct {
	ownPath string
	text    []byte
}

func (h *hasher) add(label, value string) {
	// With name=, entries outlive a move of their package.
	h.text = fmt.Appendf(h.text, "%s %q\n", label, strings.ReplaceAll(value, h.ownPath+".", ""))
}

func (h *hasher) addFlag(label string, set bool) {
	if set {
		h.add(label, "")
	}
}

func (h *hasher) addExpr(label string, expr *model.Expr) {
	if expr != nil {
		h.add(label, expr.Code.Canonical())
	}
}

func (h *hasher) addKey(read *model.Read) {
	for _, part := range read.Key {
		h.addExpr("key", part.Expr)
		h.add("of", part.Shape.Describe())
	}
}

func (h *hasher) sum() uint64 {
	sum := sha256.Sum256(h.text)
	return binary.BigEndian.Uint64(sum[:])
}
