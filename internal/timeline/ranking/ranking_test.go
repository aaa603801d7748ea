package ranking

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/reactions"
)

var sample = Candidate{
	Key: 1, Replies: 2, Reposts: 3, Quotes: 4, Age: 2 * time.Hour, Following: true,
	Reactions: []reactions.Count{{Kind: "like", Count: 5}, {Kind: "🔥", Count: 6}},
	Meta:      `{"boost":1.5,"kind":"vid\u0065o","pinned":true,"deep":{"n":-7},"list":[1],"none":null,"huge":1e999}`,
	Author:    Author{ID: "ada", Followers: 99, Following: 8, Posts: 10, Verified: true},
}

func TestScores(t *testing.T) {
	t.Parallel()
	for score, want := range map[string]float64{
		`counts.replies + 10 * counts.reposts + 100 * counts.quotes`:         432,
		`reactions + counts.reactions.like / counts.reactions["🔥"]`:          11 + 5.0/6,
		`counts.reactions.unheard + 1`:                                       1,
		`log(1 + author.followers) + (author.verified && following ? 1 : 0)`: 3,
		`ln(exp(2)) * sqrt(16) + max(1, 2) + min(age, 3) + abs(-1) + 2 ^ 3`:  22,
		`7 / 2`: 3.5,

		`decay_linear(age, 2 * hour)`:                0.5,
		`decay_linear(age, 30 * minute)`:             0,
		`decay_exp(age, hour)`:                       0.25,
		`decay_exp(age, day, 0.1, 2 * hour)`:         1,
		`decay_gauss(age, 3600)`:                     1.0 / 16,
		`decay_gauss(age, 2 * hour, 0.2, 30*minute)`: math.Exp(-1.5 * 1.5 / (2 * (-2 * 2 / (2 * math.Log(0.2))))),
		// A decay's origin is zero, whatever it is over.
		`decay_exp(reactions, 11)`:   0.5,
		`decay_exp(meta.boost, 1.5)`: 0.5,

		`meta.boost`:                             1.5,
		`meta.boost * 2 + meta.deep.n`:           -4,
		`meta?.deep?.n`:                          -7,
		`meta.kind == "video" ? 5 : 1`:           5,
		`meta.kind in ["a", "video"] ? 5 : 1`:    5,
		`meta.kind not in ["a"] ? 5 : 1`:         5,
		`meta.pinned && !meta.missing ? 5 : 1`:   5,
		`meta.boost > 1 and meta.kind < 1 ? 5:1`: 5,
		`(meta.missing ?? 3) * (meta.none ?? 2)`: 6,
		`max(meta.missing, meta.boost)`:          1.5,
		`1 + meta.missing + meta.kind + meta.list + meta.deep + meta.kind.x.y - meta.pinned`: 0,

		`0 / 0`:       0,
		`1 / 0`:       math.MaxFloat32,
		`-meta.huge`:  -math.MaxFloat32,
		`sqrt(0 - 1)`: 0,
	} {
		r, err := Compile("r", score)
		require.NoError(t, err, score)
		assert.InDelta(t, want, r.Order([]Candidate{sample})[0].Score, 1e-5, score)
	}
}

func TestWhatCouldHangOrFailIsRefusedWhenItIsSaved(t *testing.T) {
	t.Parallel()
	for score, reason := range map[string]string{
		" ":                                   "empty",
		"1 +":                                 "column 3",
		"likes * 2":                           "unknown name likes",
		"counts.likes":                        "likes",
		`"a"`:                                 "must give a number",
		`following`:                           "must give a number",
		`meta`:                                "must give a number",
		`age + "a"`:                           "mismatched types",
		`decay_exp(age)`:                      "not enough arguments",
		`len(1..1000000000)`:                  "operator ..",
		`sum(map([1, 2], # * 2))`:             "no loops",
		`repeat("a", 1000000) == "b" ? 1 : 0`: "no function repeat",
		`meta.a matches "(a+)+" ? 1 : 0`:      "operator matches",
		`5 % counts.replies`:                  "operator %",
		`let a = age; a * a`:                  "only arithmetic",
		`meta[meta.a]`:                        "must be named",
		`_number(1)`:                          "unknown name",
		`$env.age`:                            "unknown name",
		strings.Repeat("1+", 150) + "1":       "limit of 200",
		strings.Repeat("meta.a+", 17) + "1":   "limit of 16",
		strings.Repeat(" ", 2000) + "1":       "limit of 2000",
	} {
		_, err := Compile("r", score)
		assert.ErrorContains(t, err, reason, score)
	}
}

func TestAnAuthorsFurtherPostsAreDamped(t *testing.T) {
	t.Parallel()
	r, err := Compile("r", "counts.replies")
	require.NoError(t, err)
	r.DampsAuthors = true
	var candidates []Candidate
	for i, author := range []string{"bob", "ada", "ada", "ada"} {
		candidates = append(candidates, Candidate{Key: eventlog.SortKey(i + 1), Replies: 16, Author: Author{ID: author}})
	}
	assert.Equal(t, Order{{4, 16}, {1, 16}, {3, 10}, {2, 7}}, r.Order(candidates))
}

func FuzzCompile(f *testing.F) {
	f.Add(topScore, sample.Meta)
	f.Add(`meta.a ? meta.b ?? 1 : [meta.c] == [] ? 1 : "x"`, `{"a":0,"c":{}}`)
	f.Fuzz(func(t *testing.T, score, meta string) {
		r, err := Compile("r", score)
		if err != nil {
			return
		}
		c := sample
		c.Meta = meta
		order := r.Order([]Candidate{c})
		parsed, ok := ParseOrder(order.Append(nil))
		require.True(t, ok)
		require.Equal(t, order, parsed)
	})
}

func FuzzOrder(f *testing.F) {
	f.Add(Order{{7, 1.5}}.Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if order, ok := ParseOrder(data); ok {
			require.Equal(t, string(data), string(order.Append(nil)))
		}
	})
}
