package rule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	if field, tag := tagOf(token); field != 0 {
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

// tagOf recognises #tag, @user and $SYM. It returns field zero for anything else.
func tagOf(token string) (words.Field, string) {
	for _, sign := range [...]string{"#", words.WideHash} {
		if tag, ok := strings.CutPrefix(token, sign); ok && !strings.HasPrefix(strings.TrimPrefix(tag, "\ufe0f"), "\u20e3") {
			return clause.Hashtag, tag
		}
	}
	if tag, ok := strings.CutPrefix(token, "@"); ok {
		return clause.Mention, tag
	}
	if tag, ok := strings.CutPrefix(token, "$"); ok && words.Cashtag(tag) != "" {
		return clause.Cashtag, tag
	}
	return 0, ""
}

func (p *parser) tag(field words.Field, tag string, at int) (clause.Node, *Error) {
	p.terms = p.splitter.Append(p.terms[:0], tag, field, 0)
	if len(p.terms) == 0 {
		return p.wordless(p.src[at:p.at], at)
	}
	if found := words.Hashtag(tag); field == clause.Hashtag && found != tag && words.Fold(found) != words.Fold(tag) {
		p.warn(at, shown("#"+tag)+" is never found in plain text, where a hashtag is letters, digits and _, not all digits")
	}
	if hasDotlessReading(field, tag) {
		return either(p.whole(field, tag), single(p.splitter.DotlessValue(field, tag))), nil
	}
	return p.whole(field, tag), nil
}

func (p *parser) keyword(value operand) (clause.Node, *Error) {
	node, err := p.phrase(clause.Keyword, value)
	if err != nil {
		return node, err
	}
	switch {
	case words.IsDomain(value.text):
		return either(node, p.whole(clause.Host, value.text)), nil
	case strings.Contains(value.text, "://"):
		p.warn(value.at, "keywords do not see links; to match one, use url: or url_contains:")
	case words.LosesCharacters(strings.TrimSpace(value.text)):
		p.warn(value.at, shown(value.text)+" loses its punctuation, as a keyword matches words only; "+
			"to keep it, write contains:"+shown(value.text))
	}
	return node, nil
}

// phrase makes a clause for the words of value, in order.
func (p *parser) phrase(field words.Field, value operand) (clause.Node, *Error) {
	text := value.text
	if field != clause.URL {
		text = p.prose.WithoutAddresses(text)
	}
	options := clause.SplitOptions(field) &^ words.SkipURLs
	p.terms = p.splitter.Append(p.terms[:0], text, field, options)
	most := clause.MaxPhraseTerms
	if value.slop > 0 {
		most = clause.MaxProximityTerms
	}
	switch {
	case len(p.terms) == 0:
		return p.wordless(value.text, value.at)
	case len(p.terms) > most:
		return clause.Node{}, p.fail(value.at,
			fmt.Sprintf("this phrase has %d words, over the limit of %d", len(p.terms), most),
			"shorten it, or split it into several")
	}
	node := clause.Node{Op: clause.Phrase, Field: field, Slop: uint8(max(value.slop, 0)), Terms: slices.Clone(p.terms)}
	if !hasDotlessReading(field, text) {
		return node, nil
	}
	dotless := node
	dotless.Terms = p.splitter.Append(nil, text, field, options|words.DotlessI)
	return either(node, dotless), nil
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
	return clause.Node{}, p.fail(at, shown(text)+" has no word in it", "to match punctuation, write contains:"+shown(text))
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
