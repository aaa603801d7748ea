package rule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// operand is a keyword or an operator's value.
type operand struct {
	text   string
	at     int
	quoted bool
	// slop is the N of "…"~N, or noSlop.
	slop int
}

const noSlop = -1

func (p *parser) parseTerm() (clause.Node, *Error) {
	start := p.at
	token := p.peekToken()
	switch token {
	case "AND":
		return clause.Node{}, p.fail(start, "AND is not an operator",
			`a space already means AND; to search for the word, write "and"`)
	case "NOT":
		return clause.Node{}, p.fail(start, "NOT is not an operator",
			`to exclude a term, write -term; to search for the word, write "not"`)
	case "OR":
		return clause.Node{}, p.fail(start, "OR cannot take a sign", `to search for the word, write "or"`)
	}
	if name, _, ok := strings.Cut(token, ":"); ok && isOperatorName(name) {
		p.at += len(name) + 1
		return p.parseOperator(name, start)
	}
	value, err := p.parseOperand()
	if err != nil {
		return clause.Node{}, err
	}
	if field, tag := clause.TagOf(token); field != 0 {
		return p.tag(field, tag, start)
	}
	return p.keyword(value)
}

func (p *parser) parseOperand() (operand, *Error) {
	value := operand{at: p.at, slop: noSlop}
	if r, _ := p.peekRune(); !isQuote(r) {
		value.text = p.peekToken()
		p.at += len(value.text)
		return value, nil
	}
	var err *Error
	value.quoted = true
	value.text, err = p.parseQuoted()
	if err != nil || p.peek() != '~' {
		return value, err
	}
	tilde := p.at
	p.at++
	digits := p.peekToken()
	p.at += len(digits)
	slop, convErr := strconv.ParseUint(digits, 10, 8)
	if convErr != nil || slop > clause.MaxSlop {
		return value, p.fail(tilde, fmt.Sprintf("a slop is a number from 0 to %d", clause.MaxSlop),
			`write it as in: "water deep"~3`)
	}
	value.slop = int(slop)
	return value, nil
}

// parseQuoted reads to the closing quote. A backslash escapes a quote or a backslash.
func (p *parser) parseQuoted() (string, *Error) {
	open := p.at
	_, size := p.peekRune()
	p.at += size
	unescaped, from := []byte(nil), p.at
	for p.at < len(p.src) {
		r, size := p.peekRune()
		end := p.at
		p.at += size
		if isQuote(r) {
			return string(unescaped) + p.src[from:end], nil
		}
		if next, size := p.peekRune(); r == '\\' && (next == '\\' || isQuote(next)) {
			unescaped = append(unescaped, p.src[from:end]...)
			from = p.at
			p.at += size
		}
	}
	return "", p.fail(open, "this quote is never closed",
		`add " where the phrase ends; a quote inside a phrase is written \"`)
}

func (p *parser) tag(field words.Field, tag string, at int) (clause.Node, *Error) {
	isPrefix := field == clause.Hashtag && tag != "" && words.PrefixStar(tag) == len(tag)-1
	if isPrefix {
		tag = tag[:len(tag)-1]
	}
	p.terms = p.splitter.Append(p.terms[:0], tag, field, 0)
	if len(p.terms) == 0 {
		return p.wordless(p.src[at:p.at], at)
	}
	found := words.Hashtag(tag)
	switch {
	case strings.ContainsAny(tag, "|,*?"):
		sign, _ := utf8.DecodeRuneInString(p.src[at:])
		p.warnOfForeignValue(string(sign), operand{text: tag, at: at})
	case field == clause.Hashtag && !isPrefix && found != tag && words.Fold(found) != words.Fold(tag):
		p.warn(at, shown("#"+tag)+" is never found in plain text, where a hashtag is letters, digits and _, not all digits")
	}
	if field == clause.Mention {
		return p.userNode(field, tag), nil
	}
	node := p.whole(field, tag)
	if hasDotlessReading(field, tag) {
		node = either(node, single(p.splitter.DotlessValue(field, tag)))
	}
	fits := true
	if isPrefix {
		eachLeaf(&node, func(n *clause.Node) {
			prefix, ok := p.splitter.ToPrefix(n.Terms[0])
			n.Op = clause.Prefixed
			n.Terms[0] = prefix
			fits = fits && ok
		})
	}
	switch {
	case fits:
		return node, nil
	case p.stored:
		return p.whole(field, tag+"*"), nil
	}
	return node, p.badPrefix(at)
}

func (p *parser) keyword(value operand) (clause.Node, *Error) {
	node, err := p.phrase(clause.Keyword, value)
	if err != nil {
		return node, err
	}
	text := strings.TrimSuffix(strings.TrimSpace(value.text), "*")
	switch {
	case words.IsDomain(value.text):
		return either(node, p.whole(clause.Host, value.text)), nil
	case strings.Contains(value.text, "://"):
		p.warn(value.at, "keywords do not see links; to match one, use url: or url_contains:")
	case words.LosesCharacters(text) && p.foreignMeaning(value) == "":
		p.warn(value.at, shown(value.text)+" loses its punctuation, as a keyword matches words only; "+
			"to keep it, write contains:"+shown(value.text))
	}
	return node, nil
}

// phrase makes a clause for the words of value, in order.
func (p *parser) phrase(field words.Field, value operand) (clause.Node, *Error) {
	node, err := p.readPhrase(field, value, 0)
	if err != nil || len(p.terms) == 0 {
		return node, err
	}
	if warning := p.foreignMeaning(value); warning != "" {
		p.warn(value.at, warning)
	}
	if !hasDotlessReading(field, p.withoutAddresses(field, value.text)) {
		return node, nil
	}
	dotless, err := p.readPhrase(field, value, words.DotlessI)
	return either(node, dotless), err
}

