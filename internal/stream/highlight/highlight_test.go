package highlight_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/stream/highlight"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// marked gives each excerpt with its marks in brackets.
func marked(t *testing.T, value string, p *post.Post) string {
	t.Helper()
	r, err := rule.Parse(value)
	require.NoError(t, err)
	animals := rule.NewLists().New()
	animals.Add("sea otter", "heron*", "#wild")
	r = r.WithLists(func(string) *rule.List { return animals })
	var lines []string
	for _, excerpt := range highlight.Excerpts(p, r) {
		line := excerpt.Field + ": "
		for _, piece := range excerpt.Pieces {
			if piece.Marked {
				piece.Text = "[" + piece.Text + "]"
			}
			line += piece.Text
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestOnlyWhatMadeTheRuleMatchIsMarked(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		`otter`:                    "[Otter], otters and an [OTTER] at https://example.com/otter",
		`"sea lion"`:               "a lion, a [sea-lion] and the sea",
		`"deep water"~2`:           "[deep] and cold [water]",
		`(cat dog) OR bird`:        "a cat and a [bird]",
		`cat -(dog mouse)`:         "a [cat] and a dog",
		`vaccin* "mill pon*"`:      "[Vaccines] by the [mill pond], not the mill",
		`case:WHO`:                 "who said the [WHO] did",
		`regex:"colou?r(ful)?"`:    "[Color], dis[colour]ed and [colourful]",
		`words:animals`:            "a [sea otter], the sea, [herons] and [#wild] wild",
		`strasse`:                  "die [Straße] hier",
		`fold:cafe`:                "un [Café] noir",
		`contains:ss`:              "Stra[ß]e, cla[ss]",
		`東京`:                       "明日は[東京]へ",
		`🦦`:                        "look [🦦]!",
		`#go @ada $abc`:            "go [#Go] #golang [@ada] [$ABC] https://example.com/#go",
		`example.com`:              "see [https://www.example.com/a] or https://example.org",
		`url_contains:/a otter`:    "[otter] [https://example.com/a] https://example.com/b",
		`has:links`:                "nothing https://example.com",
		`this does not match OR x`: "this does",
	} {
		text := strings.NewReplacer("[", "", "]", "").Replace(want)
		assert.Equal(t, "text: "+want, marked(t, value, &post.Post{Text: text}), value)
	}
}

func TestOtherTextsAreShownWhereTheyHoldTheMatch(t *testing.T) {
	t.Parallel()
	p := &post.Post{Text: "Look", Media: []post.Media{{Alt: "a heron"}, {Alt: "an otter"}},
		QuoteOf: &post.Ref{Post: &post.Post{Text: "look, an otter"}}}
	assert.Equal(t, "text: [Look]\nquote: look, an [otter]\nalt: an [otter]", marked(t, "otter text:look", p))
	long := marked(t, "otter", &post.Post{Text: "otter! " + strings.Repeat("é", 5000)})
	assert.True(t, utf8.ValidString(long) && strings.HasSuffix(long, "é…") && len(long) < 2100)
}

func FuzzExcerpts(f *testing.F) {
	f.Add(`a OR #b OR contains:ß OR 東京 OR url:x`, "A ＃b ss ｶﾞ東京 1️⃣ https://x.example")
	f.Fuzz(func(t *testing.T, value, text string) {
		r, err := rule.Parse(value)
		if err != nil || text == "" || len(text) > 2000 || !utf8.ValidString(text) {
			return
		}
		whole := ""
		for _, piece := range highlight.Excerpts(&post.Post{Text: text}, r)[0].Pieces {
			require.True(t, utf8.ValidString(piece.Text))
			whole += piece.Text
		}
		require.Equal(t, text, whole)
	})
}
