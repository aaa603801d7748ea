package syndication

import (
	"cmp"
	"html"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"
	"golang.org/x/text/language"

	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

const titleCharacters = 80

// entry is what all three formats say of a post. Its strings are plain text, and its URLs are http or https.
type entry struct {
	id, title, text string
	author, lang    string
	url             string
	created, edited time.Time
	tags            []string
	links           []post.Link
	media           []attachment
	labels          []string
	// A sensitive entry links to its media, and has no enclosure, since readers show those unasked.
	sensitive, bot bool
}

type attachment struct{ url, mediaType, alt string }

func newEntry(p *post.Post) entry {
	e := entry{id: iri("post", p.ID), author: authorName(p), created: p.CreatedAt.UTC(), url: webURL(p.URL)}
	e.labels = slices.Clone(p.Labels)
	e.sensitive = p.Sensitive() || p.ContentWarning != ""
	e.bot = p.Author.Bot
	e.edited = p.EditedAt.UTC()
	// A repost has no words of its own, so it shows those of the original.
	if p.RepostOf != nil && p.Text == "" && p.Title == "" {
		e.text = "Reposted " + p.RepostOf.ID
		if original := p.RepostOf.Post; original != nil {
			p = original
			e.sensitive = e.sensitive || p.ContentWarning != ""
			e.labels = append(e.labels, p.Labels...)
			slices.Sort(e.labels)
			e.labels = slices.Compact(e.labels)
			e.text = "Reposted " + authorName(original) + ": "
		}
	}
	e.text += p.Text
	e.url = cmp.Or(e.url, webURL(p.URL))
	e.title = cmp.Or(oneLine(p.Title), shorten(cmp.Or(p.ContentWarning, e.text)), "A post by "+e.author)
	if p.ContentWarning != "" {
		e.text = p.ContentWarning + "\n\n" + e.text
	}
	if p.Poll != nil && len(p.Poll.Options) > 0 {
		e.text += "\n\n○ " + strings.Join(p.Poll.Options, "\n○ ")
	}
	if q := p.QuoteOf; q != nil && q.Post != nil {
		e.text += "\n\nQuoting " + authorName(q.Post) + ": " + cmp.Or(q.Post.ContentWarning, q.Post.Text, q.Post.Title)
	}
	if tag, err := language.Parse(p.Lang); err == nil && tag != language.Und {
		e.lang = tag.String()
	}
	e.tags = slices.DeleteFunc(slices.Clone(p.Hashtags), func(tag string) bool { return tag == "" })
	links := p.Links
	var found words.Entities
	found.Find(p.Text)
	if p.Hashtags == nil {
		e.tags = found.Hashtags
	}
	if links == nil {
		for _, address := range found.URLs {
			links = append(links, post.Link{URL: address})
		}
	}
	for _, link := range links {
		if address := cmp.Or(webURL(link.ExpandedURL), webURL(link.URL)); address != "" {
			e.links = append(e.links, post.Link{URL: address, Title: link.Title})
		}
	}
	for _, m := range p.Media {
		if address := webURL(m.URL); address != "" {
			e.media = append(e.media, attachment{address, mediaType(m.Type, address), m.Alt})
		}
	}
	return e
}

// enclosures returns the media that a reader may show unasked.
func (e *entry) enclosures() []attachment {
	if e.sensitive {
		return nil
	}
	return e.media
}

// category is a hashtag or, with a scheme, a label or the mark of a bot.
type category struct{ term, scheme string }

// The schemes of the categories that are not hashtags. Package network reads them back.
const (
	LabelScheme  = ownIRIs + "label"
	AuthorScheme = ownIRIs + "author"
)

func (e *entry) categories() (all []category) {
	for _, tag := range e.tags {
		all = append(all, category{term: tag})
	}
	for _, label := range e.labels {
		all = append(all, category{term: label, scheme: LabelScheme})
	}
	if e.bot {
		all = append(all, category{term: "bot", scheme: AuthorScheme})
	}
	return all
}

func authorName(p *post.Post) string {
	return cmp.Or(oneLine(p.Author.Name), p.Author.Handle, p.Author.ID, "someone")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// shorten makes a title of a text's start. It cuts between words if it can, and never inside a character.
func shorten(text string) string {
	text = oneLine(text)
	rest, state := text, -1
	for i := 0; i < titleCharacters && rest != ""; i++ {
		_, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
	}
	if rest == "" {
		return text
	}
	end := len(text) - len(rest)
	if space := strings.LastIndexByte(text[:end+1], ' '); space > end/2 {
		end = space
	}
	return text[:end] + "…"
}

// mediaType is a guess, as RSS and JSON Feed require one and a post gives only its kind.
func mediaType(kind, address string) string {
	if u, err := url.Parse(address); err == nil {
		if path.Ext(u.Path) == ".m3u8" { // a playlist, which some systems' tables call audio
			return "application/vnd.apple.mpegurl"
		}
		guess := mime.TypeByExtension(path.Ext(u.Path))
		if family, _, _ := strings.Cut(guess, "/"); family == "image" || family == "video" || family == "audio" {
			return guess
		}
	}
	return cmp.Or(usualMediaTypes[kind], "application/octet-stream")
}

var usualMediaTypes = map[string]string{
	"image": "image/jpeg",
	"gif":   "image/gif",
	"video": "video/mp4",
	"audio": "audio/mpeg",
}

// html shows the entry with its line breaks, pictures and links, which readers drop from plain text.
func (e *entry) html() string {
	var b strings.Builder
	if e.text != "" {
		b.WriteString("<p>" + strings.NewReplacer("\r\n", "<br>", "\n", "<br>").Replace(html.EscapeString(e.text)) + "</p>")
	}
	anchor := func(address, label string) {
		b.WriteString(`<p><a href="` + html.EscapeString(address) + `">` + html.EscapeString(cmp.Or(label, address)) +
			"</a></p>")
	}
	for _, m := range e.media {
		if e.sensitive {
			anchor(m.url, "Sensitive media")
		} else if strings.HasPrefix(m.mediaType, "image/") {
			b.WriteString(`<p><img src="` + html.EscapeString(m.url) + `" alt="` + html.EscapeString(m.alt) + `"></p>`)
		} else {
			anchor(m.url, m.alt)
		}
	}
	for _, link := range e.links {
		anchor(link.URL, link.Title)
	}
	return b.String()
}

// date is empty for the zero time.
func date(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(layout)
}
