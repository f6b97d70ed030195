package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cachegen/cachegen/runtime/internal/fleet"
	"github.com/cachegen/cachegen/runtime/internal/keys"
)

// UnknownError is a name that Redis has no trace of.
type UnknownError struct {
	// Kind is "namespace", "cached method" or "tag".
	Kind, Name string
	// Known are the names of that kind which Redis does have, sorted.
	Known []string
}

func (e *UnknownError) Error() string { return fmt.Sprintf("Redis knows no %s %q", e.Kind, e.Name) }

// checkExists goes by a namespace's keys if it has had no heartbeat.
func (n *Namespace) checkExists(ctx context.Context) error {
	if n.hasHeartbeat() {
		return nil
	}
	found, err := n.findFamily(ctx, func(keys.Family) bool { return true })
	if found || err != nil {
		return err
	}
	sample, err := n.sample(ctx, DefaultSample)
	if err != nil {
		return err
	}
	known := make(map[string]bool)
	for key := range sample {
		known[namespaceOf(key)] = true
	}
	delete(known, "")
	return &UnknownError{Kind: "namespace", Name: n.name, Known: slices.Sorted(maps.Keys(known))}
}

// checkFamily accepts a method or a tag that a build declares, or that has a key.
func (n *Namespace) checkFamily(ctx context.Context, wanted keys.Family) error {
	known := n.declaredFamilies()
	if known[wanted] {
		return nil
	}
	found, err := n.findFamily(ctx, func(family keys.Family) bool {
		known[family] = true
		return family == wanted
	})
	if found || err != nil {
		return err
	}

	name, wantsTag := wanted.Tag()
	unknown := &UnknownError{Kind: "cached method", Name: name}
	if wantsTag {
		unknown.Kind = "tag"
	}
	for family := range known {
		if name, isTag := family.Tag(); isTag == wantsTag {
			unknown.Known = append(unknown.Known, name)
		}
	}
	slices.Sort(unknown.Known)
	return unknown
}

func (n *Namespace) declaredFamilies() map[keys.Family]bool {
	families := make(map[keys.Family]bool)
	for name, read := range n.reads {
		families[keys.MethodFamily(name)] = true
		for _, tag := range slices.Concat(read.tags, read.resultTags) {
			families[keys.TagFamily(tag)] = true
		}
	}
	return families
}

// findFamily scans until it meets a key whose family is the wanted one.
func (n *Namespace) findFamily(ctx context.Context, isWanted func(keys.Family) bool) (found bool, err error) {
	err = n.scan(ctx, allKeys(n.space), func(page []string) error {
		found = slices.ContainsFunc(page, func(key string) bool { return isWanted(n.space.FamilyOf(key)) })
		if found {
			return errEnough
		}
		return nil
	})
	return found, err
}

// checkKey accepts the key of an entry, which need not be stored.
func (n *Namespace) checkKey(ctx context.Context, key string) error {
	method, _, _, ok := parseEntry(n.space, key)
	if !ok {
		return fmt.Errorf("the key is not that of an entry in namespace %q; "+
			"cachegen explain shows the form of each method's keys", n.name)
	}
	if err := n.checkFamily(ctx, method.Family()); err != nil {
		return err
	}
	stored, err := n.askEach(ctx, "exists", []string{key})
	if err != nil || stored[0].Int() == 1 {
		return err
	}
	// The letters after the name can be mistyped too.
	var known []string
	for _, other := range fleet.ReadsOf(n.census.builds) {
		if other.Family() == method.Family() {
			known = append(known, string(other))
		}
	}
	if known == nil || slices.Contains(known, string(method)) {
		return nil
	}
	return &UnknownError{Kind: "cached method", Name: string(method), Known: known}
}
