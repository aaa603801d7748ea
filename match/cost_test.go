package match_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// These tests count work instead of timing it.

// The tests build one large index after another, and would spend much of their time collecting.
func TestMain(m *testing.M) {
	debug.SetGCPercent(300)
	m.Run()
}

func add(t testing.TB, index *match.Index, id int, src string) {
	r, err := rule.Parse(src)
	if err != nil {
		t.Fatal(err)
	}
	index.Add(match.ID(id), r)
}

func matchOnce(index *match.Index, p *post.Post) ([]match.ID, match.Work) {
	matcher := index.NewMatcher()
	ids := matcher.Match(nil, p)
	return ids, matcher.Work()
}

func TestNoKindOfRuleMakesAScan(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	p := &post.Post{
		Text:    "the flood4242x reached https://news.example/story/4242/ Q4242Z",
		Meta:    []byte(`{"price":42421.5}`),
		Labels:  []string{"l4242"},
		QuoteOf: &post.Ref{ID: "4242"},
		Author:  post.Author{FollowersCount: new(int64(42_421))},
		Geo:     &post.Point{Lon: 4.2, Lat: 4.2},
	}
	for name, spell := range map[string]func(i int) string{
		"contains":     func(i int) string { return fmt.Sprintf("contains:flood%dx", i) },
		"url_contains": func(i int) string { return fmt.Sprintf("url_contains:https://news.example/story/%d/", i) },
		"circle": func(i int) string {
			return fmt.Sprintf("point_radius:[%f %f 5km]", float64(i%300)/10, float64(i/300)/10)
		},
		"thin box": func(i int) string {
			return fmt.Sprintf("bounding_box:[-180 %f 180 %f]", float64(i)/2000, float64(i+1)/2000-1e-5)
		},
		"range":    func(i int) string { return fmt.Sprintf("followers_count:%d..%d", 10*i, 10*i+9) },
		"at least": func(i int) string { return fmt.Sprintf("followers_count:%d", 42_421+i) },
		"word and geo": func(i int) string {
			return fmt.Sprintf("the point_radius:[%f %f 5km]", float64(i%300)/10, float64(i/300)/10)
		},
		"prefix":          func(i int) string { return fmt.Sprintf("flood%04d*", i) },
		"word and prefix": func(i int) string { return fmt.Sprintf(`"the flood%04d*"`, i) },
		"case":            func(i int) string { return fmt.Sprintf("case:Q%dZ", i) },
		"regex":           func(i int) string { return fmt.Sprintf(`regex:"flo?od%dx\b"`, i) },
		"label":           func(i int) string { return fmt.Sprintf("label:l%d", i) },
		"quotes":          func(i int) string { return fmt.Sprintf("quotes_of_tweet_id:%d", i) },
		"meta range":      func(i int) string { return fmt.Sprintf("meta.price:%d..%d.99", 10*i, 10*i+9) },
		"meta at least":   func(i int) string { return fmt.Sprintf("meta.price:%d..", 42_421+i) },
		"word and tag":    func(i int) string { return fmt.Sprintf("the (flood%dx OR #t%[1]d)", i) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			index := match.New()
			for i := range 100_000 {
				add(t, index, i, spell(i))
			}
			ids, work := matchOnce(index, p)
			assert.Len(t, ids, 1)
			assert.Less(t, work.Candidates, uint64(300))
		})
	}
}

func TestEqualRulesAndBranchesAreEvaluatedOnce(t *testing.T) {
	index := match.New()
	for i := range 1000 {
		add(t, index, 2*i, []string{"otter river -zoo", "-ZOO (River Otter otter)", "otter -(zoo OR -river)"}[i%3])
		add(t, index, 2*i+1, fmt.Sprintf("(river otter -zoo) OR w%d", i))
	}
	assert.Equal(t, match.Size{Rules: 2000, UniqueRules: 1001, Branches: 1001}, index.Size())
	ids, work := matchOnce(index, &post.Post{Text: "otter river"})
	assert.Len(t, ids, 2000)
	assert.Equal(t, uint64(1), work.Evaluated)
}

func TestTuneLearnsRarityFromTraffic(t *testing.T) {
	// By their length and use alone, the long words would seem the rare ones.
	index := match.New()
	text := ""
	for i := range 100 {
		add(t, index, i, fmt.Sprintf("everywhere%d zq", i))
		text += fmt.Sprintf("everywhere%d ", i)
	}
	_, before := matchOnce(index, &post.Post{Text: text})
	require.Equal(t, uint64(100), before.Candidates)
	for matcher := index.NewMatcher(); matcher.Work().Posts < 2000; {
		matcher.Match(nil, &post.Post{Text: text})
	}
	index.Tune()
	_, after := matchOnce(index, &post.Post{Text: text})
	assert.Zero(t, after.Candidates)
	ids, _ := matchOnce(index, &post.Post{Text: text + "zq"})
	assert.Len(t, ids, 100)
}

func TestMatchingAllocatesNothing(t *testing.T) {
	w := newWorld(1)
	w.noRegex = true // package regexp has a pool, which the race detector empties
	index := match.New()
	for id := range match.ID(2000) {
		index.Add(id, w.rule())
	}
	list := rule.NewLists().New()
	list.Add("a b", "ott*", "東京")
	index.Add(0, withList(t, "list:l OR words:l", list))
	posts := []*post.Post{{Text: "Straße cafe\u0301 ｶﾞｽ 👩🏽‍💻"}}
	for range 50 {
		posts = append(posts, w.post())
	}
	matcher := index.NewMatcher()
	var ids []match.ID
	assert.Zero(t, testing.AllocsPerRun(5, func() {
		for _, p := range posts {
			ids = matcher.Match(ids[:0], p)
		}
	}))
}

func TestChurnDoesNotGrowMemory(t *testing.T) {
	skipIfShort(t)
	index := match.New()
	next := 0
	heapAfterChurn := func() int64 {
		for range 150_000 {
			next++
			add(t, index, next%1000, fmt.Sprintf("common w%d OR contains:x%[1]d", next))
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	first := heapAfterChurn()
	assert.Less(t, heapAfterChurn()-first, int64(1<<20))
	runtime.KeepAlive(index)
}
