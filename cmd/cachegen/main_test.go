package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/gotooltest"
	"github.com/rogpeppe/go-internal/testscript"

	// Scripts compile against this. Importing it downloads its dependencies, and runs them again when it changes.
	_ "github.com/cachegen/cachegen/runtime/cached"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cachegen": main}) }

func TestScripts(t *testing.T) {
	modCache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	params := testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOMODCACHE", strings.TrimSpace(string(modCache)))
			env.Setenv("GOTOOLCHAIN", "local")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"useruntime": func(ts *testscript.TestScript, _ bool, _ []string) { useRuntime(ts, root) },
			"replace":    replaceText,
			"status":     expectStatus,
			"windows":    saveAsWindows,
		},
	}
	if err := gotooltest.Setup(&params); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, params)
}

// useRuntime makes the current directory the module example.com/m, which
// requires this checkout and so can compile generated code.
func useRuntime(ts *testscript.TestScript, root string) {
	const ours = "github.com/cachegen/cachegen"
	mod := strings.Replace(ts.ReadFile(filepath.Join(root, "go.mod")), "module "+ours, "module example.com/m", 1)
	save(ts, "go.mod", mod+"\nrequire "+ours+" v0.0.0\n\nreplace "+ours+" => \""+filepath.ToSlash(root)+"\"\n")
	save(ts, "go.sum", ts.ReadFile(filepath.Join(root, "go.sum")))
}

func save(ts *testscript.TestScript, name, text string) {
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
}

// replaceText is "replace file old new", where \n in new starts a line.
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	save(ts, args[0], strings.Replace(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n"), 1))
}

// saveAsWindows gives files CRLF line ends and a byte-order mark.
func saveAsWindows(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		save(ts, name, "\uFEFF"+strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n"))
	}
}

// expectStatus is "status N args...": it runs cachegen and checks how it exits.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("cachegen", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}
