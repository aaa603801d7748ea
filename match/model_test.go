package match_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// world draws rules and posts from a vocabulary so small that they often meet.
type world struct {
	*rand.Rand
	// noRegex leaves those out of its rules.
	noRegex bool
}

func newWorld(seed uint64) world { return world{Rand: rand.New(rand.NewPCG(seed, 0))} }

func (w world) pick(from ...string) string { return from[w.IntN(len(from))] }

func (w world) word() string {
	if w.IntN(8) == 0 {
		return fmt.Sprint("w", w.IntN(3000)) // terms that come and go
	}
	return w.pick("a", "a", "b", "c", "Otter", "otter", "heron", "café", "cafe", "東京", "京都", "東", "👍", "internationalisation",
		"IŞIK", "ışık", "ot\u00adter")
}

func (w world) words(n int) string {
	var b strings.Builder
	for range n {
		b.WriteString(w.word() + w.pick(" ", " ", " ", ", ", ""))
	}
	return b.String()
}

func (w world) count() int64 { return w.Int64N(1 << w.IntN(12)) }

func (w world) point() (lon, lat float64) {
	near := [][2]float64{{2, 48}, {180, 0}, {-180, 0}, {0, 90}, {0, 0}}[w.IntN(5)]
	offset := func() float64 { return float64(w.IntN(9)-4) * []float64{0.001, 0.1, 3}[w.IntN(3)] }
	return max(-180, min(180, near[0]+offset())), max(-90, min(90, near[1]+offset()))
}

func (w world) prefix() string {
	return w.pick("ot", "Ott", "caf", "café", "w1", "w20", "internationa", "internationalisa", "IŞ", "her") + "*"
}

func (w world) number() string {
	return fmt.Sprint(float64(w.IntN(21)-10) * []float64{1, 0.33, 1e9}[w.IntN(3)])
}

func (w world) pattern(depth int) string {
	if depth == 0 {
		return w.pick(w.word(), w.word(), w.word(), " ", ".", `\b`, `\w`, "[ab]", `\W`, "[^a]", "[aé]", "^", "$", "(?-i:Ot)")
	}
	a, b := w.pattern(depth-1), w.pattern(w.IntN(depth))
	return w.pick(a+b, a+b, "("+a+"|"+b+")", "("+a+")"+w.pick("?", "*", "+", "{1,2}", "{0,2}")+b)
}

func (w world) term() string {
	lon, lat := w.point()
	switch w.IntN(22) {
	case 0, 1:
		return `"` + w.words(2+w.IntN(2)) + `"`
	case 2:
		return fmt.Sprintf(`"%s"~%d`, w.words(2+w.IntN(3)), w.IntN(6))
	case 3:
		return w.pick("#", "@", "from:", "fold:", "text:", "bio:", "url:", "meta.k:") + w.word()
	case 4:
		text := []rune(w.words(2))
		return w.pick("contains:", "url_contains:") + `"` + string(text[w.IntN(len(text)):]) + `"`
	case 5:
		least := w.count()
		return fmt.Sprint("followers_count:", least, w.pick("", fmt.Sprint("..", least+w.count())))
	case 6:
		return fmt.Sprintf("point_radius:[%f %f %skm]", lon, lat, w.pick("0.2", "20", "700", "9000"))
	case 7:
		east, other := w.point()
		return fmt.Sprintf("bounding_box:[%f %f %f %f]", lon, min(lat, other), east, max(lat, other))
	case 8:
		return w.pick("lang:en", "has:links", "has:geo", "is:quote", "b.example", fmt.Sprint("sample:", 1+w.IntN(100)))
	case 9:
		return w.pick("", "", "#", "fold:", "bio:", "case:") + w.prefix()
	case 10:
		return `"` + w.words(w.IntN(2)) + " " + w.prefix() + " " + w.pick("", w.word(), w.prefix()) + `"` + w.pick("", "~2")
	case 11:
		return `case:"` + w.words(1+w.IntN(2)) + `"`
	case 12:
		if w.noRegex {
			return w.word()
		}
		return `regex:"` + w.pattern(w.IntN(4)) + `"`
	case 13:
		return w.pick("meta.n:"+w.pick("", w.number())+".."+w.pick("", w.number()),
			w.pick("label:porn", "is:sensitive", "is:bot", "quotes_of_tweet_id:q"))
	default:
		return w.word()
	}
}

func (w world) expression(depth int) string {
	sign := w.pick("", "", "", "-")
	if depth == 0 || w.IntN(4) == 0 {
		return sign + w.term()
	}
	parts := make([]string, 2+w.IntN(3))
	for i := range parts {
		parts[i] = w.expression(depth - 1)
	}
	return sign + "(" + strings.Join(parts, w.pick(" ", " OR ")) + ")"
}

func (w world) rule() *rule.Rule {
	for {
		if r, err := rule.Parse(w.expression(w.IntN(4))); err == nil {
			return r
		}
	}
}

