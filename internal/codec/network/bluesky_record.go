package network

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

// blueskyRecord is a post or a repost. Anyone may write one, so nothing in it is taken on trust.
type blueskyRecord struct {
	Text      string   `json:"text"`
	CreatedAt verbatim `json:"createdAt"`
	Langs     []string `json:"langs"`
	Tags      []string `json:"tags"`
	Facets    []struct {
		Index struct {
			Start int `json:"byteStart"`
			End   int `json:"byteEnd"`
		} `json:"index"`
		Features []struct {
			Type string `json:"$type"`
			URI  string `json:"uri"`
			DID  string `json:"did"`
			Tag  string `json:"tag"`
		} `json:"features"`
	} `json:"facets"`
	Reply struct {
		Root   blueskyRef `json:"root"`
		Parent blueskyRef `json:"parent"`
	} `json:"reply"`
	Embed   jsontext.Value `json:"embed"`
	Labels  jsontext.Value `json:"labels"`
	Subject blueskyRef     `json:"subject"`
}

type blueskyRef struct {
	URI string `json:"uri"`
}

func (r blueskyRef) ref() *post.Ref {
	if !strings.HasPrefix(r.URI, "at://") {
		return nil
	}
	return &post.Ref{ID: r.URI}
}

func (r *blueskyRecord) fill(p *post.Post, budget *memoryBudget) {
	p.Text = r.Text
	p.Langs = languages(r.Langs...)
	p.ReplyTo = r.Reply.Parent.ref()
	p.ConversationID = r.Reply.Root.URI
	// Facets, if there are any, list every entity, and the links in the text are cut short. Many bots write none.
	if len(r.Facets) > 0 {
		p.Hashtags = []string{}
		p.Mentions = []string{}
		p.Links = []post.Link{}
	} else {
		found := budget.find(r.Text)
		p.Hashtags = found.Hashtags
		p.Cashtags = found.Cashtags
		for _, link := range found.URLs {
			p.Links = append(p.Links, post.Link{URL: link})
		}
	}
	for _, facet := range r.Facets {
		for _, feature := range facet.Features {
			switch feature.Type {
			case "app.bsky.richtext.facet#link":
				p.Links = append(p.Links, post.Link{URL: feature.URI})
			case "app.bsky.richtext.facet#tag":
				addBlueskyTag(p, feature.Tag)
			case "app.bsky.richtext.facet#mention":
				p.Mentions = append(p.Mentions, feature.DID)
				const maxHandleBytes = 254
				start, end := facet.Index.Start, facet.Index.End
				inText := 0 <= start && start < end && end <= min(len(r.Text), start+maxHandleBytes)
				if inText && r.Text[start] == '@' {
					p.Mentions = append(p.Mentions, strings.ToValidUTF8(r.Text[start+1:end], ""))
				}
			}
		}
	}
	for _, tag := range r.Tags {
		addBlueskyTag(p, tag)
	}
	setLabels(p, selfLabels(r.Labels), false)
	p.Author.Bot = slices.Contains(p.Labels, "bot")
	// Other apps have embeds of their own, in any shape.
	var embed blueskyEmbed
	if r.Embed != nil && unmarshal(r.Embed, &embed) == nil {
		embed.fill(p)
	}
	dedupeEntities(p)
}

// addBlueskyTag adds a hashtag or a cashtag, which Bluesky writes as a tag that keeps its "$".
func addBlueskyTag(p *post.Post, tag string) {
	if symbol, isCashtag := strings.CutPrefix(tag, "$"); isCashtag {
		p.Cashtags = append(p.Cashtags, symbol)
		return
	}
	p.Hashtags = append(p.Hashtags, strings.TrimPrefix(tag, "#"))
}

type blueskyEmbed struct {
	Type     string `json:"$type"`
	External struct {
		URI         string `json:"uri"`
		Title       string `json:"title"`
		Description string `json:"description"`
	} `json:"external"`
	Images       []*blueskyImage `json:"images"`
	Items        []*blueskyImage `json:"items"`
	Video        blueskyBlob     `json:"video"`
	Alt          string          `json:"alt"`
	AspectRatio  jsontext.Value  `json:"aspectRatio"`
	Presentation string          `json:"presentation"`
	Record       struct {
		blueskyRef
		Record blueskyRef `json:"record"`
	} `json:"record"`
	Media *blueskyEmbed `json:"media"`
}

type blueskyImage struct {
	Alt         string         `json:"alt"`
	Image       blueskyBlob    `json:"image"`
	AspectRatio jsontext.Value `json:"aspectRatio"`
}

type blueskyBlob struct {
	Ref struct {
		CID string `json:"$link"`
	} `json:"ref"`
}

func (e *blueskyEmbed) fill(p *post.Post) {
	addCard(p, post.Link{URL: e.External.URI, Title: e.External.Title, Description: e.External.Description})
	p.Media = slices.Grow(p.Media, len(e.Images)+len(e.Items))
	for _, image := range append(e.Images, e.Items...) {
		if image == nil {
			continue
		}
		m := post.Media{Type: "image", Alt: image.Alt}
		m.Width, m.Height = sizeIn(string(image.AspectRatio))
		if cid := image.Image.Ref.CID; cid != "" {
			m.URL = "https://cdn.bsky.app/img/feed_fullsize/plain/" + p.Author.ID + "/" + cid + "@jpeg"
		}
		p.Media = append(p.Media, m)
	}
	if e.Type == "app.bsky.embed.video" {
		m := post.Media{Type: "video", Alt: e.Alt}
		m.Width, m.Height = sizeIn(string(e.AspectRatio))
		if cid := e.Video.Ref.CID; cid != "" {
			m.URL = "https://video.bsky.app/watch/" + url.QueryEscape(p.Author.ID) + "/" + url.PathEscape(cid) + "/playlist.m3u8"
		}
		if e.Presentation == "gif" {
			m.Type = "gif"
		}
		p.Media = append(p.Media, m)
	}
	// An embedded record may also be a list or a feed, which is no quote.
	if r := cmp.Or(e.Record.blueskyRef, e.Record.Record); strings.Contains(r.URI, "/"+BlueskyPosts+"/") {
		p.QuoteOf = r.ref()
	}
	if e.Media != nil {
		e.Media.fill(p)
	}
}
