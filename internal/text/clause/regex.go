package clause

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/post"
)

// Pattern is a compiled regular expression.
type Pattern struct {
	*regexp.Regexp
	// Size counts its instructions. Each may be run for each byte of a text.
	Size int
	// ClassWeight is the further work of reading its large classes, which costs a text nothing.
	ClassWeight int
}

// QuickRegexSteps take up to about a tenth of a second. A step is one instruction on one byte.
const QuickRegexSteps = 4 << 20

// StepsPerPause take up to a few milliseconds.
const StepsPerPause = 128 << 10

// Finds reports whether a pattern matches within one of the texts that keywords see. Unless proceed is nil, it is called
// every few milliseconds of work, and once it is false the result means nothing.
func (d *Document) Finds(p *Pattern, proceed func() bool) bool {
	return slices.ContainsFunc(d.written, func(text string) bool {
		return (proceed == nil || proceed()) && p.Finds(text, proceed)
	})
}

// Finds is [Document.Finds] for one text. It does not call proceed for one that is short.
func (p *Pattern) Finds(text string, proceed func() bool) bool {
	runesPerPause := 1 + StepsPerPause/p.Size
	if proceed == nil || len(text) <= runesPerPause {
		return p.MatchString(text)
	}
	return p.MatchReader(&pausingReader{text: strings.NewReader(text), every: runesPerPause, proceed: proceed})
}

// pausingReader calls proceed after every so many characters, and ends early if that is false.
type pausingReader struct {
	text        io.RuneReader
	every, read int
	proceed     func() bool
}

func (r *pausingReader) ReadRune() (character rune, size int, err error) {
	r.read++
	if r.read%r.every == 0 && !r.proceed() {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}

// WrittenBytes returns the length of the texts of a post that a pattern is tried on.
func WrittenBytes(p *post.Post) (bytes int) {
	var d Document
	d.Read(p, Fields(0).With(Written))
	for _, text := range d.written {
		bytes += len(text)
	}
	return bytes
}

// Written returns those texts.
func (d *Document) Written() []string { return d.written }
