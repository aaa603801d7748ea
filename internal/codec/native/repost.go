package native

import (
	"strings"

	"github.com/millrace/millrace/post"
)

// RepeatsRepost reports whether p's own text is only a copy of the post that it reposts, as in a boost or in "RT
// @ada: …".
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
