package output

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

const (
	// The context makes our own member plain JSON, and names the extensions.
	as2Context = `["https://www.w3.org/ns/activitystreams",{"Hashtag":"as:Hashtag","quoteUrl":"as:quoteUrl",` +
		`"sensitive":"as:sensitive","labels":"urn:millrace:labels","` +
		native.OwnField + `":{"@id":"urn:millrace:event","@type":"@json"}}]`
	as2Public = "https://www.w3.org/ns/activitystreams#Public"
)

// activity is any object or link of W3C Activity Streams 2.0.
type activity struct {
	Context      jsontext.Value    `json:"@context,omitzero"`
	ID           string            `json:"id,omitzero"`
	Type         string            `json:"type,omitzero"`
	Name         string            `json:"name,omitzero"`
	Username     string            `json:"preferredUsername,omitzero"`
	Summary      string            `json:"summary,omitzero"`
	Sensitive    bool              `json:"sensitive,omitzero"`
	Labels       []string          `json:"labels,omitempty"`
	Content      string            `json:"content,omitzero"`
	ContentMap   map[string]string `json:"contentMap,omitzero"`
	Source       as2Source         `json:"source,omitzero"`
	URL          string            `json:"url,omitzero"`
	Href         string            `json:"href,omitzero"`
	Published    string            `json:"published,omitzero"`
	Deleted      string            `json:"deleted,omitzero"`
	To           []string          `json:"to,omitzero"`
	Actor        *activity         `json:"actor,omitzero"`
	AttributedTo *activity         `json:"attributedTo,omitzero"`
	Object       *activity         `json:"object,omitzero"`
	InReplyTo    *activity         `json:"inReplyTo,omitzero"`
	QuoteURL     string            `json:"quoteUrl,omitzero"`
	Conversation string            `json:"context,omitzero"`
	Icon         *activity         `json:"icon,omitzero"`
	Generator    *activity         `json:"generator,omitzero"`
	Location     *activity         `json:"location,omitzero"`
	Latitude     *float64          `json:"latitude,omitzero"`
	Longitude    *float64          `json:"longitude,omitzero"`
	Tags         []activity        `json:"tag,omitzero"`
	Attachments  []activity        `json:"attachment,omitzero"`
	OneOf        []activity        `json:"oneOf,omitzero"`
}

type as2Source struct {
	Content   string `json:"content"`
	MediaType string `json:"mediaType"`
}

// AS2Post returns the body of a post or an edit.
func AS2Post(kind post.EventType, p *post.Post) (*Body, error) {
	a := &activity{
		Context:   jsontext.Value(as2Context),
		Type:      "Create",
		ID:        urn("create", p.ID),
		Published: timestamp(p.CreatedAt),
		To:        []string{as2Public},
		Actor:     as2Person(&p.Author),
	}
	if p.RepostOf != nil {
		a.Type = "Announce"
		a.ID = iri("post", p.ID)
		a.Object = as2Ref(p.RepostOf)
		a.Sensitive = isSensitive(p)
		a.Labels = p.Labels
		if displayedPost(p) == p {
			a.Content = as2HTML(p.Text)
		}
	} else {
		a.Object = as2Object(p, &activity{Type: a.Actor.Type, ID: a.Actor.ID})
	}
	if kind == post.Edited {
		update := activity{
			Context: a.Context,
			Type:    "Update",
			ID:      urn("update:"+strconv.Itoa(p.Version), p.ID),
			To:      a.To,
			Actor:   a.Actor,
			Object:  a.Object,
		}
		a.Context = nil
		if p.RepostOf != nil {
			update.Object = a
		}
		a = &update
	}
	return bodyOf(a)
}

// AS2Delete returns the body that says that a post was deleted.
func AS2Delete(id string, at time.Time) (*Body, error) {
	return bodyOf(&activity{
		Context:   jsontext.Value(as2Context),
		Type:      "Delete",
		ID:        urn("delete", id),
		Published: timestamp(at),
		To:        []string{as2Public},
		Object:    &activity{Type: "Tombstone", ID: iri("post", id), Deleted: timestamp(at)},
	})
}

func as2HTML(text string) string { return strings.ReplaceAll(escapeText(text), "\n", "<br>") }

