package load

import (
	"go/build"
	"go/token"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
)

// prefetch starts listing the imports of a single directory, which is how go
// generate runs cachegen, while the go command is still choosing its files. The
// result is a guess: Load lists whatever it lacks, and meets any error itself.
func (c Config) prefetch(patterns []string) <-chan []*packages.Package {
	found := make(chan []*packages.Package, 1)
	go func() {
		defer close(found)
		if len(patterns) != 1 || !build.IsLocalImport(patterns[0]) || strings.Contains(patterns[0], "...") {
			return
		}
		if paths := c.likelyImports(filepath.Join(c.Dir, patterns[0])); len(paths) > 0 {
			listed, _ := c.loadExports(paths)
			found <- listed
		}
	}()
	return found
}

func (c Config) likelyImports(dir string) []string {
	context := build.Default
	context.BuildTags = strings.Split(c.Tags, ",")
	files, _ := context.ImportDir(dir, 0) // old output may be broken; the rest is still filled in
	guess := &packages.Package{Dir: dir}
	for _, name := range files.GoFiles {
		guess.GoFiles = append(guess.GoFiles, filepath.Join(dir, name))
	}
	pkg := newPackage(token.NewFileSet(), guess)
	if pkg.read() != nil || !pkg.mentionsCache || pkg.parse() != nil {
		return nil
	}
	return listable(append(pkg.imports(), pkg.directiveImports()...))
}
