package explain

import (
	"fmt"
	"strings"
)

// Mermaid returns the report as a flowchart, with an arrow from each write to
// the reads that it evicts. Reads with a warning stand out.
func (r *Report) Mermaid() string {
	var p page
	p.line("flowchart LR")
	nodes := map[*Read]string{}
	var warned []string
	for i, w := range r.Wrappers {
		p.line("  subgraph i%d[%s]", i, quote(w.Interface))
		for j, read := range w.Reads {
			nodes[read] = fmt.Sprintf("r%d_%d", i, j)
			p.line("    %s([%s])", nodes[read], quote(read.Method+" ("+read.TTL+")"))
			if read.Warnings != nil {
				warned = append(warned, nodes[read])
			}
		}
		for j, write := range w.Writes {
			p.line("    w%d_%d[%s]", i, j, quote(write.Method))
		}
		p.line("  end")
	}
	for i, w := range r.Wrappers {
		for j, write := range w.Writes {
			for _, target := range write.Targets {
				for _, read := range target.reads {
					p.line("  w%d_%d -->|%s| %s", i, j, quote(target.verb()+" "+target.label()), nodes[read])
				}
			}
		}
	}
	if warned != nil {
		p.line("  classDef warning stroke:#d33,stroke-width:2px")
		p.line("  class %s warning", strings.Join(warned, ","))
	}
	return p.String()
}

var entities = strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;",
	"|", "#124;", "%", "#37;")

// quote makes a label of any text.
func quote(text string) string { return `"` + entities.Replace(text) + `"` }
