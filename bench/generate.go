package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// project is a module of repositories, with both generators built.
type project struct {
	*rig
	dir, cachegen, moq string
}

func (r *rig) newProject() project {
	p := project{rig: r, dir: r.TempDir()}
	p.cachegen, p.moq = filepath.Join(p.dir, "cachegen"), filepath.Join(p.dir, "moq")
	p.exec(".", "go", "build", "-o", p.cachegen, "github.com/cachegen/cachegen/cmd/cachegen")
	p.exec(".", "go", "build", "-o", p.moq, "github.com/matryer/moq")
	root, err := filepath.Abs("..")
	r.check(err)
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(root, name))
		r.check(err)
		r.check(os.WriteFile(filepath.Join(p.dir, name), content, 0o600))
	}
	p.exec(p.dir, "go", "mod", "edit", "-module=example.com/project",
		"-require=github.com/cachegen/cachegen@v0.0.0", "-replace=github.com/cachegen/cachegen="+root)
	return p
}

// exec returns the command's time in milliseconds.
func (p project) exec(dir, name string, args ...string) float64 {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return time.Since(began).Seconds() * 1000
}

// write makes a package whose interface has reads, lists and writes, and a row type for every ten methods. The revision changes its
// source, as the edit does that makes a developer run a generator.
func (p project) write(name string, methods int, revision int64) (dir string) {
	var types, iface strings.Builder
	for i := range methods {
		row := fmt.Sprint("Row", i/10)
		if i%10 == 0 {
			fmt.Fprintf(&types, "type %s struct {\n\tID int64\n\tName string\n\tNote sql.NullString\n\tTags []string\n\tAt *time.Time\n}\n\n", row)
		}
		switch i % 3 {
		case 0:
			fmt.Fprintf(&iface, "\t//cache:get\n\tGet%d(ctx context.Context, id int64) (*%s, error)\n", i, row)
		case 1:
			fmt.Fprintf(&iface, "\t//cache:get ttl=30s\n\tList%d(ctx context.Context, name string, limit int) ([]%s, error)\n", i, row)
		case 2:
			fmt.Fprintf(&iface, "\t//cache:evict Get%d(row.ID) List%d\n\tSave%d(ctx context.Context, row *%s) error\n", i-2, i-1, i, row)
		}
	}
	dir = filepath.Join(p.dir, name)
	p.check(os.MkdirAll(dir, 0o700))
	p.check(os.WriteFile(filepath.Join(dir, "repo.go"), fmt.Appendf(nil,
		"package %s\n\nimport (\n\t\"context\"\n\t\"database/sql\"\n\t\"time\"\n)\n\nconst Revision = %d\n\n%s//cache:wrap notfound=sql.ErrNoRows\ntype Repo interface {\n%s}\n",
		name, revision, &types, &iface), 0o600))
	return dir
}

// againstMoq gives each tool a project of its own, with its previous output in place and the source just edited.
func againstMoq(packages int) func(*rig) comparison {
	return func(r *rig) comparison {
		projects := []project{r.newProject(), r.newProject()}
		generate := func(tool int) (took float64) {
			p := projects[tool]
			for i := range packages {
				if dir := p.write(fmt.Sprint("repo", i), 20, time.Now().UnixNano()); tool == 1 {
					took += p.exec(dir, p.moq, "-out", "repo_moq.go", ".", "Repo")
				}
			}
			if tool == 0 {
				return p.exec(p.dir, p.cachegen, "./...")
			}
			return took
		}
		generate(0)
		generate(1)
		return comparison{figures: interleave(max(*rounds/packages, 3), []string{"cachegen", "moq"}, generate), unit: " ms", lowerIsBetter: true}
	}
}

func growth(r *rig) comparison {
	p := r.newProject()
	sizes := []int{1000, 100}
	var lines [2]int
	var compiles [2][]float64
	measure := func(i int) float64 {
		dir := p.write(fmt.Sprint("repo", sizes[i]), sizes[i], time.Now().UnixNano())
		took := p.exec(dir, p.cachegen)
		output, err := os.ReadFile(filepath.Join(dir, "repo_cachegen.go"))
		r.check(err)
		lines[i], compiles[i] = bytes.Count(output, []byte("\n")), append(compiles[i], p.exec(dir, "go", "build"))
		return took * float64(sizes[0]/sizes[i])
	}
	figures := interleave(3, []string{"cachegen", "ten times 100 methods"}, measure)
	return comparison{figures, " ms", true, fmt.Sprintf("%.1f times the lines, %.1f times the compile time (%.1f s)",
		float64(lines[0])/float64(lines[1]), quantile(compiles[0], 0.5)/quantile(compiles[1], 0.5), quantile(compiles[0], 0.5)/1000)}
}
