// Package check looks for mistakes that show only when the finished models are
// seen together: tags without a partner, and entries that would collide.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/model"
)

// Packages adds what it finds to the problems of each package.
func Packages(packages []build.Result) {
	checkEntryNames(packages)
	checkTagAgreement(packages)
	checkTables(packages)
	for _, pkg := range packages {
		checkTagPartners(pkg)
		checkBloomWriters(pkg)
	}
}

// mayMention reports whether a refused directive may use a name. If so, the
// model cannot tell whether the name is missing.
func mayMention(pkg *model.Package, name string) bool {
	return slices.ContainsFunc(pkg.Refused, func(text string) bool { return strings.Contains(text, name) })
}

// checkEntryNames refuses two methods that would read each other's entries.
func checkEntryNames(packages []build.Result) {
	type claim struct {
		method string
		read   *model.Read
	}
	first := map[string]claim{}
	for _, pkg := range packages {
		var claims []claim
		for _, w := range pkg.Model.Wrappers() {
			for _, m := range w.Methods {
				if m.Read != nil && m.Read.NamePos.IsValid() {
					claims = append(claims, claim{w.Label + "." + m.Name, m.Read})
				}
			}
		}
		slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.read.NamePos, b.read.NamePos) })
		for _, c := range claims {
			other, taken := first[c.read.Name]
			if !taken {
				first[c.read.Name] = c
				continue
			}
			pkg.Problems.Addf(c.read.NamePos,
				"%s and %s (%s) both have name=%s and would share entries; give each its own name",
				c.method, other.method, diag.Where(pkg.Problems.Fset, other.read.NamePos), c.read.Name)
		}
	}
}

// checkBloomWriters refuses a Bloom filter that no write adds keys to.
func checkBloomWriters(pkg build.Result) {
	for _, w := range pkg.Model.Wrappers() {
		targeted := map[*model.Method]bool{}
		for _, m := range w.Methods {
			if m.Write != nil {
				for _, target := range m.Write.Targets {
					targeted[target.Getter] = true
				}
			}
		}
		for _, m := range w.Methods {
			if m.Read != nil && m.Read.Bloom != nil && !targeted[m] && m.Tables == nil &&
				!mayMention(pkg.Model, m.Name) {
				pkg.Problems.Addf(m.Read.Bloom.Pos, "no write targets %s, so its Bloom filter would refuse new rows; "+
					"add //cache:evict %[1]s(...) to each method that creates one", m.Name)
			}
		}
	}
}
