package native

import (
	"slices"

	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Encoder writes native posts. It serves one goroutine, and its zero value is ready.
type Encoder struct{ found words.Entities }

// Complete fills in the fields of p that derive from others: Lang and Langs from each other, and any of its
// hashtags, mentions, cashtags and links that are nil from its text.
func (e *Encoder) Complete(p *post.Post) {
	if p.Lang != "" && !slices.Contains(p.Langs, p.Lang) {
		p.Langs = slices.Insert(p.Langs, 0, p.Lang)
	}
	p.Lang = ""
	if len(p.Langs) == 1 {
		p.Lang = p.Langs[0]
	}
	e.found.Find(p.Text)
	if p.Hashtags == nil {
		p.Hashtags = distinct(e.found.Hashtags)
	}
	if p.Mentions == nil {
		p.Mentions = distinct(e.found.Mentions)
	}
	if p.Cashtags == nil {
		p.Cashtags = distinct(e.found.Cashtags)
	}
	if p.Links == nil {
		for _, url := range distinct(e.found.URLs) {
			p.Links = append(p.Links, post.Link{URL: url})
		}
	}
}

// distinct returns a copy without repeats, in order, or nil if there is nothing.
func distinct(all []string) (kept []string) {
	const shortList = 16
	if len(all) <= shortList {
		for _, s := range all {
			if !slices.Contains(kept, s) {
				kept = append(kept, s)
			}
		}
		return kept
	}
	seen := make(map[string]bool, len(all))
	for _, s := range all {
		if !seen[s] {
			seen[s] = true
			kept = append(kept, s)
		}
	}
	return kept
}
