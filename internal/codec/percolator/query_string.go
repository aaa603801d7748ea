package percolator

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/codec/input"
)

// stringParser reads Lucene's classic syntax, or the simple one.
type stringParser struct {
	*Translator
	rest string
	// defaults has the options for each term, and the slop for each phrase.
	defaults textQuery
}

func (t *Translator) queryString(o *options) expr {
	fields := fieldsOf(o)
	p := &stringParser{Translator: t, defaults: readTextOptions(o, "default_operator")}
	o.ignore("analyze_wildcard", "allow_leading_wildcard", "enable_position_increments", "max_determinized_states",
		"fuzziness", "rewrite", "time_zone")
	if kind := cmp.Or(o.text("type"), "best_fields"); kind != "best_fields" && kind != "most_fields" || o.text("escape") == "true" {
		return o.failf(`it is translated only with the default "type" and "escape"`)
	}
	var err error
	if p.defaults.slop, err = readSlop(o.text("phrase_slop")); err != nil {
		return o.keep(expr{}, err)
	}
	minimum := p.defaults.minimum
	p.defaults.minimum = ""
	p.rest = p.defaults.text
	return o.keep(p.whole(p.clauses(fields, minimum)))
}

// whole checks that a result is that of all the text. One without words matches nothing.
func (p *stringParser) whole(e *expr, err error) (expr, error) {
	switch {
	case err != nil:
		return expr{}, err
	case p.rest != "":
		return expr{}, p.unexpected()
	case e == nil:
		return nothing(), nil
	}
	return *e, nil
}

func (p *stringParser) unexpected() error {
	if p.rest == "" {
		return errors.New("the text ends too early")
	}
	return fmt.Errorf("the text cannot be read from %s on", input.Quote(p.rest))
}

