// Package install follows the ways to install cachegen, from an empty module outside the checkout to generated code
// that runs.
package install

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/internal/redistest"
)

const (
	module = "github.com/cachegen/cachegen"
	root   = "../.."
)

func TestGoGetToolFromGitURL(t *testing.T) {
	repo := newShell(t, copyCheckout(t))
	repo.run("git", "init", "--quiet")
	repo.run("git", "add", "--force", ".")
	repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Copy the checkout")

	app := newApp(t)
	app.setenv(
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+fileURL(repo.dir)+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://"+module,
		"GOPRIVATE="+module,
	)
	app.useOwnModuleCache()
	app.run("go", "get", "-tool", module+"/cmd/cachegen@latest")

	app.add("users.go")
	app.run("go", "generate", "./...")
	app.add("main.go")
	app.run("go", "mod", "tidy")
	app.run("go", "tool", "cachegen", "-check", "./...")
	app.wantCaching()
}

func TestGoInstall(t *testing.T) {
	dir, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	checkout, bin := newShell(t, dir), t.TempDir()
	checkout.setenv("GOBIN=" + bin)
	checkout.run("go", "install", "./cmd/cachegen")

	app := newApp(t)
	app.setenv("PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"))
	app.run("go", "mod", "edit", "-replace", module+"="+checkout.dir)
	app.add("users.go", "go tool cachegen", "cachegen")
	app.add("main.go")
	app.run("go", "mod", "tidy")
	app.run("go", "generate", "./...")
	app.wantCaching()
}

// copyCheckout returns a directory with the tracked files as they are now, so that one which was never added is missed.
func copyCheckout(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("this is not a git checkout")
	}
	list := exec.CommandContext(t.Context(), "git", "ls-files", "-z")
	list.Dir = root
	tracked, err := list.Output()
	if err != nil {
		t.Fatalf("git ls-files: %v", err)
	}

	dir := t.TempDir()
	for name := range strings.FieldsFuncSeq(string(tracked), func(r rune) bool { return r == 0 }) {
		data, err := os.ReadFile(filepath.Join(root, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted since the last commit
		}
		target := filepath.Join(dir, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// shell runs commands in a directory.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, dir string) *shell {
	// Git sets variables for its hooks, which would point these commands at the real repository.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	s := &shell{t: t, dir: dir, env: env}
	s.setenv("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file", "GOWORK=off", "GOFLAGS=-modcacherw -buildvcs=false")
	return s
}

func newApp(t *testing.T) *shell {
	app := newShell(t, t.TempDir())
	app.run("go", "mod", "init", "example.com/app")
	return app
}

func (s *shell) setenv(variables ...string) { s.env = append(s.env, variables...) }

// useOwnModuleCache keeps the made-up version out of the user's module cache, which still supplies the dependencies
// that it has. They are compiled anew, which is most of the test's time.
func (s *shell) useOwnModuleCache() {
	goEnv := func(name string) string { return strings.TrimSpace(s.run("go", "env", name)) }
	downloads := fileURL(filepath.Join(goEnv("GOMODCACHE"), "cache", "download"))
	s.setenv("GOPROXY="+downloads+","+goEnv("GOPROXY"), "GONOPROXY=", "GOSUMDB=off", "GOMODCACHE="+s.t.TempDir())
}

func (s *shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

// add copies a file from testdata, replacing pairs of old and new text.
func (s *shell) add(name string, oldnew ...string) {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	data = []byte(strings.NewReplacer(oldnew...).Replace(string(data)))
	if err := errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), data, 0o644)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *shell) wantCaching() {
	s.t.Helper()
	const want = "load Ada <nil>\nAda <nil>\nload Grace <nil>\nGrace <nil>\n"
	if got := s.run("go", "run", ".", redistest.Addr(s.t)); got != want {
		s.t.Errorf("the program printed\n%swant\n%s", got, want)
	}
}

func fileURL(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()
}
