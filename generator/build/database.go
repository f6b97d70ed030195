package build

import (
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
	"github.com/cachegen/cachegen/generator/directive"
	"github.com/cachegen/cachegen/generator/load"
	"github.com/cachegen/cachegen/generator/model"
	"github.com/cachegen/cachegen/generator/sqlc"
	"github.com/cachegen/cachegen/generator/tables"
)

// A database gathers the schema, table and cascade directives of one module
// that have the same db=.
type database struct {
	*model.Database
	paths   []string // of its schema
	sql     *sqlc.Database
	invalid bool // the schema has problems, so no name can be checked against it
}

type databaseKey struct{ module, name string }

func (b *builder) database(option *directive.Option) *database {
	key := databaseKey{module: b.pkg.ModuleDir()}
	if option != nil {
		key.name = option.Value.Text
	}
	if b.databases[key] == nil {
		b.databases[key] = &database{Database: &model.Database{
			Database: tables.Database{Name: key.name, Schema: &tables.Schema{}, Scoped: map[string]bool{}},
			ReadOnly: map[string]bool{},
		}}
	}
	return b.databases[key]
}

// declareDatabases reads the directives that hold for a whole module. Schemas
// come first, since the others are checked against them.
func declareDatabases(builders []*builder) {
	each := func(verb directive.Verb, declare func(*builder, *load.File, *directive.Directive)) {
		for _, b := range builders {
			for _, file := range b.pkg.Files {
				for _, d := range file.Directives.Tables {
					switch {
					case d.Verb != verb:
					case d.Broken:
						b.refuse(d.Text)
					default:
						declare(b, file, d)
					}
				}
			}
		}
	}
	each(directive.Schema, (*builder).addSchemaPaths)
	each(directive.Schema, (*builder).loadSchema)
	each(directive.Table, (*builder).declareTable)
	each(directive.Cascade, (*builder).declareCascade)
}

// adoptCascades takes over the cascades of a package in another module, whose
// interface a wrapper embeds. Without them its deletes would evict too little.
func (b *builder) adoptCascades(other *load.Package) {
	if other.ModuleDir() == b.pkg.ModuleDir() {
		return
	}
	for _, file := range other.Files {
		for _, d := range file.Directives.Tables {
			switch {
			case d.Broken:
			case d.Verb == directive.Cascade:
				b.declareCascade(file, d)
			case d.Verb == directive.Schema && !b.database(d.Options["db"]).HasSchema:
				b.errorf(d.Pos, "package %s embeds an interface that relies on this schema, but is in another module; "+
					"give that module a //cache:schema of its own", b.pkg.Path)
			}
		}
	}
}

func (b *builder) addSchemaPaths(file *load.File, d *directive.Directive) {
	db := b.database(d.Options["db"])
	for _, word := range d.Args {
		path := filepath.FromSlash(directive.Unquoted(word).Text)
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(file.Path), path)
		}
		if !slices.Contains(db.paths, path) {
			db.paths = append(db.paths, path)
		}
	}
}

// loadSchema loads a database's schema at the first directive that names any of it.
func (b *builder) loadSchema(_ *load.File, d *directive.Directive) {
	db := b.database(d.Options["db"])
	if db.HasSchema {
		return
	}
	db.HasSchema = true
	before := len(b.problems.Items)
	db.sql = b.loadSQLSchema(d.Pos, db.paths)
	db.invalid = len(b.problems.Items) > before
	if !db.invalid {
		db.Schema = db.sql.Schema()
	}
}

// loadSQLSchema reads files and directories of migrations. It reports their problems.
func (b *builder) loadSQLSchema(pos token.Pos, paths []string) *sqlc.Database {
	db, problem := sqlc.Load(paths)
	switch {
	case problem == nil:
	case problem.Pos.IsValid():
		b.problems.Items = append(b.problems.Items, *problem)
	default:
		b.errorf(pos, "%s", problem.Message)
	}
	return db
}

func (b *builder) declareTable(_ *load.File, d *directive.Directive) {
	db := b.database(d.Options["db"])
	table, ok := b.tableName(db, d.Rows[0].Table)
	if !ok {
		return
	}
	b.useTable(model.TableUse{Database: db.Database, Table: table, Role: model.TableDeclared, Pos: d.Args[0].Pos})
	for _, flag := range d.Args[1:] {
		if flag.Text == "readonly" {
			db.ReadOnly[table] = true
		} else {
			db.Scoped[table] = true
		}
	}
}

