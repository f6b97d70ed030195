package tables

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// values reads "a=x,b=y". As in the checker, ret is optional and each(x) a list.
func values(text string) Values {
	all := Values{}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		column, expr, _ := strings.Cut(part, "=")
		all[column] = Value{Expr: expr, Optional: strings.Contains(expr, "ret"), Each: strings.Contains(expr, "each")}
	}
	return all
}

func library() *Schema {
	return &Schema{
		Tables: map[string]*Table{
			"authors": {Keys: [][]string{{"id"}}},
			"books": {
				Keys:    [][]string{{"id"}, {"isbn"}},
				Columns: []Column{{Name: "slug", Inputs: []string{"title"}}},
			},
			"reviews": {Keys: [][]string{{"id"}}, Triggered: []string{"updated"}},
		},
		Cascades: []Cascade{
			foreignKey("books", "author_id", "authors", Follow),
			foreignKey("reviews", "book_id", "books", Follow),
			foreignKey("reviews", "author_id", "authors", SetNull),
			foreignKey("reviews", "parent_id", "reviews", Follow),
		},
	}
}

func foreignKey(child, column, parent string, onDelete Action) Cascade {
	return Cascade{
		Parent: parent, Child: child, ParentColumns: []string{"id"}, ChildColumns: []string{column},
		OnDelete: onDelete, OnUpdate: Follow, Enforced: true,
	}
}

func insert(table, row string) Change { return Change{Op: Insert, Table: table, New: values(row)} }
func remove(table, row string) Change { return Change{Op: Delete, Table: table, Old: values(row)} }

func update(table, where, set string, unknown ...string) Change {
	columns := append(values(set).Columns(), unknown...)
	return Change{Op: Update, Table: table, Old: values(where), New: values(set), Set: columns}
}

type pairCase struct {
	name   string
	read   Occurrence
	write  Change
	want   string
	reason Reason
	advice Advice
}

func runPairs(t *testing.T, schema *Schema, derivedRead, derivedWrite bool, cases []pairCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			read := &Read{Statement: Statement{Derived: derivedRead, Occurrences: []Occurrence{c.read}}}
			write := &Write{Statement: Statement{Derived: derivedWrite, Changes: []Change{c.write}}}
			Pair(&Database{Schema: schema}, []*Read{read}, []*Write{write})
			if got := evicted(write); got != c.want {
				t.Fatalf("evicts %q, want %q", got, c.want)
			}
			if c.want == "" {
				return
			}
			effect := write.Effects[0]
			if effect.Whole != c.reason {
				t.Errorf("the reason is %d, want %d", effect.Whole, c.reason)
			}
			if got := effect.Advise(); fmt.Sprint(got) != fmt.Sprint(c.advice) {
				t.Errorf("the advice is %v, want %v", got, c.advice)
			}
		})
	}
}

func evicted(write *Write) string {
	var all []string
	for _, tag := range write.Whole {
		all = append(all, tag.Name)
	}
	for _, e := range write.Evictions {
		all = append(all, fmt.Sprintf("%s(%s)", e.Name, e.Values))
	}
	return strings.Join(all, " ")
}

func advice(remedy Remedy, columns ...string) Advice { return Advice{Remedy: remedy, Columns: columns} }

