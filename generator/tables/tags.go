package tables

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Tag is named by its table, family and columns, as books.where.author_id is.
// All reads that the same writes evict in the same way share one, so a write
// names a few tags however many reads it reaches.
type Tag struct {
	Name   string
	Family Family
	// Scoped is set when the tag does not cross scopes.
	Scoped bool
	// Blanks is set when a read that has the tag takes a zero value for "any". A
	// write must then evict the tag with each subset of its values left blank too.
	Blanks bool

	users []*tagUser
}

// These limit the tags of one table, family and column set. Beyond that, reads
// share the last one, which costs hits and keeps the output from growing.
const (
	maxValueTags = 4
	maxWholeTags = 24
)

// A tagKind is what the name of a tag says.
type tagKind struct {
	table   string
	family  Family
	columns string // joined by +
}

// A tagUser is an occurrence that needs a tag of some kind.
type tagUser struct {
	read       *Read
	occurrence *Occurrence
	values     Values
	// evictors identifies the writes that evict the tag for this user's sake.
	evictors []byte
	tag      *Tag
}

type userKey struct {
	kind       tagKind
	occurrence *Occurrence
}

// A tagSet collects what tags are needed, and then names them.
type tagSet struct {
	db     *Database
	users  map[userKey]*tagUser
	byKind map[tagKind][]*tagUser
}

func newTagSet(db *Database) *tagSet {
	return &tagSet{db: db, users: map[userKey]*tagUser{}, byKind: map[tagKind][]*tagUser{}}
}

func (t *tagSet) user(effect *Effect, l Link) *tagUser {
	kind := tagKind{effect.Step.Table, l.Family, strings.Join(l.Read.Columns(), "+")}
	key := userKey{kind, effect.Occurrence}
	if t.users[key] == nil {
		t.users[key] = &tagUser{read: effect.Read, occurrence: effect.Occurrence, values: l.Read}
		t.byKind[kind] = append(t.byKind[kind], t.users[key])
	}
	return t.users[key]
}

// request notes the tags that an effect of the write with this number needs.
func (t *tagSet) request(write int, effect *Effect) {
	evictedBy := func(l Link, how string) {
		user := t.user(effect, l)
		user.evictors = fmt.Appendf(user.evictors, "%d(%s)", write, how)
	}
	all := Link{Family: All}
	if effect.Whole != Narrow {
		evictedBy(all, "")
	}
	for _, l := range effect.Links {
		evictedBy(l, l.Write.String())
		wider, hasWider := l.wider(effect.Step)
		switch {
		case hasWider:
			evictedBy(wider, l.Write.String())
			t.user(effect, all)
		case !effect.Step.derived && l.Write.some(func(v Value) bool { return v.Optional }):
			evictedBy(all, l.Write.String())
		case l.uncertain():
			t.user(effect, all) // too rare to be worth a tag of its own
		}
	}
}

// find returns a tag that was requested, once the set is settled.
func (t *tagSet) find(effect *Effect, l Link) *Tag { return t.user(effect, l).tag }

// settle makes the tags and attaches them to their reads.
func (t *tagSet) settle() {
	kinds := slices.SortedFunc(maps.Keys(t.byKind), func(a, b tagKind) int {
		return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.family, b.family), cmp.Compare(a.columns, b.columns))
	})
	for _, kind := range kinds {
		limit := maxValueTags
		if kind.family == All {
			limit = maxWholeTags
		}
		// Numbering in the order of the reads keeps names steady as writes come and go.
		users := t.byKind[kind]
		slices.SortStableFunc(users, func(a, b *tagUser) int { return cmp.Compare(a.read.Name, b.read.Name) })
		var tags []*Tag
		byEvictors := map[string]*Tag{}
		for _, user := range users {
			if byEvictors[string(user.evictors)] == nil {
				if len(tags) < limit {
					name := t.name(kind, len(tags))
					tags = append(tags, &Tag{Name: name, Family: kind.family, Scoped: t.db.Scoped[kind.table]})
				}
				byEvictors[string(user.evictors)] = tags[len(tags)-1]
			}
			user.attach(byEvictors[string(user.evictors)])
		}
	}
}

func (u *tagUser) attach(tag *Tag) {
	u.tag = tag
	tag.users = append(tag.users, u)
	tag.Blanks = tag.Blanks || !u.read.Derived && len(u.values) > 0
	same := func(a Attachment) bool { return a.Tag == tag && maps.Equal(a.Values, u.values) }
	if !slices.ContainsFunc(u.read.Attachments, same) {
		u.read.Attachments = append(u.read.Attachments, Attachment{tag, u.values})
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.+]`)

const maxNameLength = 120

// name always has a dot, which the name of a hand-written tag cannot have.
func (t *tagSet) name(kind tagKind, number int) string {
	parts := []string{t.db.Name, kind.table, string(kind.family), kind.columns}
	name := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
	if len(name) > maxNameLength || unsafeInName.MatchString(name) {
		sum := sha256.Sum256([]byte(name))
		name = unsafeInName.ReplaceAllString(name, "_")
		name = fmt.Sprintf("%.*s.%x", maxNameLength, name, sum[:4])
	}
	if number > 0 {
		name += "-" + strconv.Itoa(number+1)
	}
	return name
}
