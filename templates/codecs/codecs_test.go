package codecs_test

import (
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"
	"golang.org/x/tools/go/packages"

	"github.com/cachegen/cachegen/generator/shape"
	"github.com/cachegen/cachegen/templates/codecs"
)

var seed = flag.Uint64("seed", 1, "seed of the random types")

const module = "github.com/cachegen/cachegen"

// TestGeneratedCode emits codecs for the types in testdata/sample and for random ones, then vets them and runs
// codectest's checks and testdata/sample's own tests on them.
func TestGeneratedCode(t *testing.T) {
	dir := t.TempDir()
	for from, to := range map[string]string{"../../runtime/codec": "runtime/codec",
		"codectest": "templates/codecs/codectest", "testdata": "."} {
		if err := os.CopyFS(filepath.Join(dir, to), os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module "+module+"\ngo 1.26\n")
	write("sample/random.go", randomTypes(*seed, 60))

	env := append(os.Environ(), "GOWORK=off", "GOFLAGS=-trimpath", "TZ=America/New_York")
	loaded, err := packages.Load(&packages.Config{Dir: dir, Env: env, Mode: packages.LoadSyntax}, "./sample")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading the sample: %v", err)
	}
	write("sample/generated_test.go", emit(t, loaded[0].Types))

	command := exec.CommandContext(t.Context(), "go", "test", "-vet=all", "./sample")
	command.Dir, command.Env = dir, env
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// emit returns a test file with a codectest.Codec called <Type>Codec for each type of pkg, and a test of each.
func emit(t *testing.T, pkg *types.Package) string {
	t.Helper()
	analyzer := shape.NewAnalyzer(pkg, foreignCodecs(pkg))
	n := &names{pkg: pkg, imports: map[string]string{}, declared: map[string]int{}}
	set := codecs.NewSet(n)
	must := func(sh *shape.Shape, refusal *shape.Refusal) *shape.Shape {
		if refusal != nil {
			t.Fatalf("refused: %+v", *refusal)
		}
		return sh
	}
	var declarations []jen.Code
	for _, name := range pkg.Scope().Names() {
		typ := pkg.Scope().Lookup(name).Type()
		if named, ok := typ.(*types.Named); ok && named.TypeParams().Len() > 0 {
			continue
		}
		value := must(analyzer.Value(typ))
		keyWriter := func(sh *shape.Shape) jen.Code {
			return jen.Func().Params(jen.Id("k *codec.Key"),
				jen.Id("v").Id(name)).Block(set.WriteKey(jen.Id("k"), jen.Id("v"), sh))
		}
		fields := jen.Dict{jen.Id("Encode"): set.Encoder(value), jen.Id("Decode"): set.Decoder(value),
			jen.Id("Key"): keyWriter(must(analyzer.Key(typ)))}
		if copier := set.Copier(value); copier != nil {
			fields[jen.Id("Copy")] = copier
		}
		declarations = append(declarations,
			jen.Var().Id(name+"Codec").Op("=").Id("codectest.Codec").Index(jen.Id(name)).Values(fields),
			jen.Var().Id(name+"Tag").Op("=").Add(keyWriter(must(analyzer.Tag(typ)))),
			jen.Func().Id("Test"+name).Params(jen.Id("t *testing.T")).
				Block(jen.Id(name+"Codec").Dot("Check").Call(jen.Id("t"))))
	}
	file := jen.NewFile("sample")
	declarations = append(declarations, set.Drain()...)
	n.imports["testing"], n.imports[module+"/templates/codecs/codectest"] = "testing", "codectest"
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		file.Id("import").Lit(path)
	}
	for _, declaration := range declarations {
		file.Add(declaration)
	}
	return file.GoString()
}

func foreignCodecs(pkg *types.Package) (all []shape.Codec) {
	isForeign := func(p *types.Package) bool { return p.Name() == "foreign" }
	foreign := pkg.Imports()[slices.IndexFunc(pkg.Imports(), isForeign)]
	for _, name := range []string{"Sealed", "Handle"} {
		encode := foreign.Scope().Lookup("Encode" + name).(*types.Func)
		decode := foreign.Scope().Lookup("Decode" + name).(*types.Func)
		all = append(all, shape.Codec{Type: encode.Signature().Params().At(0).Type(),
			Encode: shape.Func{Func: encode}, Decode: shape.Func{Func: decode}})
	}
	return all
}

// names is the least that codecs.Names can be, for a package whose names clash with nothing.
type names struct {
	pkg      *types.Package
	imports  map[string]string
	declared map[string]int
}

func (n *names) Package() *types.Package { return n.pkg }

func (n *names) Type(t types.Type) jen.Code {
	return jen.Id(types.TypeString(t, func(pkg *types.Package) string {
		if pkg == n.pkg {
			return ""
		}
		n.imports[pkg.Path()] = pkg.Name()
		return pkg.Name()
	}))
}

func (n *names) Qual(path, pkgName, name string) jen.Code {
	n.imports[path] = pkgName
	return jen.Id(pkgName).Dot(name)
}

func (n *names) Declare(hint string) string {
	n.declared[hint]++
	return strings.TrimSuffix(fmt.Sprintf("%s_%d", hint, n.declared[hint]), "_1")
}

func (n *names) Local(hint string) string { return hint }