func TestDeclaredPairs(t *testing.T) {
	byISBN := Occurrence{Table: "books", Bound: values("isbn=isbn"), Shown: values("id=ret.ID")}
	page := Occurrence{Table: "books", Bound: values("author_id=a")}
	filtered := Occurrence{Table: "books", Bound: values("author_id=a,status=s")}
	author := Occurrence{Table: "authors", Shown: values("id=ret.AuthorID")}
	authors := Occurrence{Table: "authors", Shown: values("id=each(ret).AuthorID")}
	schema := &Schema{Cascades: []Cascade{{
		Parent: "authors", Child: "books", ParentColumns: []string{"id"}, ChildColumns: []string{"author_id"},
		OnDelete: DeleteOrChange,
	}, {Parent: "books", Child: "reviews", OnDelete: DeleteOrChange}}}
	runPairs(t, schema, false, false, []pairCase{
		{
			name: "insert", read: page, write: insert("books", "id=i,author_id=a"),
			want: "books.where.author_id(author_id=a)",
		},
		{
			name: "all common columns together", read: filtered, write: insert("books", "author_id=a,status=s"),
			want: "books.where.author_id+status(author_id=a,status=s)",
		},
		{
			name: "some common columns", read: filtered, write: remove("books", "id=i,status=s"),
			want: "books.where.status(status=s)", advice: advice(OldValues, "author_id"),
		},
		{
			name: "the row shown and the new value", read: byISBN, write: update("books", "id=i", "isbn=n"),
			want: "books.shows.id(id=i) books.where.isbn(isbn=n)",
		},
		{
			name: "without set", read: byISBN, write: update("books", "id=i", ""),
			want: "books.all", reason: NewUnknown, advice: advice(NewValues, "isbn"),
		},
		{
			name: "the old value is unknown", read: page, write: update("books", "id=i", "author_id=n"),
			want: "books.all", reason: OldUnknown, advice: advice(OldValues, "author_id"),
		},
		{
			name: "old and new", read: page, write: update("books", "author_id=o", "author_id=n"),
			want: "books.where.author_id(author_id=o) books.where.author_id(author_id=n)",
		},
		{name: "delete of the row shown", read: byISBN, write: remove("books", "id=i"), want: "books.shows.id(id=i)"},
		{
			name: "bare", read: Occurrence{Table: "books"}, write: remove("books", "id=i"),
			want: "books.all", reason: Unbound,
		},
		{name: "another table", read: page, write: insert("authors", "id=i")},
		{name: "decorating one row", read: author, write: insert("authors", "id=i"), want: "authors.shows.id(id=i)"},
		{
			name: "decorating a list", read: authors, write: update("authors", "id=i", ""),
			want: "authors.shows.id(id=i)",
		},
		{name: "joining a list", read: authors, write: insert("authors", "id=i"), want: "authors.all", reason: MayJoin},
		{
			name: "a new key", read: authors, write: update("authors", "id=i", "id=n"),
			want: "authors.all", reason: MayJoin,
		},
		{name: "cascade", read: page, write: remove("authors", "id=i"), want: "books.where.author_id(author_id=i)"},
		{
			name: "grandchildren", read: Occurrence{Table: "reviews", Bound: values("book_id=b")},
			write: remove("authors", "id=i"), want: "reviews.all", reason: OldUnknown,
		},
	})
}

func TestForeignKeySparesDecoratedList(t *testing.T) {
	const spared, whole = "authors.shows.id(id=i)", "authors.all"
	for _, c := range []struct{ value, otherColumn, want string }{
		{"each(ret).AuthorID", "editor_id", spared},
		{"each(ret).Author.ID", "editor_id", spared},
		{"each(ret).EditorID", "editor_id", whole},
		{"each(ret).ID", "editor_id", whole},
		{"each(ret).ID", "id", spared},
	} {
		schema := library()
		schema.Tables["books"].Columns = []Column{{Name: "author_id", Kind: Integer}, {Name: c.otherColumn,
			Kind: Integer}}
		read := &Read{Statement: Statement{Occurrences: []Occurrence{
			{Table: "books"}, {Table: "authors", Shown: values("id=" + c.value)},
		}}}
		write := &Write{Statement: Statement{Changes: []Change{insert("authors", "id=i")}}}
		Pair(&Database{Schema: schema}, []*Read{read}, []*Write{write})
		if got := evicted(write); got != c.want {
			t.Errorf("with %s beside the column %s: evicts %q, want %q", c.value, c.otherColumn, got, c.want)
		}
	}
}

func derivedList(change func(*Occurrence)) Occurrence {
	o := Occurrence{
		Table: "books", Bound: values("author_id=a"), Shown: values("id=each(ret).ID,title=each(ret).Title"),
		Mentions: []string{"id", "author_id", "title", "status"}, Filters: []string{"author_id", "status"},
	}
	change(&o)
	return o
}

