package shape_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/generator/shape"
)

const other = `package other
import "time"
type (
	node   struct{ Next *node }
	row    struct{ ID int }
	level  int
	Linked struct{ Head *node }
	Rows   struct{ All []row; Level level }
	Event  struct{ time.Time; note string }
	Masked struct{ secret string }
	Option[T any] struct{ value T }
	DB     struct{ Config *struct{ Now func() } }
	Tx     interface{ Commit() error; Rollback() error }
)
func (Masked) MarshalText() ([]byte, error) { return []byte("***"), nil }
func (Option[T]) MarshalBinary() ([]byte, error) { return nil, nil }
func (*Option[T]) UnmarshalBinary([]byte) error { return nil }
func (*DB) Commit() *DB                     { return nil }
func (*DB) Rollback() *DB                   { return nil }
`

const prelude = `package app
import ("context"; "database/sql"; "io"; "iter"; "sync"; "time"; "other")
var _ struct{ context.Context; sql.Rows; io.Reader; iter.Seq[int]; sync.Mutex; time.Time; other.Tx }
var rows other.Rows
type (
	User    struct{ Name string; Friends []*User; Profile *Profile }
	Profile struct{ Hooks map[string][]struct{ done chan int } }
	Guarded struct{ mu sync.Mutex }
	UserID  int32
	DBTX    interface{ ExecContext(context.Context, string, ...any) (sql.Result, error) }
	Queries struct{ db DBTX }
)
func encodeProfile(Profile) ([]byte, error) { return nil, nil }
func decodeProfile([]byte) (Profile, error) { return Profile{}, nil }
`

type importerFunc func(string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

var (
	fset     = token.NewFileSet()
	standard = importer.Default()
)

func compile(t *testing.T, path, source string) *types.Package {
	t.Helper()
	file, err := parser.ParseFile(fset, path+".go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: importerFunc(func(path string) (*types.Package, error) {
		if path == "other" {
			return compile(t, path, other), nil
		}
		return standard.Import(path)
	})}
	pkg, err := config.Check(path, fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

type method func(*shape.Analyzer, types.Type) (*shape.Shape, *shape.Refusal)

var (
	value  method = (*shape.Analyzer).Value
	key    method = (*shape.Analyzer).Key
	tag    method = (*shape.Analyzer).Tag
	copied method = (*shape.Analyzer).Copy
)

// analyze returns the shape of the variable x that declarations declare.
func analyze(t *testing.T, use method, declarations string) (*shape.Shape, *shape.Refusal) {
	t.Helper()
	pkg := compile(t, "app", prelude+declarations)
	return use(shape.NewAnalyzer(pkg, nil), pkg.Scope().Lookup("x").Type())
}

func accept(t *testing.T, use method, declarations string) *shape.Shape {
	t.Helper()
	s, refusal := analyze(t, use, declarations)
	if refusal != nil {
		t.Fatalf("%s: %+v", declarations, *refusal)
	}
	return s
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		use                     method
		x, path, reason, remedy string
	}{
		{value, "[]*User", "User.Profile.Hooks[][].done", "chan int is a channel", "//cache:codec"},
		{value, "func()", "func()", "func() is a function", "//cache:codec"},
		{value, "Guarded", "Guarded.mu", "sync.Mutex has the unexported field mu and no binary, text or JSON marshaler",
			"//cache:codec"},
		{value, "error", "error", "error is an interface", "concrete type"},
		{value, "other.Event", "other.Event", "unexported field note", "//cache:codec"},
		{value, "other.Linked", "other.Linked.Head", "other.node is recursive and cannot be named", "//cache:codec"},
		{value, "= rows.All", "other.row", "[]other.row cannot be named", "//cache:codec"},
		{value, "map[*int]bool", "map[*int]bool", "keys that compare by address", "key the map by a value"},
		{value, "iter.Seq2[int, error]", "iter.Seq2[int, error]", "is a stream", "return a slice"},
		{value, "io.ReadCloser", "io.ReadCloser", "is a stream", "//cache:pass"},
		{value, "*sql.Rows", "sql.Rows", "*sql.Rows is a stream", "//cache:pass"},
		{value, "*sql.Tx", "sql.Tx", "is a transaction or connection handle", "//cache:pass"},
		{key, "*sql.Tx", "*sql.Tx", "*sql.Tx is a transaction or connection handle", "Cache.Tx"},
		{key, "*sql.DB", "sql.DB", "handle", "//cache:pass"},
		{key, "*other.DB", "*other.DB", "handle", "//cache:pass"},
		{key, "other.Tx", "other.Tx", "handle", "//cache:pass"},
		{key, "*Queries", "Queries.db", "DBTX is a transaction or connection handle", "ignore="},
		{key, "struct{ C context.Context }", "struct{C context.Context}.C", "is a context",
			"declare it as a context.Context"},
		{key, "[]func(*int)", "func(*int)", "is a function", "key="},
		{key, "chan int", "chan int", "is a channel", "ignore="},
		{key, "other.Masked", "other.Masked", "unexported field secret", "key="},
		{tag, "User", "User.Profile.Hooks[][].done", "is a channel", "its id"},
		{copied, "*sql.Tx", "sql.Tx", "handle", "stale="},
	} {
		_, got := analyze(t, test.use, "var x "+test.x)
		if got == nil || got.Path != test.path || !strings.Contains(got.Reason, test.reason) ||
			!strings.Contains(got.Remedy, test.remedy) {
			t.Errorf("%s: got %+v, want the path %s, %q and %q", test.x, got, test.path, test.reason, test.remedy)
		}
	}
}

