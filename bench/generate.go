package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// project is a module of repositories, with cachegen built for it.
type project struct {
	*rig
	dir, cachegen string
}

func (r *rig) newProject() project {
	const module = "github.com/cachegen/cachegen"
	p := project{rig: r, dir: r.TempDir()}
	p.cachegen = p.build(module + "/cmd/cachegen")
	root, err := filepath.Abs("..")
	r.check(err)
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(root, name))
		r.check(err)
		r.check(os.WriteFile(filepath.Join(p.dir, name), content, 0o600))
	}
	p.exec(p.dir, "go", "mod", "edit", "-module=example.com/project",
		"-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	return p
}

// build returns the path of the built command.
func (p project) build(command string) string {
	binary := filepath.Join(p.dir, path.Base(command))
	p.exec(".", "go", "build", "-o", binary, command)
	return binary
}

// exec returns the command's time in milliseconds.
func (p project) exec(dir, name string, args ...string) float64 {
	began := time.Now()
	p.run(dir, name, args...)
	return time.Since(began).Seconds() * 1000
}

func (p project) run(dir, name string, args ...string) *os.ProcessState {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return cmd.ProcessState
}

const (
	repoSource = `package %s

import (
	"context"
	"database/sql"
	"time"
)

const Revision = %d
%s
//cache:wrap notfound=sql.ErrNoRows
type Repo interface {%s}
`
	rowSource = `
type Row%d struct {
	ID   int64
	Name string
	Note sql.NullString
	Tags []string
	At   *time.Time
}
`
	getSource = `
	//cache:get
	Get%d(ctx context.Context, id int64) (*Row%d, error)
`
	listSource = `
	//cache:get ttl=30s
	List%d(ctx context.Context, name string, limit int) ([]Row%d, error)
`
	saveSource = `
	//cache:evict Get%d(row.ID) List%d
	Save%d(ctx context.Context, row *Row%d) error
`
)

// write makes a package whose interface has reads, lists and writes, and a row type for every ten
// methods. Its source differs each time, as after the edit that makes a developer run a generator.
func (p project) write(name string, methods int) (dir string) {
	var types, iface strings.Builder
	for i := range methods {
		row := i / 10
		if i%10 == 0 {
			fmt.Fprintf(&types, rowSource, row)
		}
		switch i % 3 {
		case 0:
			fmt.Fprintf(&iface, getSource, i, row)
		case 1:
			fmt.Fprintf(&iface, listSource, i, row)
		case 2:
			fmt.Fprintf(&iface, saveSource, i-2, i-1, i, row)
		}
	}
	dir = filepath.Join(p.dir, name)
	source := fmt.Appendf(nil, repoSource, name, time.Now().UnixNano(), &types, &iface)
	p.check(os.MkdirAll(dir, 0o700))
	p.check(os.WriteFile(filepath.Join(dir, "repo.go"), source, 0o600))
	return dir
}

// timed runs a first round that is not counted, to fill Go's build cache and leave earlier output.
func timed(rounds int, names []string, milliseconds func(tool int) float64) comparison {
	interleave(1, names, milliseconds)
	return comparison{figures: interleave(rounds, names, milliseconds), unit: " ms", lowerIsBetter: true}
}

// againstMoq compares with a generator that also reads an interface and writes a type for it.
func againstMoq(r *rig) comparison {
	p := r.newProject()
	moq := p.build("github.com/matryer/moq")
	return timed(*rounds, []string{"cachegen", "moq"}, func(tool int) float64 {
		if tool == 0 {
			return p.exec(p.write("cached", 20), p.cachegen)
		}
		return p.exec(p.write("mocked", 20), moq, "-out", "repo_moq.go", ".", "Repo")
	})
}

func manyPackages(r *rig) comparison {
	p := r.newProject()
	return timed(slowRounds(), []string{"cachegen"}, func(int) float64 {
		for i := range 100 {
			p.write(fmt.Sprint("repo", i), 20)
		}
		return p.exec(p.dir, p.cachegen, "./...")
	})
}

// compileTime is the CPU time of go build, when only the generated package has changed.
func compileTime(r *rig) comparison {
	p := r.newProject()
	var dir string
	c := timed(slowRounds(), []string{"cachegen"}, func(int) float64 {
		dir = p.write("repo", 100)
		p.run(dir, p.cachegen)
		build := p.run(dir, "go", "build")
		return (build.UserTime() + build.SystemTime()).Seconds() * 1000
	})
	output, err := os.ReadFile(filepath.Join(dir, "repo_cachegen.go"))
	r.check(err)
	c.note = fmt.Sprint(bytes.Count(output, []byte("\n")), " generated lines")
	return c
}