func TestDerivedPairs(t *testing.T) {
	list := derivedList(func(*Occurrence) {})
	page := derivedList(func(o *Occurrence) { o.Offset = true })
	count := derivedList(func(o *Occurrence) { o.Aggregated = true })
	outer := derivedList(func(o *Occurrence) { o.Nullable = true })
	slugs := derivedList(func(o *Occurrence) { o.Mentions = []string{"id", "author_id", "slug"} })
	byISBN := Occurrence{
		Table: "books", Bound: values("isbn=i"), Shown: values("id=ret.ID"),
		Mentions: []string{"id", "isbn"}, Filters: []string{"isbn"}, Unique: true,
	}
	lookup := Occurrence{Table: "authors", Lookup: values("id=each(ret).AuthorID"), Mentions: []string{"id", "name"}}
	referenced := lookup
	referenced.Referenced = true
	reviews := func(column string) Occurrence {
		columns := []string{column}
		return Occurrence{Table: "reviews", Bound: values(column + "=x"), Mentions: columns, Filters: columns}
	}
	const shown = "books.shows.id(id=i)"
	retitle, move := update("books", "id=i", "title=t"), update("books", "id=i", "author_id=n")
	drop := remove("books", "id=i")
	dropFirst := drop
	dropFirst.FirstRowOnly = true
	returning := advice(Returning, "author_id")
	runPairs(t, library(), true, true, []pairCase{
		{name: "no column mentioned", read: list, write: update("books", "id=i", "price=p")},
		{name: "generated column", read: slugs, write: retitle, want: shown},
		{name: "row shown", read: list, write: retitle, want: shown},
		{name: "row shown on a page", read: page, write: retitle, want: shown},
		{name: "delete", read: list, write: drop, want: shown},
		{name: "move", read: list, write: move, want: shown + " books.where.author_id(author_id=n)"},
		{
			name: "by value", read: count, write: remove("books", "author_id=a"),
			want: "books.where.author_id(author_id=a)",
		},
		{name: "delete from a page", read: page, write: drop, want: "books.all", reason: SkipsRows, advice: returning},
		{
			name: "delete from a count", read: count, write: drop,
			want: "books.all", reason: Aggregates, advice: returning,
		},
		{
			name: "delete from an outer join", read: outer, write: drop,
			want: "books.all", reason: OuterJoin, advice: returning,
		},
		{
			name: "several rows may change", read: count, write: dropFirst,
			want: "books.all", reason: Aggregates, advice: advice(ReturningMany, "author_id"),
		},
		{
			name: "move in a count", read: count, write: move,
			want: "books.all", reason: Aggregates, advice: advice(OldValues, "author_id"),
		},
		{
			name: "a filter changes", read: list, write: update("books", "id=i", "status=s"),
			want: "books.all", reason: NewUnknown, advice: returning,
		},
		{name: "unique key", read: byISBN, write: update("books", "id=i", "", "isbn"), want: shown + " books.absent()"},
		{name: "insert of an unknown key", read: byISBN, write: insert("books", ""), want: "books.absent()"},
		{name: "lookup", read: referenced, write: update("authors", "id=i", "name=n"), want: "authors.shows.id(id=i)"},
		{name: "insert under a foreign key", read: referenced, write: insert("authors", "")},
		{
			name: "insert under a left join", read: lookup, write: insert("authors", "id=i"),
			want: "authors.shows.id(id=i)",
		},
		{name: "cascade", read: list, write: remove("authors", "id=i"), want: "books.where.author_id(author_id=i)"},
		{
			name: "on update cascade", read: list, write: update("authors", "id=i", "id=n"),
			want: "books.where.author_id(author_id=i) books.where.author_id(author_id=n)",
		},
		{
			name: "cycle", read: reviews("parent_id"), write: remove("reviews", "parent_id=p"),
			want: "reviews.all", reason: OldUnknown,
		},
		{
			name: "trigger on a child", read: reviews("updated"), write: update("books", "id=i", "id=n"),
			want: "reviews.all", reason: OldUnknown,
		},
		{name: "key untouched", read: reviews("book_id"), write: retitle},
	})
}