func (b *builder) declareCascade(_ *load.File, d *directive.Directive) {
	db := b.database(d.Options["db"])
	use := func(table, column string, role model.TableRole, pos token.Pos) {
		b.useTable(model.TableUse{Database: db.Database, Table: table, Column: column, Role: role, Pos: pos})
	}
	parent, ok := b.tableName(db, d.Rows[0].Table)
	if !ok {
		return
	}
	use(parent, "", model.TableParent, d.Rows[0].Table.Pos)
	for _, row := range d.Rows[1:] {
		child, ok := b.tableName(db, row.Table)
		if !ok {
			continue
		}
		use(child, "", model.TableChild, row.Table.Pos)
		cascade := tables.Cascade{Parent: parent, Child: child, OnDelete: tables.DeleteOrChange}
		for _, binding := range row.Columns {
			referenced, isName := directive.Name(binding.Value)
			if !isName {
				b.errorf(referenced.Pos, "%s is not a column; name the one of %s that %s refers to",
					referenced.Text, parent, binding.Column.Text)
				continue
			}
			from, fromExists := b.columnName(db, child, binding.Column)
			to, toExists := b.columnName(db, parent, referenced)
			if fromExists && toExists {
				cascade.ChildColumns = append(cascade.ChildColumns, from)
				cascade.ParentColumns = append(cascade.ParentColumns, to)
				use(child, from, model.TableChild, binding.Column.Pos)
				use(parent, to, model.TableParent, referenced.Pos)
			}
		}
		db.Schema.Cascades = append(db.Schema.Cascades, cascade)
	}
}

func (b *builder) useTable(use model.TableUse) { b.model.TableUses = append(b.model.TableUses, use) }

func (db *database) checksNames() bool { return db.HasSchema && !db.invalid }

// spellings returns what a name may stand for. SQL ignores the case of most names.
func spellings(name string) []string {
	lower := strings.ToLower(name)
	return []string{strings.TrimPrefix(name, "public."), strings.TrimPrefix(lower, "public.")}
}

// view returns the tables behind a name, if it is that of a view.
func (db *database) view(name string) (tables []string, isView bool) {
	for _, spelling := range spellings(name) {
		if tables, ok := db.Schema.Views[spelling]; ok {
			return tables, true
		}
	}
	return nil, false
}

// tableName returns the one name by which all directives know a table.
func (b *builder) tableName(db *database, word directive.Word) (string, bool) {
	names := spellings(word.Text)
	if !db.checksNames() {
		return names[1], true
	}
	for _, name := range names {
		if db.Schema.Tables[name] != nil {
			return name, true
		}
	}
	near := diag.Nearest(word.Text, maps.Keys(db.Schema.Tables))
	if behind, isView := db.view(word.Text); isView {
		b.errorf(word.Pos, "%s is a view, which only reads= can name; name its tables: %s",
			word.Text, strings.Join(behind, ", "))
	} else {
		const remedy = "add it there, or write db= if it is in another database"
		b.errorf(word.Pos, "the schema has no table %s; %s", word.Text,
			diag.Remedy(word.Text, maps.Keys(db.Schema.Tables), remedy))
	}
	b.refuse(near) // so that it is not reported as never written
	return "", false
}

// columnName is tableName for a column.
func (b *builder) columnName(db *database, table string, word directive.Word) (string, bool) {
	lower := strings.ToLower(word.Text)
	if !db.checksNames() {
		return lower, true
	}
	var names []string
	for _, column := range db.Schema.Tables[table].Columns {
		names = append(names, column.Name)
	}
	for _, name := range []string{word.Text, lower} {
		if slices.Contains(names, name) {
			return name, true
		}
	}
	b.errorf(word.Pos, "table %s has no column %s; %s", table, word.Text,
		diag.Remedy(word.Text, slices.Values(names), "use one of "+strings.Join(names, ", ")))
	return "", false
}

// column returns what the schema says of a column, or nil.
func (db *database) column(table, name string) *tables.Column {
	if db.Schema.Tables[table] == nil {
		return nil
	}
	return db.Schema.Tables[table].Column(name)
}