func TestEveryWayToARefusedTypeIsRefused(t *testing.T) {
	pkg := compile(t, "app", prelude+"type A struct{ B *B; F func() }; type B struct{ A *A }")
	analyzer := shape.NewAnalyzer(pkg, nil)
	for _, want := range []string{"A.F", "B.A.F"} {
		if _, got := analyzer.Value(pkg.Scope().Lookup(want[:1]).Type()); got == nil || got.Path != want {
			t.Errorf("got %+v, want the path %s", got, want)
		}
	}
}

func TestCodecs(t *testing.T) {
	pkg := compile(t, "app", prelude)
	lookup := pkg.Scope().Lookup
	encode := shape.Func{Func: lookup("encodeProfile").(*types.Func)}
	decode := shape.Func{Func: lookup("decodeProfile").(*types.Func)}
	analyzer := shape.NewAnalyzer(pkg, []shape.Codec{
		{Type: lookup("Profile").Type(), Encode: encode, Decode: decode},
		{Type: lookup("UserID").Type(), Encode: encode, Decode: decode},
	})
	for _, use := range []method{value, key} {
		if _, refusal := use(analyzer, lookup("User").Type()); refusal != nil {
			t.Errorf("refused despite a codec: %+v", *refusal)
		}
	}
	if s, _ := analyzer.Tag(lookup("UserID").Type()); s.Kind != shape.Int {
		t.Errorf("a codec changed a tag to kind %d", s.Kind)
	}
}

func TestUnnameableScalarInKey(t *testing.T) {
	if s := accept(t, key, "var x = rows.Level"); s.Kind != shape.Int {
		t.Errorf("kind %d", s.Kind)
	}
}

func TestDescribeChangesWithMeaning(t *testing.T) {
	seen := map[string]string{}
	for _, body := range []string{
		"struct{ A, B int }", "struct{ B, A int }", "struct{ A, C int }", "struct{ A int; B int32 }",
		"struct{ A int; B UserID }",
		"struct{ A int; B *int }", "struct{ A int; B []int }", "struct{ A int; B [2]int }", "struct{ A int; B [3]int }",
		"struct{ A int; B *T }", "struct{ A int; B sql.Null[int] }", "struct{ A int; B sql.Null[uint] }",
		"map[int]uint", "map[uint]int",
		"[]other.Option[int]", "[]other.Option[string]",
	} {
		description := accept(t, value, "var x T; type T "+body).Describe()
		if other, ok := seen[description]; ok {
			t.Errorf("%s and %s are both %s", body, other, description)
		}
		seen[description] = body
	}
	if tagged := accept(t, value,
		"var x T; type I = int; "+
			"type T struct{ A, B I `json:\"-\"` }").Describe(); seen[tagged] != "struct{ A, B int }" {
		t.Errorf("an alias or a struct tag changed the description to %s", tagged)
	}
}

func TestTagsAreDescribedByUnderlyingValue(t *testing.T) {
	for _, x := range []string{"int32", "UserID", "*int64", "uint", "sql.NullInt64", "= 7"} {
		if got := accept(t, tag, "var x "+x).Describe(); got != "int" {
			t.Errorf("%s is %s", x, got)
		}
	}
}

func TestFlat(t *testing.T) {
	for x, want := range map[string]bool{
		"struct{ A string; B [2]time.Time; C sql.NullInt64 }": true, "[0]*int": true,
		"[1]*int": false, "struct{ A any }": false, "[]byte": false,
	} {
		if got := accept(t, value, "var x "+x).Flat(); got != want {
			t.Errorf("%s: %t", x, got)
		}
	}
}

func TestFieldPaths(t *testing.T) {
	const source = "var x []*T; type P struct{ x int }; type T struct{ Home P; Trips []P; Parent *T; At time.Time }"
	var got []string
	for _, field := range accept(t, value, source).FieldPaths() {
		got = append(got, field.Path+" "+strings.Join(field.Types, ","))
	}
	if want := []string{"T.Home.x T,P", "T.Trips[].x T,P", "T.Parent T", "T.At T,Time"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Go 1.27 made json.RawMessage an alias of jsontext.Value.
func TestRawMessageIsDescribedAlikeUnderEveryGo(t *testing.T) {
	for path, name := range map[string]string{"encoding/json": "RawMessage", "encoding/json/jsontext": "Value"} {
		object := types.NewTypeName(token.NoPos, types.NewPackage(path, "json"), name, nil)
		raw := types.NewNamed(object, types.NewSlice(types.Typ[types.Byte]), nil)
		s, _ := shape.NewAnalyzer(types.NewPackage("p", "p"), nil).Value(raw)
		if got := s.Describe(); got != "RawMessage=bytes" {
			t.Errorf("%s.%s is described as %s", path, name, got)
		}
	}
}
