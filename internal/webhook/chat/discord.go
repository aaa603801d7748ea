package chat

import "regexp"

// Discord takes ten embeds, with 6,000 characters together.
func Discord() Service {
	return Service{mostNotes: 10, mostSize: 6000, size: discordSize, encode: encodeDiscord}
}

type discordMessage struct {
	Content         string         `json:"content,omitzero"`
	Embeds          []discordEmbed `json:"embeds"`
	AllowedMentions struct {
		// Parse is always empty, which allows none.
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
}

// discordEmbed is a note. Only its description may have markup.
type discordEmbed struct {
	Author struct {
		Name string `json:"name"`
		URL  string `json:"url,omitzero"`
	} `json:"author"`
	Description string `json:"description,omitzero"`
	Footer      struct {
		Text string `json:"text"`
	} `json:"footer,omitzero"`
}

var (
	// inlineMarkup finds the signs of emphasis, code, spoilers, links, mentions, times and quotations.
	inlineMarkup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]]")
	// colonMarkup finds a colon that may start an emoji's name, or make a link of an address.
	colonMarkup = regexp.MustCompile(`:[^\s:]`)
	// lineMarkup finds the sign that starts a heading, small print or a list.
	lineMarkup = regexp.MustCompile(`(?m)^(\pZ*\d*)([#+.-])`)
)

func escapeDiscord(text string) string {
	text = inlineMarkup.ReplaceAllString(text, `\$0`)
	text = colonMarkup.ReplaceAllString(text, `\$0`)
	return lineMarkup.ReplaceAllString(text, `$1\$2`)
}

func discordSize(n note) int {
	return length(n.heading) + length(escapeDiscord(n.text)) + length(n.footer)
}

func encodeDiscord(m *Message) ([]byte, error) {
	body := discordMessage{Embeds: make([]discordEmbed, len(m.notes))}
	if !m.isSingle() {
		body.Content = escapeDiscord(m.summary())
	}
	for i, n := range m.notes {
		embed := &body.Embeds[i]
		embed.Author.Name = n.heading
		embed.Author.URL = n.link
		embed.Description = escapeDiscord(n.text)
		embed.Footer.Text = n.footer
	}
	return marshal(&body)
}
