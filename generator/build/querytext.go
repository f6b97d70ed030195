package build

import (
	"bytes"
	"cmp"
	"go/types"
	"regexp"
	"strings"

	"github.com/cachegen/cachegen/generator/diag"
)

// Without a schema, the SQL of a method that sqlc generated is not analysed. Its
// text still shows, for any engine, the mistake of caching a query that writes or locks.

var (
	// sqlc keeps each query in a constant that starts with its name.
	sqlcConstant      = regexp.MustCompile("`-- name: (\\w+) :(` \\+ \"`\" \\+ `|[^`])*`")
	commentsAndQuotes = regexp.MustCompile(`--.*|(?s:/\*.*?\*/)|'[^']*'|"[^"]*"`)
	writingSQL        = regexp.MustCompile(`(?i)(?:^|[();])\s*(insert|update|delete|merge|replace)\s+[^\s(]`)
	lockingSQL        = regexp.MustCompile(`(?i)\b(for\s+((no\s+)?key\s+)?(update|share)|lock\s+in\s+share\s+mode)\b`)
)

// checkQueryText refuses a cached read whose query a hit must not skip.
func (m *method) checkQueryText() {
	if m.query != nil || m.Read == nil && m.Batch == nil {
		return
	}
	sql := m.w.queriesOf(cmp.Or(m.sqlcPackage(), m.fn.Pkg()))[m.Name]
	sql = commentsAndQuotes.ReplaceAllString(sql, " _ ")
	if match := writingSQL.FindStringSubmatch(strings.TrimLeft(sql, " _\r\n\t")); match != nil {
		m.errorf(m.pos(), "the SQL of %s has %s, which a hit would skip; mark it //cache:evict with what it changes",
			m.Name, strings.ToUpper(match[1]))
	} else if lock := lockingSQL.FindString(sql); lock != "" {
		m.errorf(m.pos(), "the SQL of %s has %s, and a hit would take no lock; mark it //cache:pass",
			m.Name, strings.ToUpper(diag.OneLine(lock)))
	}
}

// queriesOf returns the SQL of the sqlc queries in a package, by name.
func (r *run) queriesOf(pkg *types.Package) map[string]string {
	if known, ok := r.queries[pkg]; ok {
		return known
	}
	queries := map[string]string{}
	for text := range r.program.Texts(pkg.Path()) {
		if !bytes.Contains(text, []byte("`-- name: ")) {
			continue
		}
		for _, match := range sqlcConstant.FindAllSubmatch(text, -1) {
			queries[string(match[1])] = strings.Trim(string(match[0]), "`")
		}
	}
	r.queries[pkg] = queries
	return queries
}