// cased makes a clause for the words of value, with their letter case.
func (p *parser) cased(field words.Field, value operand) (clause.Node, *Error) {
	caseless, err := p.readPhrase(clause.Keyword, value, 0)
	if err != nil || len(p.terms) == 0 {
		return caseless, err
	}
	node, err := p.phrase(field, value)
	node.Arg = &clause.Arg{Implied: &caseless}
	return node, err
}

func (p *parser) withoutAddresses(field words.Field, text string) string {
	if field == clause.URL {
		return text
	}
	return p.prose.WithoutAddresses(text)
}

// readPhrase makes one reading of a phrase, and leaves its terms in p.terms.
func (p *parser) readPhrase(field words.Field, value operand, options words.Options) (clause.Node, *Error) {
	options |= clause.SplitOptions(field) &^ words.SkipURLs
	text := p.withoutAddresses(field, value.text)
	var prefixesFit bool
	p.terms, prefixesFit = p.splitter.AppendPattern(p.terms[:0], text, field, options)
	node := clause.Node{Op: clause.Phrase, Field: field, Slop: uint8(max(value.slop, 0))}
	if !prefixesFit || slices.ContainsFunc(p.terms, words.Term.IsPrefix) {
		switch err := p.checkPrefixes(value, prefixesFit); {
		case err == nil:
			node.Op = clause.Prefixed
		case p.stored:
			p.terms = p.splitter.Append(p.terms[:0], text, field, options)
		default:
			return node, err
		}
	}
	most := clause.MaxPhraseTerms
	if value.slop > 0 {
		most = clause.MaxProximityTerms
	}
	switch {
	case len(p.terms) == 0:
		return p.wordless(value.text, value.at)
	case len(p.terms) > most:
		return node, p.longPhrase(value, most)
	}
	node.Terms = slices.Clone(p.terms)
	return node, nil
}

func (p *parser) longPhrase(value operand, most int) *Error {
	return p.fail(value.at, fmt.Sprintf("this phrase has %d words, over the limit of %d", len(p.terms), most),
		"shorten it, or split it into several")
}

// checkPrefixes looks at the terms of a phrase that has a * at the end of a word.
func (p *parser) checkPrefixes(value operand, fit bool) *Error {
	switch {
	case !fit:
		return p.badPrefix(value.at)
	case len(p.terms) > clause.MaxProximityTerms:
		return p.longPhrase(value, clause.MaxProximityTerms)
	case value.slop <= 0:
		return nil
	}
	// Within a slop, only equal terms are kept from taking the same word of a post.
	texts := make([]string, len(p.terms))
	for i, term := range p.terms {
		texts[i] = string(p.spellings.Append(nil, term))
	}
	for i, prefix := range p.terms {
		for j, other := range p.terms {
			if prefix.IsPrefix() && prefix != other && strings.HasPrefix(texts[j], texts[i]) {
				return p.fail(value.at, "in this phrase with a slop, one word could be both "+shown(texts[i]+"*")+
					" and "+shown(texts[j]), "make the prefix longer, or remove the slop")
			}
		}
	}
	return nil
}

func (p *parser) badPrefix(at int) *Error {
	return p.fail(at, fmt.Sprintf("a prefix has at least %d characters, and at most %d bytes",
		words.MinPrefixCharacters, words.MaxPrefixBytes),
		`write more of the word before the *, or to match the * itself, use contains:`)
}

// hasDotlessReading reports whether a value has a capital I that may stand for ı. A rule has no language to tell.
func hasDotlessReading(field words.Field, value string) bool {
	return strings.IndexByte(value, 'I') >= 0 && clause.HasDotlessReading(field)
}

// either makes a clause for a term that can be read in two ways. The first is the usual one.
func either(usual, other clause.Node) clause.Node {
	return clause.Node{Op: clause.Or, Kids: []clause.Node{usual, other}}
}

// wordless answers for a term that has no word in it.
func (p *parser) wordless(text string, at int) (clause.Node, *Error) {
	switch {
	case words.HasIgnoredLetter(text):
		return p.neverMatches(text, at), nil
	case strings.TrimSpace(text) == "":
		return clause.Node{}, p.fail(at, "these quotes have no word in them", "put a phrase inside, or remove them")
	}
	hint := "to match punctuation, write contains:" + shown(text)
	switch text {
	case "|", "||":
		hint = "for either, write OR; " + hint
	case "&", "&&":
		hint = "for both, write a space alone; " + hint
	case "!":
		hint = "to exclude a term, write -term; " + hint
	}
	return clause.Node{}, p.fail(at, shown(text)+" has no word in it", hint)
}

// neverMatches makes a clause for a term whose characters are all ignored. It is a warning and not an error, because a
// stored rule may have such a term, and the rest of that rule must keep working.
func (p *parser) neverMatches(text string, at int) clause.Node {
	p.warn(at, strconv.QuoteToASCII(shorten(text))+" has only characters that are never compared, so no post has it")
	return single(words.NewTerm(clause.Keyword, nil))
}

// whole makes a clause for a value that is compared as one piece.
func (p *parser) whole(field words.Field, value string) clause.Node {
	return single(p.splitter.Value(field, value))
}

func single(term words.Term) clause.Node {
	return clause.Node{Op: clause.Phrase, Field: term.Field(), Terms: []words.Term{term}}
}
