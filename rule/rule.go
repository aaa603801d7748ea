// Package rule parses, prints and evaluates Millrace's rule language, which
// docs/rules.md defines.
//
// Evaluation here is plain: it walks one rule over one post. To match a post
// against many rules at once, use package match, which gives the same answers.
package rule

import (
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/text/clause"
)

// MaxBytes is the limit of a rule's length.
const MaxBytes = 64 << 10

// maxDepth is how deeply groups may be nested.
const maxDepth = 64

// Rule is a valid rule, made by [Parse]. It never changes, so goroutines may share it.
type Rule clause.Tree

func (r *Rule) root() *clause.Node { return (*clause.Tree)(r).Root() }

// Warnings lists the ways in which the rule may not mean what its writer thinks.
func (r *Rule) Warnings() []string { return slices.Clone((*clause.Tree)(r).Warnings()) }

// Error says why a rule was refused.
type Error struct {
	// Position counts characters (code points) from 1.
	Position int
	// Message says what is wrong, and Hint what to write instead.
	Message, Hint string
}

func (e *Error) Error() string {
	return fmt.Sprintf("position %d: %s; %s", e.Position, e.Message, e.Hint)
}