// webURL is empty unless s may be followed as a link.
func webURL(s string) string {
	if isWebURL(s) {
		return s
	}
	return ""
}

func as2Person(a *post.Author) *activity {
	person := &activity{
		Type:     "Person",
		ID:       iri("user", a.ID),
		Username: a.Handle,
		Name:     cmp.Or(a.Name, username(a)),
		Summary:  as2HTML(a.Bio),
	}
	if a.Bot {
		person.Type = "Service" // as the fediverse marks an automated account
	}
	if isWebURL(a.AvatarURL) {
		person.Icon = &activity{Type: "Image", URL: a.AvatarURL}
	}
	if a.Location != "" {
		person.Location = &activity{Type: "Place", Name: a.Location}
	}
	return person
}

func as2Ref(r *post.Ref) *activity {
	switch {
	case r == nil:
		return nil
	case r.Post == nil:
		return &activity{Type: "Object", ID: iri("post", r.ID)} // some parsers take a bare id only if it is a URL
	}
	return as2Object(r.Post, as2Person(&r.Post.Author))
}

func as2Object(p *post.Post, author *activity) *activity {
	o := &activity{
		Type:         "Note",
		ID:           iri("post", p.ID),
		AttributedTo: author,
		Name:         p.Title,
		Summary:      as2HTML(p.ContentWarning),
		Sensitive:    isSensitive(p),
		Labels:       p.Labels,
		Content:      as2HTML(p.Text),
		Source:       as2Source{p.Text, "text/plain"},
		URL:          webURL(p.URL),
		Published:    timestamp(p.CreatedAt),
		To:           []string{as2Public},
		InReplyTo:    as2Ref(p.ReplyTo),
		Location:     as2Place(p),
		Tags:         as2Tags(p),
		Attachments:  as2Attachments(p),
	}
	if p.Lang != "" {
		o.ContentMap = map[string]string{p.Lang: o.Content}
	}
	if p.Title != "" {
		o.Type = "Article"
	}
	if p.Poll != nil {
		o.Type = "Question"
		for _, option := range p.Poll.Options {
			o.OneOf = append(o.OneOf, activity{Type: "Note", Name: option})
		}
	}
	if p.QuoteOf != nil {
		o.QuoteURL = iri("post", p.QuoteOf.ID)
		if p.QuoteOf.Post != nil {
			o.Attachments = append(o.Attachments, *as2Ref(p.QuoteOf))
		}
	}
	if p.ConversationID != "" {
		o.Conversation = iri("post", p.ConversationID)
	}
	if p.App != "" {
		o.Generator = &activity{Type: "Application", Name: p.App}
	}
	return o
}

func as2Place(p *post.Post) *activity {
	if p.Geo == nil && p.Place == nil {
		return nil
	}
	place := &activity{Type: "Place"}
	if p.Place != nil {
		place.Name = cmp.Or(p.Place.FullName, p.Place.Name)
	}
	if p.Geo != nil {
		place.Latitude = &p.Geo.Lat
		place.Longitude = &p.Geo.Lon
	}
	return place
}

func as2Tags(p *post.Post) (tags []activity) {
	for _, tag := range p.Hashtags {
		tags = append(tags, activity{Type: "Hashtag", Name: "#" + tag, Href: urn("tag", tag)})
	}
	for _, name := range p.Mentions {
		tags = append(tags, activity{Type: "Mention", Name: "@" + name, Href: iri("user", name)})
	}
	return tags
}

func as2MediaType(kind string) string {
	switch kind {
	case "image", "gif":
		return "Image"
	case "video":
		return "Video"
	case "audio":
		return "Audio"
	}
	return "Document"
}

func as2Attachments(p *post.Post) (all []activity) {
	for _, m := range p.Media {
		all = append(all, activity{Type: as2MediaType(m.Type), URL: webURL(m.URL), Name: m.Alt})
	}
	for _, link := range p.Links {
		if target := webURL(cmp.Or(link.ExpandedURL, link.URL)); target != "" {
			all = append(all, activity{Type: "Page", URL: target, Name: link.Title, Summary: as2HTML(link.Description)})
		}
	}
	return all
}