func TestSetNull(t *testing.T) {
	schema := &Schema{Cascades: []Cascade{foreignKey("books", "author_id", "authors", SetNull)}}
	runPairs(t, schema, true, true, []pairCase{{
		name: "list", read: derivedList(func(*Occurrence) {}), write: remove("authors", "id=i"),
		want: "books.where.author_id(author_id=i) books.where.author_id(author_id=nil)",
	}})
}

func TestDeclaredWritesMayDoAnythingToDerivedReads(t *testing.T) {
	list := derivedList(func(*Occurrence) {})
	runPairs(t, library(), true, false, []pairCase{
		{
			name: "update", read: list, write: update("books", "id=i", "price=p"),
			want: "books.all", reason: NewUnknown, advice: advice(NewValues, "author_id"),
		},
		{
			name: "soft delete", read: list, write: remove("books", "id=i"),
			want: "books.all", reason: NewUnknown, advice: advice(OldValues, "author_id"),
		},
	})
}

func TestAbsentValueWidensTheEviction(t *testing.T) {
	read := &Read{Statement: Statement{Occurrences: []Occurrence{{Table: "books", Bound: values("a=a,b=b")}}}}
	write := &Write{Statement: Statement{Changes: []Change{remove("books", "a=a,b=ret.B")}}}
	Pair(&Database{Name: "shop", Schema: &Schema{}}, []*Read{read}, []*Write{write})
	eviction := write.Evictions[0]
	got := []string{eviction.Whole[0].Name, eviction.Wider[0].Name, eviction.Name}
	want := []string{"shop.books.all", "shop.books.where.a", "shop.books.where.a+b"}
	var attached []string
	for _, a := range read.Attachments {
		attached = append(attached, a.Name)
	}
	if !slices.Equal(got, want) || !slices.Equal(attached, want) {
		t.Errorf("evicts %q and attaches %q, want %q", got, attached, want)
	}
}

// Every read here differs in the writes that reach it, which is the worst case.
func TestTagsDoNotGrowWithPairs(t *testing.T) {
	const n = 200
	var reads []*Read
	var writes []*Write
	for i := range n {
		var columns []string
		for j := range n {
			if j != i {
				columns = append(columns, fmt.Sprint("c", j))
			}
		}
		o := Occurrence{Table: "wide", Bound: values("owner=o"), Mentions: columns, Aggregated: true}
		reads = append(reads, &Read{Name: fmt.Sprint(i), Statement: Statement{Derived: true,
			Occurrences: []Occurrence{o}}})
		where := []string{"id=i", "owner=o"}[i%2]
		changes := []Change{update("wide", where, "", fmt.Sprint("c", i))}
		writes = append(writes, &Write{Statement: Statement{Derived: true, Changes: changes}})
	}
	Pair(&Database{Schema: &Schema{}}, reads, writes)
	for i := range n {
		if tags := len(writes[i].Whole) + len(writes[i].Evictions); tags > 24 || len(reads[i].Attachments) > 2 {
			t.Fatalf("a write names %d tags and a read %d", tags, len(reads[i].Attachments))
		}
	}
}

func TestOddNamesStayApartAndPlain(t *testing.T) {
	var names []string
	for _, table := range []string{"a:b{c}", "a~b{c}", strings.Repeat("t", 300)} {
		read := &Read{Statement: Statement{Occurrences: []Occurrence{{Table: table}}}}
		write := &Write{Statement: Statement{Changes: []Change{insert(table, "")}}}
		Pair(&Database{Schema: &Schema{}}, []*Read{read}, []*Write{write})
		name := evicted(write)
		if strings.ContainsAny(name, ":~{}") || len(name) > 200 || slices.Contains(names, name) {
			t.Errorf("the tag of %s is %s", table, name)
		}
		names = append(names, name)
	}
}
