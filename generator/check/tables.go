package check

import (
	"maps"
	"slices"

	"github.com/cachegen/cachegen/generator/build"
	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/model"
)

// A tableUse is a mention of a table or column, and where its problems go.
type tableUse struct {
	model.TableUse
	problems *diag.List
}

func (u tableUse) errorf(format string, args ...any) { u.problems.Addf(u.Pos, format, args...) }

func (u tableUse) where(other tableUse) string { return diag.Where(u.problems.Fset, other.Pos) }

// A database is all mentions of one database's tables.
type database struct {
	*model.Database
	packages map[*model.Package]bool
	tables   []tableUse
	columns  map[string][]tableUse // by table
	roles    map[model.TableRole]map[string]bool
}

// checkTables looks for tables and columns that cannot be what was meant.
func checkTables(packages []build.Result) {
	databases := map[*model.Database]*database{}
	for _, pkg := range packages {
		for _, use := range pkg.Model.TableUses {
			if databases[use.Database] == nil {
				databases[use.Database] = newDatabase(use.Database)
			}
			databases[use.Database].packages[pkg.Model] = true
			databases[use.Database].add(tableUse{use, pkg.Problems})
		}
	}
	for _, db := range databases {
		db.checkPartners()
		db.checkScopes()
		for _, uses := range db.columns {
			if !db.HasSchema {
				checkColumnKinds(uses)
				checkColumnSpelling(uses)
			}
		}
	}
}

func newDatabase(source *model.Database) *database {
	return &database{
		Database: source, packages: map[*model.Package]bool{},
		columns: map[string][]tableUse{}, roles: map[model.TableRole]map[string]bool{},
	}
}

func (db *database) add(use tableUse) {
	if use.Column != "" {
		db.columns[use.Table] = append(db.columns[use.Table], use)
		return
	}
	db.tables = append(db.tables, use)
	if db.roles[use.Role] == nil {
		db.roles[use.Role] = map[string]bool{}
	}
	db.roles[use.Role][use.Table] = true
}

func (db *database) mayMention(table string) bool {
	for pkg := range db.packages {
		if mayMention(pkg, table) {
			return true
		}
	}
	return false
}

// checkPartners looks for tables that are only read, or only written.
func (db *database) checkPartners() {
	read, declared := db.roles[model.TableRead], db.roles[model.TableDeclared]
	reported := map[string]bool{}
	for _, use := range db.tables {
		table := use.Table
		switch {
		case use.Role == model.TableWritten && db.ReadOnly[table]:
			use.errorf("table %s is readonly, but this writes it; remove readonly from its //cache:table", table)
		case use.Role == model.TableRead && !db.Changed[table] && !db.ReadOnly[table] && !db.mayMention(table):
			reported[table] = true
			remedy := "name it on the methods that change it, or write //cache:table " + table + " readonly"
			if !db.HasSchema {
				remedy = diag.Remedy(table, maps.Keys(db.Changed), remedy)
			}
			use.errorf("table %s is read but nothing writes it; %s", table, remedy)
		}
	}
	if db.HasSchema {
		return // the names have been checked against the schema
	}
	for _, use := range db.tables {
		table := use.Table
		isKnown := read[table] || db.mayMention(table) || use.Role != model.TableDeclared && declared[table]
		switch {
		case isKnown:
		case use.Role == model.TableDeclared && !db.Changed[table] && !db.roles[model.TableParent][table]:
			use.errorf("no directive uses table %s; %s", table, diag.Remedy(table, maps.Keys(read), "remove this one"))
		case use.Role == model.TableParent && !db.Changed[table]:
			db.reportTypo(use, db.Changed, reported, "nothing deletes from")
		case use.Role == model.TableWritten || use.Role == model.TableChild:
			db.reportTypo(use, read, reported, "nothing reads")
		}
	}
}

// reportTypo reports a table that has no effect, if it resembles one that would.
func (db *database) reportTypo(use tableUse, candidates, reported map[string]bool, cause string) {
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		if diag.IsTypo(use.Table, name) && !reported[name] {
			use.errorf("%s table %s; did you mean %s? If not, name it on the methods that do, "+
				"or write //cache:table %[2]s", cause, use.Table, name)
			return
		}
	}
}

// checkScopes refuses a scoped table whose users would not see each other's tags.
func (db *database) checkScopes() {
	first := map[string]tableUse{}
	for _, use := range db.tables {
		if use.Wrapper == nil || !db.Scoped[use.Table] {
			continue
		}
		other, seen := first[use.Table]
		switch {
		case use.Wrapper.Scope == nil:
			use.errorf("table %s is scoped, but %s has no scope=; add that, or take scoped off the table",
				use.Table, use.Wrapper.Interface.Name())
		case !seen:
			first[use.Table] = use
		case use.Wrapper.Scope.Code.Canonical() != other.Wrapper.Scope.Code.Canonical():
			use.errorf("table %s is scoped, and is under %s here but under %s at %s; "+
				"use one scope function, or take scoped off the table",
				use.Table, describeScope(use.Wrapper.Scope), describeScope(other.Wrapper.Scope), use.where(other))
		}
	}
}

// checkColumnKinds refuses values of one column that could never be equal.
func checkColumnKinds(uses []tableUse) {
	first := map[string]tableUse{}
	for _, use := range uses {
		other, seen := first[use.Column]
		switch {
		case use.Kind == "":
		case !seen:
			first[use.Column] = use
		case !use.Kind.Meets(other.Kind):
			use.errorf("%s.%s is given %s values here but %s values at %s, so they would never match; "+
				"give it the same kind of value in both places",
				use.Table, use.Column, use.Kind, other.Kind, use.where(other))
		}
	}
}

// checkColumnSpelling refuses a column that only reads or only writes give, and
// so does nothing, if the other side has one that is spelt almost like it.
func checkColumnSpelling(uses []tableUse) {
	reads := func(use tableUse) bool { return use.Role == model.TableRead || use.Role == model.TableParent }
	bySide := map[bool]map[string]bool{true: {}, false: {}}
	for _, use := range uses {
		bySide[reads(use)][use.Column] = true
	}
	for _, use := range uses {
		otherSide, others := bySide[!reads(use)], "read"
		if reads(use) {
			others = "write"
		}
		if otherSide[use.Column] {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(otherSide)) {
			if diag.IsTypo(use.Column, name) && !givenTogether(uses, use.Column, name) {
				use.errorf("no %s gives %s.%s; did you mean %s? If not, leave it out, since it has no effect",
					others, use.Table, use.Column, name)
				break
			}
		}
	}
}

// givenTogether reports whether one method gives both columns, which shows that pet_id and vet_id are two.
func givenTogether(uses []tableUse, a, b string) bool {
	givesA := map[*model.Method]bool{}
	for _, use := range uses {
		if use.Column == a && use.Method != nil {
			givesA[use.Method] = true
		}
	}
	return slices.ContainsFunc(uses, func(use tableUse) bool { return use.Column == b && givesA[use.Method] })
}