func (w world) post() *post.Post {
	p := &post.Post{
		ID:     fmt.Sprint(w.Uint32()),
		Author: post.Author{ID: w.word(), Bio: w.words(w.IntN(3)), Bot: w.IntN(4) == 0},
		Text:   w.words(w.IntN([]int{8, 8, 150}[w.IntN(3)])) + w.pick("", " #"+w.word(), " @"+w.word(), " https://a.b.example/"+w.word()),
		Title:  w.words(w.IntN(3)),
		Lang:   w.pick("", "en-GB", "fr", "tr"),
		Meta:   fmt.Appendf(nil, `{"k":%q,"n":%s}`, w.word(), w.number()),
		Labels: strings.Fields(w.pick("", "", "porn", "news gore")),
	}
	lon, lat := w.point()
	switch w.IntN(4) {
	case 0:
		p.QuoteOf = &post.Ref{ID: "q", Post: &post.Post{Text: w.words(3)}}
	case 1:
		p.Place = &post.Place{BBox: &[4]float64{lon, lat, min(lon+0.1, 180), min(lat+0.1, 90)}}
	default:
		p.Geo = &post.Point{Lon: lon, Lat: lat}
		p.Author.FollowersCount = new(w.count())
	}
	return p
}

func plainMatches(rules map[match.ID]*rule.Rule, p *post.Post) (ids []match.ID) {
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		if rules[id].Matches(p) {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestIndexEqualsPlainEvaluation(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	matches := 0
	for seed := range uint64(12) {
		w := newWorld(seed)
		index := match.New()
		model := map[match.ID]*rule.Rule{}
		matcher := index.NewMatcher()
		popular := w.rule()
		// Few ids leave fields unused; many make rules share branches.
		ids := []int{3, 40, 400}[seed%3]
		for step := range 6000 {
			id := match.ID(w.IntN(ids))
			growing := step/1500%2 == 0
			switch roll := w.IntN(1000); {
			case roll < 2:
				index.Tune()
			case roll < 10+500/ids:
				p := w.post()
				want := plainMatches(model, p)
				require.Equal(t, want, matcher.Match(nil, p), "seed %d, step %d, post %+v", seed, step, p)
				matches += len(want)
			case (roll%5 > 0) == growing:
				model[id] = w.rule()
				if w.IntN(3) == 0 {
					model[id] = popular
				}
				index.Add(id, model[id])
			default:
				require.Equal(t, model[id] != nil, index.Delete(id))
				delete(model, id)
			}
		}
		require.Equal(t, len(model), index.Size().Rules)
		for id := range model {
			index.Delete(id)
		}
		require.Equal(t, match.Size{}, index.Size())
	}
	assert.Greater(t, matches, 10_000, "the model should be exercised")
}

// While other rules come and go, a standing rule is never missed, and no rule is ever matched wrongly.
func TestMatchingWhileRulesChange(t *testing.T) {
	const standing, all = 100, 500
	w := newWorld(1)
	index := match.New()
	rules := map[match.ID]*rule.Rule{}
	for id := range match.ID(all) {
		rules[id] = w.rule()
		if id < standing {
			index.Add(id, rules[id])
		}
	}
	posts := make([]*post.Post, 40)
	want := make([][]match.ID, 40)
	for i := range posts {
		posts[i] = w.post()
		want[i] = plainMatches(rules, posts[i])
	}

	var done atomic.Bool
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			matcher := index.NewMatcher()
			for n := 0; !done.Load() && !t.Failed(); n++ {
				i := n % len(posts)
				got := matcher.Match(nil, posts[i])
				for _, id := range want[i] {
					if id < standing && !slices.Contains(got, id) {
						t.Errorf("missed %s", rules[id])
					}
				}
				for _, id := range got {
					if !slices.Contains(want[i], id) {
						t.Errorf("wrongly matched %s", rules[id])
					}
				}
			}
		})
	}
	for step := range 20_000 {
		switch id := match.ID(standing + w.IntN(all-standing)); {
		case step%200 == 0:
			readers.Go(index.Tune)
		case step/700%2 == 0:
			index.Add(id, rules[id])
		default:
			index.Delete(id)
		}
	}
	done.Store(true)
	readers.Wait()
}

func FuzzIndex(f *testing.F) {
	f.Add(`"a b"~1 -c OR contains:東 (#a OR url:b)`, "b a #a 東京 https://a.example/b", uint8(1))
	f.Add(`"a a b" OR "東東 京"~2`, "a 東東 a b 京", uint8(60))
	f.Fuzz(func(t *testing.T, src, text string, repeats uint8) {
		r, err := rule.Parse(src)
		if err != nil || len(text) > 1000 {
			return
		}
		index := match.New()
		p := &post.Post{Text: strings.Repeat(text, int(repeats))}
		index.Add(0, r)
		require.Equal(t, r.Matches(p), len(index.NewMatcher().Match(nil, p)) == 1)
	})
}

func TestIDsComeRisingWhateverTheirSize(t *testing.T) {
	w := newWorld(1)
	for _, count := range []int{2, 40, 41, 1000} {
		for _, shift := range []int{0, 8, 16} {
			index := match.New()
			want := []match.ID{0, match.MaxID >> shift}
			for len(want) < count {
				want = append(want, match.ID(w.Uint32N(uint32(match.MaxID))>>shift))
			}
			for _, id := range want {
				add(t, index, int(id), w.pick("a", "b", "a OR b"))
			}
			got, _ := matchOnce(index, &post.Post{Text: "a b"})
			require.Equal(t, slices.Compact(slices.Sorted(slices.Values(want))), got)
		}
	}
}

// skipIfShort marks a long test on one goroutine, where the race detector has nothing to find.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("-short")
	}
}