func (p *stringParser) skipSpace() { p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

// take consumes what an expression matches at the start of the rest, and returns its groups, or nil.
func (p *stringParser) take(syntax *regexp.Regexp) []string {
	groups := syntax.FindStringSubmatch(p.rest)
	if groups != nil {
		p.rest = p.rest[len(groups[0]):]
	}
	return groups
}

// takeOne consumes the first of some operators that comes next. A word counts only if it ends there.
func (p *stringParser) takeOne(operators ...string) string {
	p.skipSpace()
	for _, operator := range operators {
		rest, found := strings.CutPrefix(p.rest, operator)
		if found && (!unicode.IsLetter(rune(operator[0])) || rest == "" || strings.IndexByte(" \t\r\n(\"", rest[0]) >= 0) {
			p.rest = rest
			return operator
		}
	}
	return ""
}

type occurrence uint8

const (
	should occurrence = iota
	must
	mustNot
)

// clauses reads up to a closing parenthesis or the end. It returns nil if they have no words. Lucene has no precedence:
// AND and OR only change whether the clauses on each side are required.
func (p *stringParser) clauses(fields []string, minimum string) (*expr, error) {
	var all []expr
	var occurs []occurrence
	for p.skipSpace(); p.rest != "" && p.rest[0] != ')'; p.skipSpace() {
		conjunction := p.takeOne("AND", "&&", "OR", "||")
		isAnd := conjunction == "AND" || conjunction == "&&"
		isOr := conjunction != "" && !isAnd
		modifier := p.takeOne("+", "-", "!", "NOT")
		e, err := p.clause(fields)
		if err != nil {
			return nil, err
		}
		if last := len(occurs) - 1; last >= 0 && occurs[last] != mustNot {
			if isAnd {
				occurs[last] = must
			} else if isOr && p.defaults.all {
				occurs[last] = should
			}
		}
		if e == nil {
			continue
		}
		all = append(all, *e)
		switch {
		case modifier != "" && modifier != "+":
			occurs = append(occurs, mustNot)
		case p.defaults.all && !isOr, !p.defaults.all && (isAnd || modifier == "+"):
			occurs = append(occurs, must)
		default:
			occurs = append(occurs, should)
		}
	}
	if len(all) == 0 {
		return nil, nil //nolint:nilnil // a clause without words is dropped
	}
	var by [mustNot + 1][]expr
	for i, e := range all {
		by[occurs[i]] = append(by[occurs[i]], e)
	}
	if len(all) == 1 {
		minimum = ""
	}
	e, err := combine(by[must], by[should], by[mustNot], minimum)
	return &e, err
}

const termCharacter = `(?:\\.|[^\s\pZ\\!():^\[\]"{}~/])`

var (
	fieldSyntax      = regexp.MustCompile(`^(` + termCharacter + `+)\s*:\s*`)
	termSyntax       = regexp.MustCompile(`^` + termCharacter + `+`)
	phraseSyntax     = regexp.MustCompile(`^(?s)"((?:\\.|[^\\"])*)"(?:~(\d+))?`)
	regexpSyntax     = regexp.MustCompile(`^/((?:\\.|[^\\/])*)/`)
	rangeSyntax      = regexp.MustCompile(`^([\[{])\s*(\S+)\s+TO\s+([^\s\]}]+)\s*([\]}])`)
	comparisonSyntax = regexp.MustCompile(`^([<>])(=?)([^\s()^]+)`)
	boostSyntax      = regexp.MustCompile(`^\^[\d.]+`)
	escapeSyntax     = regexp.MustCompile(`(?s)\\(.)`)
)

func unescape(text string) string { return escapeSyntax.ReplaceAllString(text, "$1") }

func (p *stringParser) clause(fields []string) (*expr, error) {
	p.skipSpace()
	if named := p.take(fieldSyntax); named != nil {
		fields = []string{unescape(named[1])}
	}
	e, err := p.value(fields)
	p.take(boostSyntax)
	if err == nil && strings.HasPrefix(p.rest, "~") {
		return nil, errFuzzy
	}
	return e, err
}

func (p *stringParser) value(fields []string) (*expr, error) {
	if p.takeOne("(") != "" {
		return p.inParentheses(func() (*expr, error) { return p.clauses(fields, "") })
	}
	if phrase := p.take(phraseSyntax); phrase != nil {
		return p.phrase(fields, phrase)
	}
	if pattern := p.take(regexpSyntax); pattern != nil {
		return some(p.inFields(fields, func(t Target) (expr, error) { return t.regexp(pattern[1]) }))
	}
	if ends := p.take(rangeSyntax); ends != nil {
		open := func(end string) string { return strings.Trim(end, `*"`) }
		return p.between(fields, bound{open(ends[2]), ends[1] == "{"}, bound{open(ends[3]), ends[4] == "}"})
	}
	if comparison := p.take(comparisonSyntax); comparison != nil {
		end := bound{unescape(comparison[3]), comparison[2] == ""}
		if comparison[1] == ">" {
			return p.between(fields, end, bound{})
		}
		return p.between(fields, bound{}, end)
	}
	token := p.take(termSyntax)
	switch {
	case token == nil:
		return nil, p.unexpected()
	case fields[0] == "_exists_":
		return some(p.exists(unescape(token[0])))
	case token[0] == "*" && fields[0] == "*":
		return some(everything(), nil)
	case token[0] == "*" && len(fields) == 1 && !cmp.Or(p.Fields[fields[0]], defaultTarget(fields[0])).isAnalyzed():
		return some(p.exists(fields[0]))
	case strings.ContainsAny(escapeSyntax.ReplaceAllString(token[0], ""), "*?"):
		return some(p.inFields(fields, func(t Target) (expr, error) { return t.wildcard(token[0]) }))
	}
	q := p.defaults
	q.text = unescape(token[0])
	return p.words(fields, q)
}

func some(e expr, err error) (*expr, error) { return &e, err }

func (p *stringParser) inParentheses(read func() (*expr, error)) (*expr, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		return nil, &input.LimitError{What: "the query", Limit: "64 levels"}
	}
	e, err := read()
	if err == nil && p.takeOne(")") == "" {
		return nil, p.unexpected()
	}
	return e, err
}

// phrase takes the groups of phraseSyntax.
func (p *stringParser) phrase(fields, groups []string) (_ *expr, err error) {
	q := p.defaults
	q.text = unescape(groups[1])
	q.isPhrase = true
	if groups[2] != "" {
		if q.slop, err = readSlop(groups[2]); err != nil {
			return nil, err
		}
	}
	return p.words(fields, q)
}

// words returns nil for a text that has none.
func (p *stringParser) words(fields []string, q textQuery) (*expr, error) {
	e, err := p.inFields(fields, q.on)
	if err != nil || e.isConstant() {
		return nil, err
	}
	return &e, nil
}

func (p *stringParser) between(fields []string, from, to bound) (*expr, error) {
	target, err := p.targetOf(fields[0], len(fields) > 1)
	if err != nil {
		return nil, err
	}
	return some(target.between(from, to))
}
