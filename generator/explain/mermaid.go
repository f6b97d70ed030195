package explain

import (
	"cmp"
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
	arrows := func(from, label string, reads []*Read) {
		for _, read := range reads {
			if nodes[read] == "" { // the report does not cover it
				nodes[read] = fmt.Sprintf("x%d", len(nodes))
				p.line("  %s([%s])", nodes[read], quote(read.fullName()))
			}
			p.line("  %s -->|%s| %s", from, quote(label), nodes[read])
		}
	}
	for i, w := range r.Wrappers {
		for j, write := range w.Writes {
			from := fmt.Sprintf("w%d_%d", i, j)
			for _, effect := range write.Effects {
				arrows(from, cmp.Or(strings.Join(effect.By, ", and "), "all, by "+effect.Table), effect.reads)
			}
			for _, target := range write.Targets {
				arrows(from, target.verb()+" "+target.label(), target.reads)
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
