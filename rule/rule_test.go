package rule_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func parse(t *testing.T, src string) *rule.Rule {
	t.Helper()
	r, err := rule.Parse(src)
	require.NoError(t, err)
	return r
}

func TestRefusalsGivePositionAndCause(t *testing.T) {
	for _, c := range []struct {
		src      string
		position int
		cause    string
	}{
		{"  ", 1, "empty"},
		{"fish AND bird", 6, "AND is not"},
		{"🍕 é NOT b", 5, "NOT is not"},
		{"-follow", 1, "lacks"},
		{"a OR -b", 6, "lacks"},
		{"(a OR -b) (c OR -d)", 1, "lacks"},
		{"-(a b)", 1, "lacks"},
		{"a --b", 3, "not followed"},
		{"a - b", 3, "not followed"},
		{"+a+", 3, "not followed"},
		{"OR a", 1, "on its left"},
		{"a OR OR b", 3, "on its right"},
		{"a (b (c)", 3, "never closed"},
		{"a (", 3, "never closed"},
		{"a)", 2, "closes no group"},
		{"a ( )", 3, "empty"},
		{"a “b", 3, "never closed"},
		{`a ""`, 3, "no word"},
		{"a #", 3, "no word"},
		{"a bio:...", 7, "no word"},
		{`"a b"~51`, 6, "0 to 50"},
		{`"a b"~`, 6, "0 to 50"},
		{`from:"a b"~2`, 6, "slop"},
		{"a form:ada", 3, `unknown operator "form:"`},
		{"https://example.com", 1, "link"},
		{"profile_region:x", 1, `"profile_region:" rests on X`},
		{"entity:x", 1, `"entity:" rests on X`},
		{"a min_faves:10", 3, "X's operator for a post's engagement"},
		{"quoted_user_id:1", 1, "X's operator for the quotes"},
		{"a -filter:replies", 4, "X's operator for kinds of post"},
		{"a since:2026-01-01", 3, "X's operator for a span of time"},
		{"from: ada", 6, "no value"},
		{"from:contains:heart", 14, "colon"},
		{"is:cool", 4, "unknown value"},
		{"lang:english", 6, "unknown language"},
		{"place_country:France", 15, "unknown country"},
		{"followers_count:1k", 17, "not a count"},
		{"followers_count:9..1", 17, "empty"},
		{"sample:101", 8, "sample size"},
		{"meta.:x", 1, "needs a key"},
		{"bounding_box:[1,2,3,4]", 16, "spaces"},
		{"bounding_box:[1 5 3 4]", 17, "south edge"},
		{"point_radius:[10 174 1km]", 18, "latitude"},
		{"point_radius:[NaN 1 1km]", 15, "longitude"},
		{"point_radius:[1 2 3]", 19, "radius"},
		{"point_radius:[1 2]", 14, "2 values"},
		{"a\xffb", 2, "UTF-8"},
		{strings.Repeat("(", 65) + "a" + strings.Repeat(")", 65), 65, "64 levels"},
		{strings.Repeat("a ", rule.MaxBytes), rule.MaxBytes + 1, "64 KiB"},
		{`"` + strings.Repeat("a ", 65) + `"~2`, 1, "limit of 64"},
		{`"` + strings.Repeat("a ", 513) + `"`, 1, "limit of 512"},
	} {
		_, err := rule.Parse(c.src)
		var refusal *rule.Error
		if name := fmt.Sprintf("%.40q", c.src); assert.ErrorAs(t, err, &refusal, name) {
			assert.Equal(t, c.position, refusal.Position, name)
			assert.Contains(t, refusal.Message, c.cause, name)
			assert.NotEmpty(t, refusal.Hint, name)
		}
	}
}

func TestRulesAtTheLimitsAreAccepted(t *testing.T) {
	p := &post.Post{Text: "a"}
	assert.True(t, parse(t, strings.Repeat("(", 64)+"a"+strings.Repeat(")", 64)).Matches(p))
	assert.True(t, parse(t, strings.Repeat("a ", rule.MaxBytes/2)).Matches(p))
}

func TestStringShowsTheGrouping(t *testing.T) {
	for src, want := range map[string]string{
		"a OR b c -d":       "a OR (b c -d)",
		"+foo+bar-baz":      "foo bar -baz",
		"((a))  -( b OR c)": "a -(b OR c)",
		"-(-a)":             "-(-a)",
		"(+a-b)":            "(+a-b)",
	} {
		assert.Equal(t, want, parse(t, src).String())
	}
}

func TestWarnings(t *testing.T) {
	for src, want := range map[string]string{
		"a OR b c":              "OR is mixed",
		"c++":                   `contains:"c++"`,
		"contains:\u00ad":       "never compared",
		"#2024":                 "never found",
		`"https://example.com"`: "url_contains:",
	} {
		if warnings := parse(t, src).Warnings(); assert.Len(t, warnings, 1, src) {
			assert.Contains(t, warnings[0], want)
		}
	}
	for _, src := range []string{"a OR (b c)", "coca-cola", "example.com", "❤️", "1️⃣", "from:did:plc:a", "#col·legi", "\u200eotter\u200f"} {
		assert.Empty(t, parse(t, src).Explain(nil).Warnings, src)
	}
	assert.Contains(t, parse(t, "a bio:b").Explain(nil).Warnings[0], "Bluesky")
}

func TestExplainShowsEveryClause(t *testing.T) {
	got := parse(t, `(otter OR "grey heron") -#zoo`).Explain(&post.Post{Text: "otter #zoo"}).Clause
	assert.Equal(t, rule.Clause{Kind: "and", Text: `(otter OR "grey heron") -#zoo`, Parts: []rule.Clause{
		{Kind: "or", Text: `otter OR "grey heron"`, Held: true, Parts: []rule.Clause{
			{Kind: "keyword", Text: "otter", Held: true},
			{Kind: "phrase", Text: `"grey heron"`},
		}},
		{Kind: "not", Text: "-#zoo", Parts: []rule.Clause{{Kind: "hashtag", Text: "#zoo", Held: true}}},
	}}, got)
}

func TestATermWithTwoReadingsKeepsItsKind(t *testing.T) {
	for src, want := range map[string]string{
		"AI": "keyword", `"I am"`: "phrase", "#AI": "hashtag", "contains:AI": "operator", "IBM.com": "domain",
	} {
		assert.Equal(t, rule.Clause{Kind: want, Text: src}, parse(t, src).Explain(nil).Clause)
	}
}

func TestSampleIsAFixedShareAndNests(t *testing.T) {
	tenth := parse(t, "sample:10")
	half := parse(t, "sample:50")
	hits := 0
	for i := range 10_000 {
		if p := (&post.Post{ID: "p" + strconv.Itoa(i)}); tenth.Matches(p) {
			hits++
			require.True(t, half.Matches(p))
		}
	}
	assert.InDelta(t, 1000, hits, 100)
}
