package enrich

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

const (
	// maxLinks short links of a post are expanded, counting those of the posts inside it.
	maxLinks = 50

	keepExpanded = 6 * time.Hour
	keepFailed   = 30 * time.Second
)

// LinksConfig sets up link expansion.
type LinksConfig struct {
	Client     *outbound.Client
	Shorteners Shorteners
	// Pages asks for the title and description of the page at the end.
	Pages bool
	// HostLimit is how many links may be at one host at once.
	HostLimit int
	// Patience is how long to wait for a host's turn, and for HEAD before trying GET as well.
	Patience time.Duration
	Now      func() time.Time
}

// Links is the Enricher that follows short links.
type Links struct {
	config LinksConfig
	hosts  *hosts
}

// NewLinks returns the enricher.
func NewLinks(config LinksConfig) *Links {
	return &Links{config, newHosts(config.HostLimit, config.Patience, config.Now)}
}

// Expansion is the result for one short link, as it is stored and sent.
type Expansion struct {
	URL string `json:"url"`
	// ExpandedURL is the furthest that the link is known to lead, and Via what lies between.
	ExpandedURL string   `json:"expanded_url,omitzero"`
	Via         []string `json:"via,omitzero"`
	// Status is what the last of those URLs answered, if it did.
	Status      int    `json:"status,omitzero"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	Error       string `json:"error,omitzero"`
}

// Name implements Enricher.
func (*Links) Name() string { return "links" }

// MayNeed implements Enricher.
func (*Links) MayNeed(encoded []byte) bool {
	return bytes.Contains(encoded, []byte(`"links":[{`)) || bytes.Contains(encoded, []byte(`_of":{`))
}

// linksOf returns a post's links. Those of a post inside another may still be only in its text.
func linksOf(p *post.Post) []post.Link {
	if p.Links != nil {
		return p.Links
	}
	draft := post.Post{Text: p.Text}
	new(native.Encoder).Complete(&draft)
	return draft.Links
}

// targetOf returns a link's target as far as the post gives it. Behind t.co there is often another short link.
func targetOf(link post.Link) string { return cmp.Or(link.ExpandedURL, link.URL) }

// eachPost visits a post and those whose content it shows.
func eachPost(p *post.Post, visit func(*post.Post)) {
	visit(p)
	for _, ref := range [...]*post.Ref{p.RepostOf, p.QuoteOf} {
		if ref != nil && ref.Post != nil {
			eachPost(ref.Post, visit)
		}
	}
}

// Lookups implements Enricher.
func (l *Links) Lookups(p *post.Post) (lookups []Lookup) {
	eachPost(p, func(p *post.Post) {
		for _, link := range linksOf(p) {
			if len(lookups) == maxLinks {
				return
			}
			target := targetOf(link)
			if u, err := parseLink(target); err == nil && l.config.Shorteners.has(u) {
				if lookup := (Lookup{target, addressOf(u)}); !slices.Contains(lookups, lookup) {
					lookups = append(lookups, lookup)
				}
			}
		}
	})
	return lookups
}

// Fetch implements Enricher.
func (l *Links) Fetch(ctx context.Context, key string, report func([]byte)) Outcome {
	start, err := parseLink(key)
	if err != nil {
		return Outcome{Failed: true}
	}
	reportExpansion := func(e Expansion) {
		e.URL = key
		result, _ := json.Marshal(&e, jsontext.AllowInvalidUTF8(true)) // strings and a number cannot fail
		report(result)
	}
	redirects := &chain{Links: l, client: l.config.Client.Chain(requestLimits), hops: []*url.URL{start}}
	e := redirects.follow(ctx, reportExpansion)
	reportExpansion(e)
	switch {
	case e.Error == hostBusy:
		return Outcome{Failed: true}
	case e.Error == timedOut || e.Error == unreachable || e.ExpandedURL == "":
		return Outcome{Keep: keepFailed, Failed: true}
	}
	return Outcome{Keep: keepExpanded, Failed: e.Error != ""}
}

// Decorate implements Enricher. Rules see every URL on the way, each as a further link.
func (*Links) Decorate(p *post.Post, key string, result []byte, purpose Purpose) (used bool, err error) {
	var e Expansion
	if err := json.Unmarshal(result, &e); err != nil {
		return false, err
	}
	eachPost(p, func(p *post.Post) {
		links := linksOf(p)
		found := false
		for i := range links {
			if link := &links[i]; targetOf(*link) == key {
				p.Links = links
				found = true
				link.ExpandedURL = cmp.Or(e.ExpandedURL, link.ExpandedURL)
				link.Status = e.Status
				link.Title = cmp.Or(link.Title, e.Title)
				link.Description = cmp.Or(link.Description, e.Description)
			}
		}
		used = used || found
		if found && purpose == ForRules {
			for _, hop := range append(e.Via, key) {
				p.Links = append(p.Links, post.Link{URL: hop})
			}
		}
	})
	return used, nil
}
