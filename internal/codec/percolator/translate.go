// Package percolator turns the stored queries of Elasticsearch's and OpenSearch's percolators into rules.
//
// A query is translated only if a rule can give the same answers. Anything else, an unknown option too, is refused with
// the reason: a rule that silently matched otherwise would be found out only by the alerts that it missed.
package percolator

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/rule"
)

// maxDepth is how deeply queries may be nested. Elasticsearch's own default is 30.
const maxDepth = 64

// Translator translates queries. It serves one goroutine.
type Translator struct {
	// Fields says what some of the queries' fields are in a post. It comes before the defaults.
	Fields map[string]Target
	// Assumed collects the defaults that translated queries have rested on.
	Assumed map[string]Target

	assuming map[string]Target
	depth    int
}

// Translate returns the rule for a query, or says why there is none.
func (t *Translator) Translate(query jsontext.Value) (string, error) {
	t.assuming = map[string]Target{}
	e, err := t.query(query)
	if err != nil {
		return "", err
	}
	value, err := spell(e)
	if err != nil {
		return "", err
	}
	if t.Assumed == nil {
		t.Assumed = map[string]Target{}
	}
	for field, target := range t.assuming {
		t.Assumed[field] = target
	}
	return value, nil
}

// everyPost is the term that a rule needs if it has no other that a post must have.
const everyPost = "sample:100"

func spell(e expr) (string, error) {
	if e.isConstant() && e.op == opOr {
		return "", errors.New("it can match no document")
	}
	if e.isConstant() {
		return everyPost, nil
	}
	var err error
	for _, attempt := range []expr{e, and(term(everyPost), e)} {
		var b strings.Builder
		attempt.write(&b, false, rule.MaxBytes)
		if _, err = rule.Parse(b.String()); err == nil {
			return b.String(), nil
		}
	}
	if refusal, ok := errors.AsType[*rule.Error](err); ok {
		return "", errors.New("its rule would not be valid: " + refusal.Message)
	}
	return "", err
}

func (t *Translator) query(value jsontext.Value) (expr, error) {
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > maxDepth {
		return expr{}, &input.LimitError{What: "the query", Limit: "64 levels"}
	}
	kind, body, err := onlyMember(value)
	if err != nil {
		return expr{}, err
	}
	translate := t.translatorOf(kind)
	if translate == nil {
		return expr{}, fmt.Errorf("%s %s", input.Quote(kind), whyNot(kind))
	}
	o := readOptions(body)
	e := translate(o)
	if err := o.finish(); err != nil {
		if _, located := errors.AsType[*queryError](err); located {
			return expr{}, err
		}
		return expr{}, &queryError{kind, err}
	}
	return e, nil
}

// queryError names the innermost query that is at fault.
type queryError struct {
	kind  string
	cause error
}

func (e *queryError) Error() string { return "in " + e.kind + ": " + e.cause.Error() }

// translatorOf returns nil for a kind of query that has no counterpart. A translator leaves any fault in its options.
func (t *Translator) translatorOf(kind string) func(*options) expr {
	switch kind {
	case "bool":
		return t.boolean
	case "constant_score":
		return func(o *options) expr { return t.inner(o, "filter") }
	case "dis_max":
		return func(o *options) expr {
			o.ignore("tie_breaker")
			return or(t.list(o, "queries")...)
		}
	case "boosting":
		return func(o *options) expr {
			o.ignore("negative", "negative_boost")
			return t.inner(o, "positive")
		}
	case "function_score":
		return t.functionScore
	case "wrapper":
		return t.wrapper
	case "match_all":
		return func(*options) expr { return everything() }
	case "match_none":
		return func(*options) expr { return nothing() }
	case "match", "match_phrase", "match_phrase_prefix", "match_bool_prefix":
		return func(o *options) expr { return t.match(o, kind) }
	case "multi_match":
		return t.multiMatch
	case "query_string":
		return t.queryString
	case "simple_query_string":
		return t.simpleQueryString
	case "term", "span_term", "prefix", "wildcard", "regexp":
		return func(o *options) expr { return t.termLevel(o, kind) }
	case "terms":
		return t.terms
	case "range":
		return t.numberRange
	case "exists":
		return func(o *options) expr { return o.keep(t.exists(o.text("field"))) }
	case "geo_distance":
		return t.geoDistance
	case "geo_bounding_box":
		return t.geoBox
	}
	return nil
}

