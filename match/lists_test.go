package match_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func withList(t *testing.T, src string, list *rule.List) *rule.Rule {
	r, err := rule.Parse(src)
	require.NoError(t, err)
	return r.WithLists(func(string) *rule.List { return list })
}

// While lists change, each matches just what a rule that names all its items would.
func TestListsEqualTheirItemsJoinedByOR(t *testing.T) {
	w := newWorld(3)
	lists := rule.NewLists()
	index := match.New()
	var all []*rule.List
	var items []map[string]bool
	for i := range match.ID(4) {
		all = append(all, lists.New())
		items = append(items, map[string]bool{})
		index.Add(2*i, withList(t, "words:l", all[i]))
		index.Add(2*i+1, withList(t, "list:l", all[i]))
	}
	matcher := index.NewMatcher()
	matches := 0
	for range 1500 {
		i := w.IntN(len(all))
		switch item := w.pick(w.word(), w.word(), strings.Trim(w.words(2), ", "), w.prefix()); w.IntN(12) {
		case 0:
			all[i].Clear()
			clear(items[i])
		case 1:
			lists.Tidy(w.IntN(5))
		case 2, 3, 4, 5, 6:
			all[i].Remove(item)
			delete(items[i], item)
		default:
			all[i].Add(item)
			items[i][item] = true
		}
		model := map[match.ID]*rule.Rule{}
		for i := range items {
			for j, operator := range []string{"", "from:"} {
				terms := []string{"nothing"}
				for item := range maps.Keys(items[i]) {
					terms = append(terms, operator+`"`+item+`"`)
				}
				model[match.ID(2*i+j)] = withList(t, strings.Join(terms, " OR "), nil)
			}
		}
		p := w.post()
		want := plainMatches(model, p)
		require.Equal(t, want, matcher.Match(nil, p), "%v on %+v", items, p)
		matches += len(want)
	}
	assert.Greater(t, matches, 1000, "the model should be exercised")
}

func TestNoListMakesAScan(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	p := &post.Post{Author: post.Author{ID: "u4242"}, Text: "the w4242 river"}
	for name, size := range map[string]struct{ lists, items int }{"one long": {1, 1_000_000}, "many short": {100_000, 2}} {
		lists := rule.NewLists()
		index := match.New()
		for i := range size.lists {
			list := lists.New()
			var items []string
			for j := range size.items / 2 {
				items = append(items, fmt.Sprint("u", i+j), fmt.Sprint("the w", i+j))
			}
			list.Add(slices.Clip(items)...)
			index.Add(match.ID(i), withList(t, "list:l words:l", list))
		}
		matcher := index.NewMatcher()
		assert.Len(t, matcher.Match(nil, p), 1, name)
		assert.Less(t, int(matcher.Work().Candidates)+matcher.Steps(), 100, name)
	}
}

func TestARegularExpressionCostsItsSizeTimesTheText(t *testing.T) {
	cost := func(src, text string) int64 {
		index := match.New()
		add(t, index, 1, src)
		matcher := index.NewMatcher()
		matcher.Match(nil, &post.Post{Text: text})
		return matcher.Cost()
	}
	text := strings.Repeat("abc ", 1000)
	assert.Greater(t, cost(`regex:"abc.{900}\d"`, text), 10*cost(`regex:"abc.\d"`, text))
	assert.Zero(t, cost(`regex:"xyz.{900}\d"`, text), "without its literal it is not run")
}

func TestRegularExpressionsPastTheLimitAreChargedAndNotRun(t *testing.T) {
	index := match.New()
	add(t, index, 1, `regex:"abc.{900}\d"`)
	matcher := index.NewMatcher()
	matcher.LimitRegexes(1_000_000)
	text := "abc" + strings.Repeat(" ", 900) + "1"
	assert.Len(t, matcher.Match(nil, &post.Post{Text: text}), 1)
	assert.False(t, matcher.CutShort())
	assert.Empty(t, matcher.Match(nil, &post.Post{Text: strings.Repeat(text, 100)}))
	assert.True(t, matcher.CutShort())
	assert.Greater(t, matcher.Cost(), int64(10_000_000))
}

func TestAPacedMatcherPausesWithinALongPostAndMayGiveUp(t *testing.T) {
	index := match.New()
	add(t, index, 1, `regex:"abc.{900}\d"`)
	matcher := index.NewMatcher()
	pauses, allowed := 0, 1000
	matcher.Pace(func() bool {
		pauses++
		return pauses <= allowed
	})
	long := &post.Post{Text: strings.Repeat("abc ", 2000) + "abc" + strings.Repeat(" ", 900) + "1"}
	assert.Len(t, matcher.Match(nil, long), 1)
	assert.False(t, matcher.CutShort())
	assert.Greater(t, pauses, 50)

	pauses, allowed = 0, 10
	assert.Empty(t, matcher.Match(nil, long))
	assert.True(t, matcher.CutShort())
	assert.Equal(t, 11, pauses)

	assert.Empty(t, matcher.Match(nil, &post.Post{Text: "abc"}))
	assert.False(t, matcher.CutShort())
	assert.Equal(t, 11, pauses, "a short post needs no pause")
}

func TestAShortItemFreesOnlyOneLongOne(t *testing.T) {
	lists := rule.NewLists()
	list := lists.New()
	long := strings.Repeat("word ", 100)
	list.Add(long+"a", long+"b", long+"c")
	list.Clear()
	list.Add("a", "b", "c")
	assert.True(t, lists.Tidy(1), "the third is left")
	assert.False(t, lists.Tidy(1))
}

func TestAListIsChargedForPhrasesThatItOnlyBegins(t *testing.T) {
	lists := rule.NewLists()
	cheap, costly := lists.New(), lists.New()
	cheap.Add("otter")
	// Each word of the post goes on in three ways, and no item ends.
	phrases := []string{""}
	for range 6 {
		var longer []string
		for _, phrase := range phrases {
			longer = append(longer, phrase+"aaa ", phrase+"aa* ", phrase+"aaa* ")
		}
		phrases = longer
	}
	for _, phrase := range phrases {
		costly.Add(phrase + "never")
	}
	index := match.New()
	index.Add(1, withList(t, "words:l", cheap))
	matcher := index.NewMatcher()
	require.Equal(t, []match.ID{1}, matcher.Match(nil, &post.Post{Text: strings.Repeat("aaa ", 20) + "otter"}))
	costs := map[*rule.List]float64{}
	matcher.AttributeLists(func(l *rule.List, cost float64) { costs[l] += cost })
	assert.InEpsilon(t, float64(matcher.Cost()), costs[costly], 0.1)
	assert.Less(t, costs[cheap], costs[costly]/1000)
}
