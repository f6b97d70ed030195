package load

import (
	"slices"
)

// AddPeers adds as roots the other packages of the module that use
// a name= or a shared= tag of a root. go generate runs on one package at a time,
// so a disagreement between two packages would otherwise never be seen.
func (p *Program) AddPeers() {
	var used []string
	for _, root := range p.Roots {
		used = append(used, root.sharedNames()...)
	}
	if used == nil {
		return
	}
	isUsed := func(name string) bool { return slices.Contains(used, name) }
	for _, pkg := range p.Module() {
		if !slices.Contains(p.Roots, pkg) && slices.ContainsFunc(pkg.sharedNames(), isUsed) {
			p.AddRoot(pkg)
		}
	}
}

// sharedNames returns the names in the package's directives that other packages may use too.
func (p *Package) sharedNames() []string {
	if !p.HasDirectives() {
		return nil
	}
	var names []string
	for _, file := range p.Files {
		for _, d := range file.Directives.OnTypes() {
			if name := d.Options["name"]; name != nil {
				names = append(names, "name="+name.Value.Text)
			}
			if shared := d.Options["shared"]; shared != nil {
				for _, tag := range shared.Items {
					names = append(names, "shared="+tag.Text)
				}
			}
		}
	}
	return names
}
