// Package model describes the wrappers to generate, once every directive has
// been checked and every default applied. It is plain data.
package model

import (
	"go/token"
	"go/types"
	"time"

	"github.com/cachegen/cachegen/generator/shape"
)

// A Package is everything to generate in one Go package.
type Package struct {
	Types *types.Package
	Files []*File

	// Declared is the package-level names of hand-written files, in any build.
	Declared map[string]bool
	// Reserved is further names that no declaration or import may have: those
	// that test files declare.
	Reserved map[string]bool

	// Refused holds the text of directives that are not in the model because of
	// a problem. What they mention must not be reported as missing too.
	Refused []string

	TableUses []TableUse
	// Unnamed is set for a package that the user did not name, whose output
	// depends on one that they did.
	Unnamed bool
}

// Wrappers returns the wrappers of all the package's files.
func (p *Package) Wrappers() []*Wrapper {
	var all []*Wrapper
	for _, file := range p.Files {
		all = append(all, file.Wrappers...)
	}
	return all
}

// A File is one output file.
type File struct {
	Path       string
	Constraint string // a //go:build expression, or ""
	Wrappers   []*Wrapper
}

// A Wrapper is the caching implementation of one interface.
type Wrapper struct {
	Interface   *types.TypeName
	Type        string // CachedUsers
	Constructor string // NewCachedUsers
	Label       string // users.Users
	Scope       *Expr  // or nil
	Methods     []*Method
	Tags        []*TagEviction
	Shared      []SharedTag
	Evicts      []*Read // reads of other wrappers that its writes are known to evict

	// SQLChecksum covers the schema and all of sqlc's queries, or is 0 if there are none.
	SQLChecksum uint64
}

// A SharedTag is an item of shared=.
type SharedTag struct {
	Name string
	Pos  token.Pos
	Own  bool // written on this wrapper, and not on an interface that it embeds
}

// A Method is one method of a wrapper. With no Read, Batch or Write, it is
// forwarded. A batch has a Read unless it shares a getter's entries.
type Method struct {
	Name string
	Signature
	Read  *Read
	Batch *Batch
	Write *Write

	Tables    *Tables // or nil
	NotCached string  // why a query of sqlc's is forwarded
	Evictor   string  // the name of the Evict… method of a getter or batch

	// BatchResults is pgx.BatchResults for a :batch write of sqlc, which ends when they are closed.
	BatchResults types.Type
}

// A Signature sets a method's context and error apart from the rest.
type Signature struct {
	Params    []Param // without the context
	ContextAt int     // where the context is among all parameters, or -1
	// Carrier names the parameter that implements a context, such as a
	// *gin.Context, in a method that has no plain one.
	Carrier    string
	Variadic   bool // the last of Params is a slice written with ...
	Results    []types.Type
	ReturnsErr bool // there is an error after Results
}

// A Read is one kind of cache entry.
type Read struct {
	Name        string
	Package     string    // empty when name= chose the name
	NamePos     token.Pos // of name=, if there is one
	Fingerprint uint64    // of what an entry means
	Digest      uint64    // of what decides whether an eviction reaches an entry

	Params  []Param        // the method's; in a batch, one id stands for the slice
	Copies  []*shape.Shape // for each of Params, for loads that outlive the call; nil shares it
	Key     []Part
	Watched []Part // what the origin could fill in the arguments
	Results []*shape.Shape
	Types   []types.Type // of Results

	TTL, NullTTL, Stale, StaleIfError, Local time.Duration

	Jitter    float64
	Secret    bool
	Grouped   bool   // a write evicts all entries at once
	Batched   bool   // a batch stores null entries for the ids that it does not find
	If        []Code // conditions that must all hold
	BatchIf   []Code // the same, over the parameters of a batch, with all its ids
	Condition string // if=, as written
	Tags      []*Call
	Tables    *Tables // those of its method, or nil

	Until  *Expr // a time.Time after which the entry is not served, or nil
	Unless *Expr // a bool that keeps the result from being stored, or nil

	// The result does not depend on the context values that Ignore reads or,
	// with IgnoreContext, on any. An expression may have several values.
	Ignore        []*Expr
	IgnoreContext bool

	NilIsNull  bool    // the first result is a pointer
	NotFound   []*Expr // sentinel errors; nil if IsNotFound and Rebuild are used instead
	IsNotFound *Expr
	Rebuild    *Expr
	RareNulls  bool // it returns a list and only inherits notfound=, so null entries are unlikely
	Bloom      *Bloom
}

// HasNulls reports whether the origin has a way to say that there is no such row.
func (r *Read) HasNulls() bool { return r.NilIsNull || r.NotFound != nil || r.IsNotFound != nil }

// A Bloom is a getter's filter of existing keys.
type Bloom struct {
	Pos       token.Pos
	Rebuilder string // the name of the RebuildBloom… method
	List      *Method
	Iterates  bool // List returns an iter.Seq2 and not a slice
	Param     int  // the getter's parameter that List gives values for
	Size      int
	FPP       float64
	Rebuild   time.Duration
}

// A Batch reads one entry for each of many ids.
type Batch struct {
	Owner *Method    // whose Read holds the entries: the getter, or the batch itself
	IDs   int        // the parameter that holds the ids
	ID    types.Type // one of them
	Args  []int      // for each of the Read's parameters, the batch's that supplies it, or -1
	Elem  types.Type // one element of the result
	By    *Expr      // the id of an element; nil when the result is a map
}

// A Write is a method that changes data.
type Write struct {
	Locks   []*Lock
	Targets []*Target
	Tx      *Tx
}

// A Lock is taken around a write.
type Lock struct {
	*Call
	Wait time.Duration
}

// A Target is what a write evicts: a tag, one entry, or all of a getter's.
type Target struct {
	*Call
	Getter *Method // nil for a tag
	All    bool
	Put    bool
}

// A Tx is the callback of a method that runs a transaction.
type Tx struct {
	Param    int
	Callback *types.Signature
	Roles    []Role // of the callback's parameters
}

// A Role is what a parameter of a transaction's callback is.
type Role int

// The roles.
const (
	RoleOther Role = iota
	RoleContext
	RoleRepository
)

// A TagEviction is an EvictTag… method.
type TagEviction struct {
	Method string
	Tag    string
	Params []Param
	Shapes []*shape.Shape
}
