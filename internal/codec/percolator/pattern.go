package percolator

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/text/words"
)

// termLevel translates the queries that take one value, and do not analyze it.
func (t *Translator) termLevel(o *options, kind string) expr {
	field := o.enterField("value")
	value := o.text("value") + o.text(kind) // a wildcard's may go by either name
	ignoreCase := o.text("case_insensitive") == "true"
	o.ignore("rewrite", "flags", "flags_value", "max_determinized_states")
	isPattern := kind != "term" && kind != "span_term"
	target, err := t.targetOf(field, isPattern)
	switch {
	case err != nil:
		return o.keep(expr{}, err)
	case !isPattern:
		return o.keep(target.has(value, ignoreCase))
	case target.isAnalyzed() && !ignoreCase && kind != "regexp" && value != strings.ToLower(value):
		return o.failf("%s has capitals, so it matches nothing in an analyzed field", input.Quote(value))
	case kind == "regexp":
		return o.keep(target.regexp(value))
	case kind == "prefix" && strings.ContainsAny(value, `*?\`):
		return o.failf("no word starts with %s", input.Quote(value))
	case kind == "prefix":
		value += "*"
	}
	return o.keep(target.wildcard(value))
}

func (t Target) has(value string, ignoreCase bool) (expr, error) {
	if t.isAnalyzed() {
		return t.word(value, ignoreCase)
	}
	return t.equals(value)
}

func (t *Translator) terms(o *options) expr {
	field, list := o.onlyMemberLeft()
	if list.Kind() != '[' {
		return o.failf("a lookup in another index is not translated; put the values in a list, and write list:NAME or words:NAME")
	}
	target, err := t.targetOf(field, false)
	if err != nil {
		return o.keep(expr{}, err)
	}
	var each []expr
	for _, element := range listOf(list) {
		value, ok := scalarOf(element)
		if !ok {
			return o.failf("a value is not a string or a number")
		}
		each = append(each, o.keep(target.has(value, false)))
	}
	return or(each...)
}

func errNoPatterns(t Target) error {
	return fmt.Errorf("%s takes no such pattern, only whole values", t)
}

// A word's characters are these, so a pattern on one token is a regular expression on the text.
const (
	inWord    = `[\pL\pN\pM]`
	wordStart = `(?:^|[^\pL\pN\pM])`
	wordEnd   = `(?:$|[^\pL\pN\pM])`
)

func isInWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// wildcard holds where a word fits a pattern with * and ?.
func (t Target) wildcard(pattern string) (expr, error) {
	if !strings.ContainsAny(pattern, "*?") {
		return t.has(pattern, true)
	}
	pattern = strings.ToLower(pattern)
	inner := strings.Trim(pattern, "*")
	isPlain := inner != "" && !strings.ContainsFunc(inner, func(r rune) bool { return !isInWord(r) })
	isPrefix := isPlain && pattern[0] != '*' && utf8.RuneCountInString(inner) >= words.MinPrefixCharacters
	switch {
	case isPrefix && t == hashtag:
		return term("#" + inner + "*"), nil
	case isPrefix && t.isAnalyzed():
		return t.prefix(inner)
	case t != text && t != keywords:
		return expr{}, errNoPatterns(t)
	case strings.ContainsFunc(inner, func(r rune) bool { return !isInWord(r) && r != '*' && r != '?' }):
		return expr{}, fmt.Errorf("%s has punctuation or a space, and so fits no word", input.Quote(pattern))
	case isPlain && t == text && pattern[0] == '*' && strings.HasSuffix(pattern, "*"):
		return term("contains:" + quote(inner)), nil
	case inner == "":
		return term("regex:" + quoted(inWord)), nil
	}
	source := strings.NewReplacer("*", inWord+"*", "?", inWord).Replace(inner)
	if pattern[0] != '*' {
		source = wordStart + source
	}
	if !strings.HasSuffix(pattern, "*") {
		source += wordEnd
	}
	return term("regex:" + quoted(source)), nil
}

// sharedSyntax is what Lucene's expressions and RE2's have in common, and cannot match outside a word: letters, digits,
// classes of those, groups, choices, repeats and the dot.
var sharedSyntax = regexp.MustCompile(`^(?:[\pL\pN\pM.|()?*+]|\\d|\[(?:[\pL\pN](?:-[\pL\pN])?)+\]|\{\d+,?\d*\})*$`)

// regexp holds where a whole word matches an expression.
func (t Target) regexp(pattern string) (expr, error) {
	if t != text && t != keywords {
		return expr{}, errNoPatterns(t)
	}
	if !sharedSyntax.MatchString(pattern) || strings.Contains(pattern, "(?") {
		return expr{}, errors.New("the expression has more than letters, digits, classes of those, groups, repeats and dots; " +
			"write it by hand with regex:, which looks at the whole text and not at each word")
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return expr{}, fmt.Errorf("%s is not a regular expression", input.Quote(pattern))
	}
	return term("regex:" + quoted(wordStart+"(?:"+strings.ReplaceAll(pattern, ".", inWord)+")"+wordEnd)), nil
}
