package native

import (
	"cmp"
	"iter"
	"strings"

	"github.com/millrace/millrace/post"
)

// RepeatsRepost reports whether p's own text is only a copy of the post that it reposts, as in a boost or in
// "RT @ada: …".
func RepeatsRepost(p *post.Post) bool {
	if p.RepostOf == nil || p.RepostOf.Post == nil {
		return false
	}
	before, copied := strings.CutSuffix(p.Text, p.RepostOf.Post.Text)
	return copied && (before == "" || strings.HasPrefix(before, "RT") && strings.HasSuffix(before, ": "))
}

// IsRetweet reports whether a repost's text is Twitter's copy of the original's, which it has even if the original
// did not come along.
func IsRetweet(p *post.Post) bool { return p.RepostOf != nil && strings.HasPrefix(p.Text, "RT @") }

// HasContent reports whether a repost says or shows anything besides the post that it refers to.
func HasContent(p *post.Post) bool {
	return p.Text != "" || p.Title != "" || p.ContentWarning != "" || p.Poll != nil ||
		len(p.Hashtags)+len(p.Cashtags)+len(p.Mentions)+len(p.Links)+len(p.Media) > 0
}

// DropContent takes away all that HasContent looks at.
func DropContent(p *post.Post) {
	p.Text, p.Title, p.ContentWarning = "", "", ""
	p.Hashtags, p.Cashtags, p.Mentions = nil, nil, nil
	p.Links, p.Media, p.Poll = nil, nil, nil
}

// Copies reports whether a repost repeats any of its original: a stretch of its words, a link, an attachment or a poll.
func Copies(repost, original *post.Post) bool {
	if IsRetweet(repost) || repost.Poll != nil && original.Poll != nil {
		return true
	}
	for _, own := range [...]string{repost.Text, repost.Title, repost.ContentWarning} {
		for _, theirs := range [...]string{original.Text, original.Title, original.ContentWarning} {
			if shareText(own, theirs) {
				return true
			}
		}
	}
	urls := map[string]bool{}
	for url := range urlsOf(original) {
		urls[url] = true
	}
	for url := range urlsOf(repost) {
		if url != "" && urls[url] {
			return true
		}
	}
	return false
}

func urlsOf(p *post.Post) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, link := range p.Links {
			if !yield(link.URL) {
				return
			}
		}
		for _, media := range p.Media {
			if !yield(media.URL) {
				return
			}
		}
	}
}

// copiedBytes in a row are too many for two texts to share by chance.
const copiedBytes = 16

// shareText reports whether one text holds the other, be that cut short with an ellipsis, or copiedBytes of it.
func shareText(a, b string) bool {
	a, b = comparableText(a), comparableText(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == "" {
		return false
	}
	if len(a) <= copiedBytes || strings.Contains(b, a) {
		return strings.Contains(b, a)
	}
	stretches := make(map[string]struct{}, len(a))
	for i := copiedBytes; i <= len(a); i++ {
		stretches[a[i-copiedBytes:i]] = struct{}{}
	}
	for i := copiedBytes; i <= len(b); i++ {
		if _, shared := stretches[b[i-copiedBytes:i]]; shared {
			return true
		}
	}
	return false
}

func comparableText(text string) string {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	return cmp.Or(strings.Trim(text, ` .…"“”`), text)
}
