package percolator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// analyze splits a text as the standard analyzer does: at Unicode's word boundaries, and into lower case.
func analyze(text string) (tokens []string) {
	for state := -1; text != ""; {
		var token string
		token, text, state = uniseg.FirstWordInString(text, state)
		if countWords(token) > 0 {
			tokens = append(tokens, strings.ToLower(token))
		}
	}
	return tokens
}

func countWords(text string) int {
	return len(new(words.Splitter).Append(nil, text, clause.Keyword, 0))
}

// textQuery is a match query, or one of its relatives, without its field.
type textQuery struct {
	text string
	// isPhrase wants the words in order, within slop. Otherwise all wants each, or minimum says how many.
	isPhrase, all bool
	slop          int
	minimum       string
	// endsInPrefix makes a prefix of the last word.
	endsInPrefix bool
	// ifEmpty is what a text without words means.
	ifEmpty expr
}

// readTextOptions takes the options that all queries on text share. operator is the name of one of them.
func readTextOptions(o *options, operator string) textQuery {
	q := textQuery{ifEmpty: nothing(), minimum: o.text("minimum_should_match")}
	if o.members["query"] == nil {
		o.failf(`"query" is missing`)
	}
	q.text = o.text("query")
	q.all = strings.EqualFold(o.text(operator), "and")
	if strings.EqualFold(o.text("zero_terms_query"), "all") {
		q.ifEmpty = everything()
	}
	if analyzer := o.text("analyzer"); analyzer != "" && analyzer != "standard" {
		o.failf("the analyzer %s is not translated, as rules have no stemming, stop words or synonyms", input.Quote(analyzer))
	}
	o.ignore("lenient", "tie_breaker", "auto_generate_synonyms_phrase_query", "max_expansions", "prefix_length",
		"fuzzy_transpositions", "fuzzy_rewrite", "fuzzy_prefix_length", "fuzzy_max_expansions")
	return q
}

var errFuzzy = errors.New("rules have no fuzzy matching; list the spellings, or use a prefix")

func readSlop(text string) (int, error) {
	slop, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%s is not a slop", input.Quote(text))
	}
	return int(slop), nil
}

func readMatch(o *options, kind string) textQuery {
	q := readTextOptions(o, "operator")
	if fuzziness := o.text("fuzziness"); fuzziness != "" && fuzziness != "0" {
		o.keep(expr{}, errFuzzy)
	}
	var err error
	q.slop, err = readSlop(o.text("slop"))
	o.keep(expr{}, err)
	q.isPhrase = strings.Contains(kind, "phrase")
	q.endsInPrefix = strings.HasSuffix(kind, "prefix")
	return q
}

func (t *Translator) match(o *options, kind string) expr {
	field := o.enterField("query")
	q := readMatch(o, kind)
	return o.keep(t.inFields([]string{field}, q.on))
}

func (t *Translator) multiMatch(o *options) expr {
	kind := o.text("type")
	fields := fieldsOf(o)
	q := readMatch(o, kind)
	if kind == "cross_fields" && (q.all || q.minimum != "") && !q.isPhrase {
		// Each word may then be in another field.
		var each []expr
		for _, token := range analyze(q.text) {
			each = append(each, o.keep(t.inFields(fields, textQuery{text: token}.on)))
		}
		return o.keep(q.join(each))
	}
	return o.keep(t.inFields(fields, q.on))
}

// fieldsOf takes the fields that a query searches by default, without their boosts.
func fieldsOf(o *options) (fields []string) {
	for _, value := range append(o.values("fields"), o.values("default_field")...) {
		field, _ := scalarOf(value)
		field, _, _ = strings.Cut(field, "^")
		fields = append(fields, field)
	}
	if len(fields) == 0 {
		return []string{"*"}
	}
	return fields
}

// inFields holds where a query does in any of some fields. A title beside the text makes keywords of both.
func (t *Translator) inFields(fields []string, on func(Target) (expr, error)) (expr, error) {
	_, titleIsGiven := t.Fields["title"]
	withTitle := !titleIsGiven && slices.Contains(fields, "title") && slices.ContainsFunc(fields, func(field string) bool {
		return cmp.Or(t.Fields[field], defaultTarget(field)) == text
	})
	var targets []Target
	for _, field := range fields {
		if withTitle && field == "title" {
			t.assuming[field] = keywords
			targets = append(targets, keywords)
			continue
		}
		target, err := t.targetOf(field, true)
		if err != nil {
			return expr{}, err
		}
		targets = append(targets, target)
	}
	var each []expr
	for i, target := range targets {
		if slices.Contains(targets[:i], target) || target == text && slices.Contains(targets, keywords) {
			continue
		}
		e, err := on(target)
		if err != nil {
			return expr{}, err
		}
		each = append(each, e)
	}
	return or(each...), nil
}

func (q textQuery) on(target Target) (expr, error) {
	if !target.isAnalyzed() && q.endsInPrefix {
		return expr{}, errNoPatterns(target)
	}
	if !target.isAnalyzed() {
		return target.equals(q.text)
	}
	tokens := analyze(q.text)
	if len(tokens) == 0 {
		return q.ifEmpty, nil
	}
	last := len(tokens) - 1
	if q.isPhrase && len(tokens) > 1 {
		phrase := strings.Join(tokens, " ")
		if q.endsInPrefix {
			phrase += "*"
		}
		if q.slop > 0 {
			return target.with(quoted(phrase) + "~" + strconv.Itoa(q.slop)), nil
		}
		return target.with(quoted(phrase)), nil
	}
	each := make([]expr, len(tokens))
	for i, token := range tokens {
		each[i] = target.with(quote(token))
	}
	if q.endsInPrefix {
		var err error
		if each[last], err = target.prefix(tokens[last]); err != nil {
			return expr{}, err
		}
	}
	return q.join(each)
}

func (q textQuery) join(each []expr) (expr, error) {
	switch {
	case len(each) == 0:
		return q.ifEmpty, nil
	case q.all || len(each) == 1:
		return and(each...), nil
	}
	return combine(nil, each, nil, q.minimum)
}

// word holds where an analyzed field has a token, which the query has not analyzed.
func (t Target) word(token string, ignoreCase bool) (expr, error) {
	if tokens := analyze(token); len(tokens) != 1 || tokens[0] != token && (!ignoreCase || tokens[0] != strings.ToLower(token)) {
		return expr{}, fmt.Errorf("%s is not one word in lower case, so it matches nothing in an analyzed field; "+
			"use a match query, or if the field is a keyword, --field FIELD=meta.KEY", input.Quote(token))
	}
	return t.with(quote(token)), nil
}

func (t Target) prefix(start string) (expr, error) {
	if utf8.RuneCountInString(start) < words.MinPrefixCharacters {
		return t.wildcard(start + "*")
	}
	if spelt := quote(start); spelt == start {
		return t.with(start + "*"), nil
	}
	return t.with(quoted(start + "*")), nil
}
