package rule

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// maxWarnings keeps a long rule from burying its reader.
const maxWarnings = 10

// parser is a recursive descent over
//
//	or    = and { "OR" and }
//	and   = unary { unary }
//	unary = [ "-" ] ( "(" or ")" | term )
type parser struct {
	src      string
	at       int
	compact  bool
	depth    int
	warnings []string
	// regexSize is that of the regular expressions so far.
	regexSize int
	// stored is set for ParseStored.
	stored bool

	// Scratch space that outlives one rule.
	stack     []clause.Node
	terms     []words.Term
	splitter  words.Splitter
	prose     clause.Prose
	spellings words.Spellings
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse reads a rule. Any error is an [*Error].
func Parse(src string) (*Rule, error) { return parse(src, false) }

// ParseStored is Parse for a rule that an earlier release may have accepted. A prefix that is too short is then a whole
// word, and a range in meta that is empty a whole value, as they were.
func ParseStored(src string) (*Rule, error) { return parse(src, true) }

func parse(src string, stored bool) (*Rule, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.src = src
	p.at = 0
	p.depth = 0
	p.regexSize = 0
	p.stored = stored
	p.warnings = nil
	p.stack = p.stack[:0]
	p.spellings.Reset()
	p.splitter.Spellings = &p.spellings
	root, err := p.parseRule()
	if err != nil {
		return nil, err
	}
	tree := clause.NewTree(root, p.warnings)
	tree.KeepSpellings(&p.spellings)
	return (*Rule)(tree), nil
}

func (p *parser) parseRule() (root clause.Node, err *Error) {
	if len(p.src) > MaxBytes {
		return root, p.fail(MaxBytes, fmt.Sprintf("the rule is longer than the limit of 64 KiB (%d bytes)", MaxBytes),
			"split it into several rules with one tag")
	}
	for i, r := range p.src {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(p.src[i:], string(utf8.RuneError)) {
			return root, p.fail(i, "this is not UTF-8 text", "save the rule as UTF-8")
		}
	}
	p.skipSpace()
	if p.at == len(p.src) {
		return root, p.fail(0, "the rule is empty", "give at least one keyword or operator")
	}
	p.compact = p.peek() == '+'
	root, err = p.parseOr()
	if err == nil && p.at < len(p.src) {
		err = p.fail(p.at, `this ")" closes no group`, `remove it, or add its "("`)
	}
	return root, err
}

func (p *parser) parseOr() (clause.Node, *Error) {
	base := len(p.stack)
	start := p.at
	mixed := false
	for {
		p.skipSpace()
		branchStart := p.at
		branch, terms, err := p.parseAnd()
		if err != nil {
			return branch, err
		}
		if p.depth == 0 && !p.atStrayParenthesis() && !isIndexed(&branch, false) {
			return branch, p.unindexed(&branch, branchStart)
		}
		p.stack = append(p.stack, branch)
		mixed = mixed || terms > 1
		if !p.atOr() {
			break
		}
		p.at += len("OR")
	}
	if mixed && len(p.stack) > base+1 {
		p.warn(start, "OR is mixed with AND without parentheses; AND binds tighter, so a OR b c means a OR (b c)")
	}
	return p.reduce(clause.Or, base), nil
}

// unindexed refuses a branch that would have to be tried on every post.
func (p *parser) unindexed(branch *clause.Node, at int) *Error {
	if holdsOnNothing(branch) {
		return p.fail(at, "this would match a post only for what it lacks",
			"add a term that a post must have, as in: otter -zoo")
	}
	return p.fail(at, "this regular expression has no literal text that every match must have",
		`add some, or a term that a post must have, as in: order regex:"\d{6}"`)
}

func (p *parser) atStrayParenthesis() bool { return p.depth == 0 && p.peek() == ')' }

func (p *parser) parseAnd() (node clause.Node, terms int, err *Error) {
	base := len(p.stack)
	for ; p.at < len(p.src) && p.peek() != ')' && !p.atOr(); p.skipSpace() {
		node, err = p.parseUnary()
		if err != nil {
			return node, 0, err
		}
		p.stack = append(p.stack, node)
	}
	terms = len(p.stack) - base
	if terms == 0 {
		return node, 0, p.missingTerm()
	}
	return p.reduce(clause.And, base), terms, nil
}

func (p *parser) missingTerm() *Error {
	before := strings.TrimRightFunc(p.src[:p.at], isSpace)
	switch {
	case strings.HasSuffix(before, "OR"):
		return p.fail(len(before)-len("OR"), "OR has nothing on its right", "add a term after it, or remove it")
	case p.atOr():
		return p.fail(p.at, "OR has nothing on its left", "add a term before it, or remove it")
	case p.atStrayParenthesis():
		return p.fail(p.at, `this ")" closes no group`, `remove it, or add its "("`)
	case p.peek() == ')':
		return p.fail(len(before)-1, "this group is empty", "put a term inside it, or remove it")
	default:
		return p.unclosedGroup(len(before) - 1)
	}
}

func (p *parser) unclosedGroup(at int) *Error {
	return p.fail(at, "this group is never closed", `add ")" where it ends`)
}

// reduce takes the nodes above base off the stack and joins them by op.
func (p *parser) reduce(op clause.Op, base int) clause.Node {
	kids := p.stack[base:]
	p.stack = p.stack[:base]
	if len(kids) == 1 {
		return kids[0]
	}
	return clause.Node{Op: op, Kids: slices.Clone(kids)}
}

func (p *parser) parseUnary() (clause.Node, *Error) {
	sign := p.peek()
	if sign != '-' && (sign != '+' || !p.compact) {
		return p.parseAtom()
	}
	p.at++
	next, _ := p.peekRune()
	if p.at == len(p.src) || isSpace(next) || next == ')' || next == '-' || next == '+' && p.compact {
		return clause.Node{}, p.fail(p.at-1, fmt.Sprintf("%q is not followed by a term", string(sign)),
			fmt.Sprintf("write it directly before one, as in: %cotter", sign))
	}
	node, err := p.parseAtom()
	if sign == '-' {
		node = clause.Node{Op: clause.Not, Kids: []clause.Node{node}}
	}
	return node, err
}

func (p *parser) parseAtom() (node clause.Node, err *Error) {
	start := p.at
	if p.peek() != '(' {
		node, err = p.parseTerm()
		node.Spelling = p.src[start:p.at]
		return node, err
	}
	p.depth++
	if p.depth > maxDepth {
		return node, p.fail(start, fmt.Sprintf("groups are nested deeper than the limit of %d levels", maxDepth),
			"remove parentheses that change nothing")
	}
	p.at++
	node, err = p.parseOr()
	if err != nil {
		return node, err
	}
	if p.peek() != ')' {
		return node, p.unclosedGroup(start)
	}
	p.at++
	p.depth--
	return node, nil
}

// holdsOnNothing reports whether n matches a post that has none of the terms that n names.
func holdsOnNothing(n *clause.Node) bool {
	return combine(n, func(*clause.Node) bool { return false })
}

// peek returns the next byte, or zero at the end.
func (p *parser) peek() byte {
	if p.at == len(p.src) {
		return 0
	}
	return p.src[p.at]
}

func (p *parser) peekRune() (rune, int) { return utf8.DecodeRuneInString(p.src[p.at:]) }

// peekToken returns the unquoted run of characters that comes next.
func (p *parser) peekToken() string {
	rest := p.src[p.at:]
	for i := 0; i < len(rest); {
		if c := rest[i]; c > '-' && c < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(rest[i:])
		if r == '(' || r == ')' || isQuote(r) || isSpace(r) || p.compact && (r == '+' || r == '-') {
			return rest[:i]
		}
		i += size
	}
	return rest
}

// atOr reports whether the next token is OR.
func (p *parser) atOr() bool { return p.peek() == 'O' && p.peekToken() == "OR" }

func (p *parser) skipSpace() {
	for r, size := p.peekRune(); isSpace(r); r, size = p.peekRune() {
		p.at += size
	}
}

// isSpace also takes the zero-width spaces that come along when text is pasted.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func isQuote(r rune) bool { return r == '"' || r >= '“' && r <= '‟' }

func (p *parser) position(at int) int { return utf8.RuneCountInString(p.src[:at]) + 1 }

func (p *parser) fail(at int, message, hint string) *Error {
	return &Error{Position: p.position(at), Message: message, Hint: hint}
}

func (p *parser) warn(at int, message string) {
	if len(p.warnings) < maxWarnings {
		p.warnings = append(p.warnings, fmt.Sprintf("position %d: %s", p.position(at), message))
	}
}

// shown quotes a piece of the rule for a message, cut to a readable length.
func shown(s string) string { return `"` + shorten(s) + `"` }

func shorten(s string) string {
	const most = 40
	if utf8.RuneCountInString(s) > most {
		return string([]rune(s)[:most]) + "…"
	}
	return s
}
