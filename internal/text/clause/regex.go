package clause

import (
	"regexp"
	"slices"
)

// Pattern is a compiled regular expression.
type Pattern struct {
	*regexp.Regexp
	// Size counts its instructions. Each may be run for each byte of a text.
	Size int
	// ClassWeight is the further work of reading its large classes, which costs a text nothing.
	ClassWeight int
}

// Finds reports whether a pattern matches within one of the texts that keywords see.
func (d *Document) Finds(p *Pattern) bool { return slices.ContainsFunc(d.written, p.MatchString) }

// Written returns those texts.
func (d *Document) Written() []string { return d.written }
