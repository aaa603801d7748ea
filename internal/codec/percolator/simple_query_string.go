package percolator

import (
	"cmp"
	"regexp"
	"strings"
)

func (t *Translator) simpleQueryString(o *options) expr {
	fields := fieldsOf(o)
	p := &stringParser{Translator: t, defaults: readTextOptions(o, "default_operator")}
	o.ignore("analyze_wildcard")
	if flags := cmp.Or(o.text("flags"), "ALL"); flags != "ALL" && flags != "-1" || p.defaults.minimum != "" {
		return o.failf(`it is translated only with the default "flags" and "minimum_should_match"`)
	}
	p.rest = p.defaults.text
	if strings.TrimSpace(p.rest) == "*" {
		return everything()
	}
	return o.keep(p.whole(p.simpleClauses(fields)))
}

// simpleClauses is clauses for the simple syntax, whose operators bind from left to right.
func (p *stringParser) simpleClauses(fields []string) (*expr, error) {
	var left *expr
	for p.skipSpace(); p.rest != "" && p.rest[0] != ')'; p.skipSpace() {
		operator := ""
		negated := false
		for sign := p.takeOne("+", "|", "-"); sign != ""; sign = p.takeOne("+", "|", "-") {
			// A minus counts only directly before its term, and of several operators the first does.
			negated = sign == "-" && !negated && !strings.HasPrefix(p.rest, " ")
			if sign != "-" {
				operator = cmp.Or(operator, sign)
			}
		}
		right, err := p.simpleValue(fields)
		if err != nil {
			return nil, err
		}
		if right != nil && negated {
			right = new(not(*right))
		}
		switch {
		case left == nil || right == nil:
			left = cmp.Or(left, right)
		case operator == "+" || operator == "" && p.defaults.all:
			left = new(extend(opAnd, *left, *right))
		default:
			left = new(extend(opOr, *left, *right))
		}
	}
	return left, nil
}

// extend is group for two, which does not copy a long run again for each that is added to it.
func extend(kind op, left, right expr) expr {
	if left.op == kind && !left.isConstant() && right.op != kind && !right.isConstant() {
		left.kids = append(left.kids, right)
		return left
	}
	return group(kind, []expr{left, right})
}

var simpleTermSyntax = regexp.MustCompile(`^(?:\\.|[^\s\\"|+()])+`)

func (p *stringParser) simpleValue(fields []string) (*expr, error) {
	if p.takeOne("(") != "" {
		return p.inParentheses(func() (*expr, error) { return p.simpleClauses(fields) })
	}
	if phrase := p.take(phraseSyntax); phrase != nil {
		return p.phrase(fields, phrase)
	}
	token := p.take(simpleTermSyntax)
	if token == nil {
		return nil, p.unexpected()
	}
	unescaped := escapeSyntax.ReplaceAllString(token[0], " ")
	if strings.Contains(unescaped[1:], "~") {
		return nil, errFuzzy
	}
	q := p.defaults
	q.text = unescape(token[0])
	q.endsInPrefix = strings.HasSuffix(unescaped, "*")
	return p.words(fields, q)
}
