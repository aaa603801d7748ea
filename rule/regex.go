package rule

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

const (
	// maxRegexSize bounds the instructions of one expression, and so its work for each byte of a post.
	maxRegexSize = 2000
	// maxRuleRegexSize bounds those of a rule together with the weight of their classes, and so the work of reading it.
	maxRuleRegexSize = 20_000
)

// countRegex adds to the size of the rule's regular expressions.
func (p *parser) countRegex(value operand, size int) *Error {
	p.regexSize += size
	if p.regexSize <= maxRuleRegexSize {
		return nil
	}
	return p.fail(value.at,
		fmt.Sprintf("this rule's regular expressions and their classes are over the limit of %d together", maxRuleRegexSize),
		`use fewer, or fewer classes such as \pL and narrower ranges of characters`)
}

func (p *parser) regex(field words.Field, value operand) (clause.Node, *Error) {
	if next := p.peek(); !value.quoted && (next == '(' || next == '"') {
		return clause.Node{}, p.fail(value.at, "this regular expression needs quotes", `write it as in: regex:"colou?r(ful)?"`)
	}
	classes := weightOfClasses(value.text)
	if refusal := p.countRegex(value, classes); refusal != nil {
		return clause.Node{}, refusal
	}
	tree, err := syntax.Parse(value.text, syntax.Perl|syntax.FoldCase)
	if err != nil {
		return clause.Node{}, p.badRegex(value, err)
	}
	size := sizeOf(tree)
	if size > maxRegexSize {
		return clause.Node{}, p.fail(value.at,
			fmt.Sprintf("this regular expression has a size of %d, over the limit of %d", size, maxRegexSize),
			"use smaller counts in {}, or put a long choice of words in a list, and write words:NAME")
	}
	if refusal := p.countRegex(value, size); refusal != nil {
		return clause.Node{}, refusal
	}
	compiled, err := regexp.Compile("(?i)" + value.text)
	if err != nil {
		return clause.Node{}, p.badRegex(value, err)
	}
	if len(value.text) > 2 && strings.HasPrefix(value.text, "/") && strings.HasSuffix(strings.TrimRight(value.text, "gimsu"), "/") {
		p.warn(value.at, "the slashes around this regular expression are searched for too; leave them out")
	}
	pattern := &clause.Pattern{Regexp: compiled, Size: size, ClassWeight: classes}
	arg := &clause.Arg{Pattern: pattern, Implied: literalsOf(tree).required()}
	return clause.Node{Op: clause.Regex, Field: field, Arg: arg}, nil
}

func (p *parser) badRegex(value operand, err error) *Error {
	message := "this is not a regular expression"
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		message += fmt.Sprintf(": %s in %s", cause.Code, shown(cause.Expr))
	}
	return p.fail(value.at, message, "use RE2's syntax, which has no lookarounds or backreferences")
}

// sizeOf is about the number of instructions that an expression compiles to. It is known before they are made. Streams'
// sizes are stored, so it must not change.
func sizeOf(re *syntax.Regexp) int {
	size := 0
	for _, sub := range re.Sub {
		size += sizeOf(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpRepeat:
		return size * max(re.Min, re.Max, 1)
	case syntax.OpConcat:
		return size
	default:
		return size + 1
	}
}

// RegexSize returns the size of the rule's regular expressions together: about one for each character, class and
// operator, with counted repeats written out, and more for a large class. Matching a text takes at worst that many steps
// for each of its bytes.
func (r *Rule) RegexSize() (size int) {
	eachLeaf(r.root(), func(n *clause.Node) {
		if n.Op == clause.Regex {
			size += n.Arg.Pattern.Size + n.Arg.Pattern.ClassWeight
		}
	})
	return size
}

// RegexSteps returns the most steps that the rule's regular expressions can take on a post: one for each of their
// instructions and each byte of its texts. A step takes up to about 25 ns.
func (r *Rule) RegexSteps(p *post.Post) int64 {
	var instructions int64
	eachLeaf(r.root(), func(n *clause.Node) {
		if n.Op == clause.Regex {
			instructions += int64(n.Arg.Pattern.Size)
		}
	})
	if instructions == 0 {
		return 0
	}
	return instructions * int64(clause.WrittenBytes(p))
}

// isIndexed reports whether every post that satisfies n, or its negation, has a term that an index can look up.
func isIndexed(n *clause.Node, negated bool) bool {
	switch n.Op {
	case clause.Not:
		return isIndexed(&n.Kids[0], !negated)
	case clause.And, clause.Or:
		anyWillDo := (n.Op == clause.And) != negated
		for i := range n.Kids {
			if isIndexed(&n.Kids[i], negated) == anyWillDo {
				return anyWillDo
			}
		}
		return !anyWillDo
	default:
		return !negated && (n.Op != clause.Regex || n.Arg.Implied != nil)
	}
}