func whyNot(kind string) string {
	switch {
	case kind == "fuzzy":
		return "has no counterpart, as rules have no fuzzy matching; list the spellings, or use a prefix"
	case kind == "nested", kind == "has_child", kind == "has_parent":
		return "has no counterpart, as a post is one flat document"
	case kind == "script", kind == "script_score", kind == "terms_set":
		return "has no counterpart, as rules run no scripts"
	case kind == "knn", kind == "neural", kind == "more_like_this", kind == "rank_feature":
		return "has no counterpart, as rules have no scores"
	case kind == "intervals", strings.HasPrefix(kind, "span_"):
		return `is not translated; for words near each other, write the rule "a b"~3`
	case strings.HasPrefix(kind, "geo_"):
		return "has no counterpart, as a rule's regions are circles and boxes"
	}
	return "is not a query that is translated"
}

func (t *Translator) inner(o *options, name string) expr {
	value := o.take(name)
	if value == nil {
		return o.failf("%q is missing", name)
	}
	return o.keep(t.query(value))
}

// list translates a list of queries, or one that stands in place of a list.
func (t *Translator) list(o *options, name string) (all []expr) {
	for _, value := range o.values(name) {
		all = append(all, o.keep(t.query(value)))
	}
	return all
}

func (t *Translator) boolean(o *options) expr {
	must := append(t.list(o, "must"), t.list(o, "filter")...)
	should := t.list(o, "should")
	mustNot := t.list(o, "must_not")
	if o.text("adjust_pure_negative") == "false" && len(must)+len(should) == 0 && len(mustNot) > 0 {
		return nothing()
	}
	return o.keep(combine(must, should, mustNot, o.text("minimum_should_match")))
}

// combine joins clauses as Lucene does. Without a must, one should is needed whatever minimum says.
func combine(must, should, mustNot []expr, minimum string) (expr, error) {
	count, err := shouldCount(minimum, len(should))
	if err != nil {
		return expr{}, err
	}
	if len(must) == 0 && len(should) > 0 {
		count = max(count, 1)
	}
	enough, ok := atLeast(count, should)
	if !ok {
		return expr{}, fmt.Errorf("%d of %d clauses make over %d combinations", count, len(should), maxCombinations)
	}
	all := append(must[:len(must):len(must)], enough)
	for _, e := range mustNot {
		all = append(all, not(e))
	}
	return and(all...), nil
}

// shouldCount reads minimum_should_match: a count or a percentage, of the clauses needed or, if negative, not needed.
func shouldCount(minimum string, clauses int) (int, error) {
	if minimum == "" {
		return 0, nil
	}
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(minimum), "%")
	number, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("a minimum_should_match of %s is not translated; use a count or a percentage", input.Quote(minimum))
	}
	count := int(number)
	if isPercent {
		count = clauses * count / 100
	}
	if number < 0 {
		count += clauses
	}
	return max(count, 0), nil
}

func (t *Translator) functionScore(o *options) expr {
	o.ignore("functions", "score_mode", "boost_mode", "max_boost", "weight", "random_score", "script_score",
		"field_value_factor", "gauss", "exp", "linear")
	return and(t.list(o, "query")...)
}

func (t *Translator) wrapper(o *options) expr {
	var wrapped []byte
	if json.Unmarshal(o.take("query"), &wrapped) != nil {
		return o.failf("its query is not base64")
	}
	return o.keep(t.query(wrapped))
}
