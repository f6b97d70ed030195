package generator

import (
	"bytes"
	"go/token"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
)

// A File is one output file: as it is, and as it should be.
type File struct {
	Path   string
	Status Status
	Old    []byte // with CRLF turned into LF, and without a byte-order mark
	New    []byte // nil for an orphan
}

// A Status says how a file on disk compares with what it should be.
type Status int

// The statuses.
const (
	Current Status = iota
	Missing
	Outdated
	Orphaned // nothing generates it any more
)

// obstacles reports hand-written files that are in the way of output.
func obstacles(pkg build.Result) []diag.Diagnostic {
	var problems []diag.Diagnostic
	for _, file := range pkg.Model.Files {
		if old, exists := pkg.Source.Outputs[file.Path]; exists && !model.IsOutput(old) {
			problems = append(problems, diag.Diagnostic{
				Pos:     token.Position{Filename: file.Path, Line: 1, Column: 1},
				Message: "this file lacks cachegen's header, so it will not be overwritten; rename or delete it",
			})
		}
	}
	return problems
}

// outputs compares a package's new texts with the files on disk, and finds the orphans among those.
func outputs(pkg *load.Package, texts map[string][]byte) []File {
	var files []File
	for path, text := range texts {
		old, exists := pkg.Outputs[path]
		file := File{Path: path, Status: Outdated, Old: normalize(old), New: text}
		if !exists {
			file.Status = Missing
		} else if bytes.Equal(file.Old, text) {
			file.Status = Current
		}
		files = append(files, file)
	}
	ofOtherBuilds := map[string]bool{}
	for _, file := range pkg.Inactive {
		ofOtherBuilds[model.OutputPath(file.Path)] = file.Directives.Wraps()
	}
	for path, old := range pkg.Outputs {
		if texts[path] == nil && !ofOtherBuilds[path] && model.IsOutput(old) {
			files = append(files, File{Path: path, Status: Orphaned, Old: normalize(old)})
		}
	}
	return files
}

func normalize(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
}
