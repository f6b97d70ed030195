package tablemodel_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachegen/cachegen/generator"
)

// Both layouts have n² pairs of a write and a read that it evicts.
func TestOutputGrowsWithMethodsAndNotPairs(t *testing.T) {
	layouts := map[string]func(i int) (directive, table string){
		"one table": func(int) (string, string) { return "", "rows" },
		"a chain of cascades": func(i int) (string, string) {
			return fmt.Sprintf("//cache:cascade t%03d t%03d(parent=id)\n", i, i+1), fmt.Sprintf("t%03d", i)
		},
	}
	const methods = `	//cache:get reads=%[1]s(parent=parent)
	List%03[2]d(parent int) ([]int, error)
	//cache:delete %[1]s(id=id)
	Drop%03[2]d(id int) error
`
	for name, layout := range layouts {
		size := func(n int) int {
			var head, body strings.Builder
			for i := range n {
				directive, table := layout(i)
				head.WriteString(directive)
				fmt.Fprintf(&body, methods, table, i)
			}
			dir := newModule(t)
			write(t, filepath.Join(dir, "store.go"),
				fmt.Sprintf("package madeup\n\n%s\n//cache:wrap\ntype Store interface {\n%s}\n", &head, &body))
			result, err := generator.Generate(generator.Config{Dir: dir})
			if err != nil || result.Problems != nil {
				t.Fatalf("%v %+v", err, result)
			}
			return len(result.Files[0].New)
		}
		if small, large := size(30), size(120); float64(large) > 4.2*float64(small) {
			t.Errorf("%s: four times the methods make %d bytes of %d", name, large, small)
		}
	}
}
