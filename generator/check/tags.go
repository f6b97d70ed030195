package check

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/model"
)

// A tagAction is what a directive does with a tag.
type tagAction int

const (
	attaches tagAction = iota
	evicts
)

// A tagUse is one mention of a tag.
type tagUse struct {
	name    string
	pos     token.Pos
	action  tagAction
	wrapper *wrapper
	call    *model.Call   // nil when the arguments were refused
	params  []model.Param // that call refers to
}

// A tagTable is the tags of one package.
type tagTable struct {
	uses      []*tagUse
	shared    []directive.Word // as written on this package's wrap directives
	isShared  map[string]bool
	unchecked []string // the text of abandoned directives
}

func (t *tagTable) share(tag directive.Word, own bool) {
	if t.isShared == nil {
		t.isShared = map[string]bool{}
	}
	t.isShared[tag.Text] = true
	if own {
		t.shared = append(t.shared, tag)
	}
}

// mayMention reports whether a directive that went unchecked may use a name.
func (t *tagTable) mayMention(name string) bool {
	return slices.ContainsFunc(t.unchecked, func(text string) bool { return strings.Contains(text, name) })
}

// checkTagName refuses a name that is, or looks like, that of a method.
func (w *wrapper) checkTagName(word directive.Word, name string) bool {
	switch {
	case w.byName[name] != nil:
		w.errorf(word.Pos, "%s is a method, so it cannot be a tag; choose another name, in lower case", name)
	case token.IsExported(name):
		w.reportNoMethod(word.Pos, name, "the name of a tag begins in lower case")
	default:
		return true
	}
	return false
}

func (w *wrapper) useTag(pos token.Pos, name string, action tagAction) *tagUse {
	use := &tagUse{name: name, pos: pos, action: action, wrapper: w}
	w.tagUses = append(w.tagUses, use)
	w.tags.uses = append(w.tags.uses, use)
	return use
}

// checkTagPartners looks for typos: tags that lack their other half.
func (c *checker) checkTagPartners() {
	names := map[tagAction]map[string]bool{attaches: {}, evicts: {}}
	for _, use := range c.tags.uses {
		names[use.action][use.name] = true
	}
	reported := map[string]bool{}
	for _, use := range c.tags.uses {
		if use.action == evicts && !names[attaches][use.name] && !c.tags.isShared[use.name] && !c.tags.mayMention(use.name) {
			reported[use.name] = true
			candidates := slices.AppendSeq(slices.Collect(maps.Keys(names[attaches])), maps.Keys(use.wrapper.byName))
			c.errorf(use.pos, "tag %s is evicted but no read has it; %s", use.name, diag.Remedy(use.name, slices.Values(candidates),
				"add it to a read's tags=, or write shared="+use.name+" on //cache:wrap if another package does"))
		}
	}
	// An EvictTag method may be all that evicts a tag, so only a tag that
	// resembles an evicted one is suspect.
	for _, use := range c.tags.uses {
		if use.action == attaches && !names[evicts][use.name] && !c.tags.isShared[use.name] && !c.tags.mayMention(use.name) {
			if near := diag.Nearest(use.name, maps.Keys(names[evicts])); near != "" && !reported[near] {
				c.errorf(use.pos, "no write evicts tag %s; did you mean %s? If not, write shared=%[1]s on //cache:wrap", use.name, near)
			}
		}
	}
	for _, tag := range c.tags.shared {
		if !names[attaches][tag.Text] && !names[evicts][tag.Text] && !c.tags.mayMention(tag.Text) {
			used := slices.AppendSeq(slices.Collect(maps.Keys(names[attaches])), maps.Keys(names[evicts]))
			c.errorf(tag.Pos, "no directive in this package uses the shared tag %s; %s", tag.Text, diag.Remedy(tag.Text, slices.Values(used), "remove it"))
		}
	}
}
