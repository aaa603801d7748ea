package match_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// Rules share an index, so what one of them costs a post is paid by all. These tests bound that by counting.

func joined(n int, pattern, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(pattern, i)
	}
	return strings.Join(parts, separator)
}

func TestACostlyRuleCostsAPostLittle(t *testing.T) {
	const long = 100_000 // words
	repeat := strings.Repeat
	groups := joined(40, "(a%d OR b%[1]d OR c%[1]d)", " ")
	accounts := joined(3000, "from:u%d", " OR ")
	nested := "z"
	for i := range 32 {
		nested = fmt.Sprintf("(%s OR y) (a%d OR b%[2]d OR c%[2]d OR d%[2]d)", nested, i)
	}
	near := `"` + repeat("a ", 63)
	for name, c := range map[string]struct {
		rule, author, text string
		matches            bool
		// most is the limit of candidates and steps together.
		most int
	}{
		"40 groups, none met":      {groups, "", "otter", false, 0},
		"40 groups, all but one":   {groups, "", joined(39, "a%d b%[1]d c%[1]d", " "), false, 200},
		"40 groups, all met":       {groups, "", joined(40, "c%d", " "), true, 200},
		"groups within groups":     {nested, "", "z " + joined(32, "a%d b%[1]d c%[1]d d%[1]d", " "), true, 2000},
		"accounts, another":        {accounts, "ada", "otter", false, 0},
		"accounts, one of them":    {accounts, "u2999", "otter", true, 1},
		"accounts and word, other": {"the (" + accounts + ")", "ada", "the otter", false, 0},
		"accounts and word, one":   {"the (" + accounts + ")", "u2999", "the otter", true, 3010},
		"word but not accounts":    {"the -(" + accounts + ")", "ada", "the otter", true, 3010},

		"proximity, all one word":     {near + `a"~50`, "", repeat("a ", long), true, 1000},
		"proximity, a word missing":   {near + `b"~50`, "", repeat("a ", long), false, 1},
		"proximity, that word last":   {near + `b"~50`, "", repeat("a ", long) + "b", true, 5000},
		"proximity, that word first":  {near + `b"~50`, "", "b " + repeat("a ", long), false, 5000},
		"proximity, one character":    {`"` + repeat("東", 31) + " " + repeat("東", 32) + `"~50`, "", repeat("東", long/2), true, long},
		"proximity, always just wide": {near + `a"~1`, "", repeat(repeat("a ", 62)+"c c ", long/64), false, 3 * 64 * long},
		"phrase, all one word":        {`"` + repeat("a ", 512) + `"`, "", repeat("a ", long), true, 513},
		"phrase, always one short":    {`"` + repeat("a ", 512) + `"`, "", repeat(repeat("a ", 511)+"c ", long/512), false, 512 * long / 32},
	} {
		t.Run(name, func(t *testing.T) {
			index := match.New()
			add(t, index, 1, c.rule)
			matcher := index.NewMatcher()
			ids := matcher.Match(nil, &post.Post{Author: post.Author{ID: c.author}, Text: c.text})
			assert.Equal(t, c.matches, len(ids) == 1)
			assert.LessOrEqual(t, int(matcher.Work().Candidates)+matcher.Steps(), c.most)
		})
	}
}

func TestManyRulesOnOneWordCostOnlyTheirMatches(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	const rules = 100_000
	for pattern, want := range map[string]struct{ matches, evaluated int }{
		"the wN":     {1, 1},
		`"the wN"`:   {1, 1},
		"the":        {rules, 1},
		"the -wN":    {rules - 1, rules},
		"the -a -wN": {0, rules},
	} {
		index := match.New()
		for i := range rules {
			add(t, index, rules-i, strings.ReplaceAll(pattern, "N", fmt.Sprint(i)))
		}
		ids, work := matchOnce(index, &post.Post{Text: "a day in the w7"})
		assert.Len(t, ids, want.matches, pattern)
		assert.IsIncreasing(t, ids, pattern)
		assert.EqualValues(t, want.evaluated, work.Evaluated, pattern)
		assert.LessOrEqual(t, int(work.Candidates), want.evaluated+10, pattern)
		_, work = matchOnce(index, &post.Post{Text: "a day without it"})
		assert.Zero(t, work.Candidates, pattern)
	}
}

// Long posts of few words take the paths for frequent terms.
func TestPhrasesInRepetitivePostsEqualPlainEvaluation(t *testing.T) {
	w := newWorld(1)
	matches := 0
	text := func(n int) string {
		var b strings.Builder
		for range n {
			b.WriteString(w.pick("a ", "a ", "b ", "東", "東", "京", "東 "))
		}
		return b.String()
	}
	for range 30 {
		index := match.New()
		rules := map[match.ID]*rule.Rule{}
		source := text(100 + w.IntN(600))
		for id := range match.ID(30) {
			phrase := []rune(source + text(1))
			phrase = phrase[w.IntN(len(phrase)):]
			if r, err := rule.Parse(`"` + w.pick(text(2+w.IntN(8)), string(phrase[:min(len(phrase), 200)])) + `"` +
				w.pick("", "", "~1", "~4")); err == nil {
				rules[id] = r
				index.Add(id, r)
			}
		}
		matcher := index.NewMatcher()
		for _, p := range []*post.Post{{Text: source}, {Text: text(300), Title: source}} {
			want := plainMatches(rules, p)
			require.Equal(t, want, matcher.Match(nil, p))
			matches += len(want)
		}
	}
	assert.Greater(t, matches, 300, "the model should be exercised")
}
