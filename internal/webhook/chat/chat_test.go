package chat

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// eventWith returns an event that has a text in every part that a post's author or a rule's owner chooses.
func eventWith(t *testing.T, text, link string) []byte {
	event, err := json.Marshal(native.Event{
		Type:          "post",
		Post:          &post.Post{ID: "p", Author: post.Author{ID: "ada", Name: text}, Text: text, URL: link},
		MatchingRules: []native.MatchingRule{{ID: "r", Tag: text}},
	})
	require.NoError(t, err)
	return event
}

func bodyOf(t *testing.T, service Service, event []byte, times int) []byte {
	m := service.NewMessage("wild_life")
	for range times {
		m.Force(event)
	}
	body, err := m.Body()
	require.NoError(t, err)
	return body
}

func TestAPostMakesNoMarkup(t *testing.T) {
	event := eventWith(t, "# @everyone <!channel> <@1> *a* [b](https://c.example)\n1. :d: & `e`", "https://f.example/1?a&b")
	const heading = "# @\u200beveryone <!channel> <@1> *a* [b](https://c.example) 1. :d: & `e`"
	var discord discordMessage
	require.NoError(t, json.Unmarshal(bodyOf(t, Discord(), event, 1), &discord))
	assert.Equal(t, heading, discord.Embeds[0].Author.Name)
	assert.Equal(t, "https://f.example/1?a&b", discord.Embeds[0].Author.URL)
	assert.Equal(t, "\\# @\u200beveryone \\<!channel\\> \\<@1\\> \\*a\\* \\[b\\](https\\://c.example)\n1\\. \\:d: & \\`e\\`",
		discord.Embeds[0].Description)

	var slack slackMessage
	require.NoError(t, json.Unmarshal(bodyOf(t, Slack(), event, 1), &slack))
	want := slackText{Type: "plain_text", Emoji: new(false),
		Text: "# @\u200beveryone &lt;!channel&gt; &lt;@1&gt; *a* [b](https://c.example)\n1. :d: &amp; `e`"}
	assert.Equal(t, &want, slack.Blocks[0].Text)
	assert.Equal(t, "<https://f.example/1?a&amp;b|Open>", slack.Blocks[1].Elements[2].Text)
}

func TestOtherEventsAreDescribed(t *testing.T) {
	assert.Equal(t, note{heading: "A post was deleted", text: "p"}, noteOf([]byte(`{"cursor":"c","type":"delete","id":"p"}`)))
	assert.Equal(t, note{heading: "comment.held", text: "id: 7\npost: p"},
		noteOf([]byte(`{"cursor":"c","type":"comment.held","at":"now","post":"p","id":7}`)))
	repost := `{"type":"post","matching_rules":[],` +
		`"post":{"id":"r","author":{"id":"bob"},"text":"RT","repost_of":{"id":"p","author":{"id":"ada"},"text":"otter"}}}`
	assert.Equal(t, note{heading: "bob reposted ada", text: "otter"}, noteOf([]byte(repost)))
}

func FuzzMessagesKeepToTheServicesLimits(f *testing.F) {
	for _, text := range []string{"", " \n", "otter", "&", "*", "😀", "@here", "\x00", "<!everyone>", "1.\n"} {
		f.Add(text, "https://a.example/"+text, uint16(1))
		f.Add(text, "https://a.example/?"+strings.Repeat("&", 900), uint16(5000))
	}
	f.Add("a", "https://a.example/?><!channel>|", uint16(1))
	f.Add("a", "javascript:a", uint16(1))
	f.Fuzz(func(t *testing.T, text, link string, repeats uint16) {
		event := eventWith(t, strings.Repeat(text[:min(len(text), 100)], int(repeats)), link)
		for _, times := range []int{1, 25} {
			checkSlack(t, bodyOf(t, Slack(), event, times))
			checkDiscord(t, bodyOf(t, Discord(), event, times))
		}
	})
}

func within(t *testing.T, text string, least, most int) int {
	t.Helper()
	units := len(utf16.Encode([]rune(strings.TrimSpace(text))))
	require.True(t, least <= units && units <= most, "%d units in %q", units, text)
	return units
}

func checkSlack(t *testing.T, body []byte) {
	var m slackMessage
	require.NoError(t, json.Unmarshal(body, &m))
	require.Contains(t, string(body), `"mrkdwn":false`)
	require.NotContains(t, m.Text, "<")
	within(t, m.Text, 1, 4000)
	require.LessOrEqual(t, len(m.Blocks), 50)
	total := 0
	for _, block := range m.Blocks {
		texts := block.Elements
		if block.Type == "section" {
			texts = []slackText{*block.Text}
		}
		require.NotEmpty(t, texts)
		for _, text := range texts {
			total += within(t, text.Text, 1, 3000)
			if text.Type == "plain_text" {
				require.NotContains(t, text.Text, "<")
			} else {
				require.Regexp(t, `^<https?://[^<>|\s]+\|Open>$`, text.Text)
			}
		}
	}
	require.LessOrEqual(t, total, 12_000)
}

func checkDiscord(t *testing.T, body []byte) {
	var m discordMessage
	require.NoError(t, json.Unmarshal(body, &m))
	require.Contains(t, string(body), `"allowed_mentions":{"parse":[]}`)
	require.NotRegexp(t, `@(everyone|here)\b`, m.Content+m.Embeds[0].Description)
	within(t, m.Content, 0, 2000)
	require.LessOrEqual(t, len(m.Embeds), 10)
	total := 0
	for _, embed := range m.Embeds {
		total += within(t, embed.Author.Name, 1, 256) + within(t, embed.Description, 0, 4096) + within(t, embed.Footer.Text, 0, 2048)
	}
	require.LessOrEqual(t, total, 6000)
	unescaped := regexp.MustCompile(`\\.`).ReplaceAllString(m.Embeds[0].Description, "x")
	require.False(t, strings.ContainsAny(unescaped, "\\*_~`|<>[]"), unescaped)
}
