package rule

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

const (
	// maxExact strings are kept for a part of an expression. A class of more than maxClass characters is no literal.
	maxExact = 32
	maxClass = 4
	// Nearly every post has any substring that is shorter than selectiveBytes.
	selectiveBytes = 3
)

// literals is what is known of the texts that a part of a regular expression matches, without regard to case. The zero
// value knows nothing.
type literals struct {
	// exact, unless it is nil, lists them all. Otherwise implied, unless it is nil, holds for each.
	exact   []string
	implied *clause.Node
}

func literalsOf(re *syntax.Regexp) literals {
	switch re.Op {
	case syntax.OpLiteral:
		return literals{exact: []string{string(words.AppendSimplyFolded(nil, string(re.Rune)))}}
	case syntax.OpCharClass:
		return literalsOfClass(re.Rune)
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return literals{exact: []string{""}}
	case syntax.OpCapture:
		return literalsOf(re.Sub[0])
	case syntax.OpQuest:
		return literalsOfChoice([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}})
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpRepeat && re.Min == 0 {
			return literals{}
		}
		return literals{implied: literalsOf(re.Sub[0]).required()}
	case syntax.OpConcat:
		return literalsOfSequence(re.Sub)
	case syntax.OpAlternate:
		return literalsOfChoice(re.Sub)
	default:
		return literals{}
	}
}

// literalsOfClass takes the first and last character of each range.
func literalsOfClass(ranges []rune) (l literals) {
	for bounds := range slices.Chunk(ranges, 2) {
		for r := bounds[0]; r <= bounds[1]; r++ {
			folded := string(words.SimplyFolded(r))
			if slices.Contains(l.exact, folded) {
				continue
			}
			if len(l.exact) == maxClass {
				return literals{}
			}
			l.exact = append(l.exact, folded)
		}
	}
	return l
}

func literalsOfChoice(choices []*syntax.Regexp) literals {
	each := make([]literals, len(choices))
	var exact []string
	allExact := true
	for i, choice := range choices {
		each[i] = literalsOf(choice)
		exact = append(exact, each[i].exact...)
		allExact = allExact && each[i].exact != nil
	}
	if allExact && len(exact) <= maxExact {
		return literals{exact: exact}
	}
	var kids []clause.Node
	for _, l := range each {
		required := l.required()
		if required == nil {
			return literals{}
		}
		kids = append(kids, *required)
	}
	return literals{implied: joined(clause.Or, kids)}
}

// literalsOfSequence multiplies out each run of exact parts, for as long as the product is small.
func literalsOfSequence(parts []*syntax.Regexp) literals {
	var kids []clause.Node
	require := func(l literals) {
		if required := l.required(); required != nil {
			kids = append(kids, *required)
		}
	}
	run := []string{""}
	allExact := true
	for _, part := range parts {
		l := literalsOf(part)
		if l.exact != nil && len(run)*len(l.exact) <= maxExact {
			run = product(run, l.exact)
			continue
		}
		allExact = false
		require(literals{exact: run})
		run = l.exact
		if run == nil {
			require(l)
			run = []string{""}
		}
	}
	if allExact {
		return literals{exact: run}
	}
	require(literals{exact: run})
	if slices.ContainsFunc(kids, isSelective) {
		kids = slices.DeleteFunc(kids, func(n clause.Node) bool { return !isSelective(n) })
	}
	return literals{implied: joined(clause.And, kids)}
}

func product(heads, tails []string) []string {
	all := make([]string, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

func isSelective(n clause.Node) bool {
	return !combine(&n, func(leaf *clause.Node) bool { return len(leaf.Arg.Substring) < selectiveBytes })
}

// required returns substrings that every match has, or nil if none are known.
func (l literals) required() *clause.Node {
	if l.exact == nil || slices.Contains(l.exact, "") {
		return l.implied
	}
	// A text that has "colourful" has "colour".
	var kids []clause.Node
	for _, text := range slices.SortedFunc(slices.Values(l.exact), func(a, b string) int { return len(a) - len(b) }) {
		if !slices.ContainsFunc(kids, func(shorter clause.Node) bool { return strings.Contains(text, shorter.Arg.Substring) }) {
			kids = append(kids, substringNode(clause.Written, text))
		}
	}
	return joined(clause.Or, kids)
}

// joined returns nil for no kids.
func joined(op clause.Op, kids []clause.Node) *clause.Node {
	switch len(kids) {
	case 0:
		return nil
	case 1:
		return &kids[0]
	}
	return &clause.Node{Op: op, Kids: kids}
}
