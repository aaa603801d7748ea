package match_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func (w world) nestedPattern(depth int) string {
	if depth == 0 {
		return w.pick("a", "s", "k", "K", "é", "ſ", "-", "asks", ".", `\w`, `\W`, `\d`, `\s`, `\pL`, `[^a]`, `[^s]`, `[aé]`,
			`\b`, `\B`, "^", "$")
	}
	a, b := w.nestedPattern(depth-1), w.nestedPattern(w.IntN(depth))
	return w.pick(a+b, a+b, a+b, "("+a+"|"+b+")", "(?-i:"+a+")"+b, "(?m:"+a+")", "(?:"+a+")"+w.pick("*", "+", "?", "{2}", "*?"))
}

func TestTheIndexAgreesWithPackageRegexp(t *testing.T) {
	t.Parallel()
	w := newWorld(5)
	index := match.New()
	var patterns []*regexp.Regexp
	for id := range match.ID(600) {
		source := w.nestedPattern(1 + w.IntN(4))
		r, err := rule.Parse(`from:ada regex:"` + source + `"`)
		require.NoError(t, err, source)
		index.Add(id, r)
		patterns = append(patterns, regexp.MustCompile("(?i)"+source))
	}
	matcher := index.NewMatcher()
	matches := 0
	for range 200 {
		// The padding moves the text across the strides in which grams are looked for.
		text := strings.Repeat("-", w.IntN(2)*w.IntN(70))
		for range 1 + w.IntN(10) {
			text += w.pick("a", "A", "s", "S", "k", "\u212a", "ſ", "é", "É", "東", "-", " ", "\n", "7", "asks")
		}
		var want []match.ID
		for id, pattern := range patterns {
			if pattern.MatchString(text) {
				want = append(want, match.ID(id))
			}
		}
		require.Equal(t, want, matcher.Match(nil, &post.Post{Author: post.Author{ID: "ada"}, Text: text}), "%q", text)
		matches += len(want)
	}
	assert.Greater(t, matches, 10_000, "the expressions should be exercised")
}
