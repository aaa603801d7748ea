package clause

import "github.com/millrace/millrace/internal/text/words"

// Tree is a parsed rule.
type Tree struct {
	root     Node
	warnings []string
	// spellings is nil if no term is long.
	spellings *words.Spellings
}

// NewTree returns the tree over root.
func NewTree(root Node, warnings []string) *Tree { return &Tree{root: root, warnings: warnings} }

// KeepSpellings copies the text of the tree's long terms. It is for the parser, before the tree is shared.
func (t *Tree) KeepSpellings(s *words.Spellings) { t.spellings = s.Clone() }

// Spellings returns the text of the tree's long terms, for one goroutine.
func (t *Tree) Spellings() words.Spellings {
	if t.spellings == nil {
		return words.Spellings{}
	}
	return *t.spellings
}

// Root returns the outermost clause.
func (t *Tree) Root() *Node { return &t.root }

// Warnings returns the parser's warnings about the rule.
func (t *Tree) Warnings() []string { return t.warnings }

// Op is the kind of a clause.
type Op uint8

// The kinds of clause.
const (
	And       Op = iota + 1 // all of Kids hold
	Or                      // one of Kids holds
	Not                     // the only one of Kids does not hold
	Phrase                  // Terms stand in order, within Slop; one term is a plain look-up
	Substring               // Field's text holds Arg.Substring
	Range                   // Field's number is within Arg.Min and Arg.Max
	Within                  // the post was made inside Arg.Region
	Prefixed                // as Phrase, but some of Terms are prefixes
	Regex                   // Arg.Pattern matches in one of the texts that keywords see
	MetaRange               // a number in the post's meta, under Arg.Key, is within Arg.Min and Arg.Max
	InList                  // the post satisfies an item of Arg.List, as Field says: AuthorList or WordList
)

// Node is a clause of a rule.
type Node struct {
	Op    Op
	Field words.Field
	Slop  uint8
	// Spelling is the source of what the user wrote as one term. Such a node has Kids if the term can be read in
	// several ways, as a domain name can.
	Spelling string
	Kids     []Node
	Terms    []words.Term
	Arg      *Arg
}

// Arg holds the operands of the less common clauses, which keeps Node small.
type Arg struct {
	// Substring is folded.
	Substring string
	Min, Max  int64
	Region    Region
	Pattern   *Pattern
	// Name is a list's name, a folded meta path, or a user's name if that may be a Bluesky handle.
	Name string
	Key  uint64
	// List is nil for one that is empty.
	List *List
	// Implied, if set, holds wherever the clause does. An index looks it up if it has no terms for the clause itself.
	Implied *Node
}
