package chat

import (
	"cmp"
	"strings"
)

// Slack takes 50 blocks, of which a note has two, and 3,000 characters in a text. It also refuses blocks of much more
// than 12,000 characters together, though it documents no such limit.
func Slack() Service {
	return Service{mostNotes: 20, mostSize: 11_000, size: slackSize, encode: encodeSlack}
}

type slackMessage struct {
	// Text is for notifications.
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     *slackText  `json:"text,omitzero"`
	Elements []slackText `json:"elements,omitzero"`
}

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitzero"`
	Verbatim bool   `json:"verbatim,omitzero"`
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackPlain returns text in which Slack looks for no markup, mention or emoji's name.
func slackPlain(text string) slackText {
	return slackText{Type: "plain_text", Text: slackEscaper.Replace(text), Emoji: new(false)}
}

func slackSize(n note) int {
	const structure = 300
	return structure + length(slackEscaper.Replace(n.heading+n.text+n.footer+n.link))
}

func encodeSlack(m *Message) ([]byte, error) {
	body := slackMessage{Text: m.summary()}
	if m.isSingle() {
		body.Text = strings.TrimSuffix(m.notes[0].heading+": "+m.notes[0].text, ": ")
	} else {
		body.Blocks = append(body.Blocks, slackBlock{Type: "section", Text: new(slackPlain(body.Text))})
	}
	body.Text = slackEscaper.Replace(body.Text)
	for _, n := range m.notes {
		var about []slackText
		if n.text != "" {
			about = append(about, slackPlain(n.heading))
		}
		if n.footer != "" {
			about = append(about, slackPlain(n.footer))
		}
		if n.link != "" {
			about = append(about, slackText{Type: "mrkdwn", Text: "<" + slackEscaper.Replace(n.link) + "|Open>", Verbatim: true})
		}
		body.Blocks = append(body.Blocks, slackBlock{Type: "section", Text: new(slackPlain(cmp.Or(n.text, n.heading)))})
		if len(about) > 0 {
			body.Blocks = append(body.Blocks, slackBlock{Type: "context", Elements: about})
		}
	}
	return marshal(&body)
}
