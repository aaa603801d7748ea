package format

import (
	"strings"

	"github.com/millrace/millrace/post"
)

// RepeatsRepost reports whether p's own text is only a copy of the post that it reposts, as in a boost or in "RT @ada: …".
func RepeatsRepost(p *post.Post) bool {
	if p.RepostOf == nil || p.RepostOf.Post == nil {
		return false
	}
	before, copied := strings.CutSuffix(p.Text, p.RepostOf.Post.Text)
	return copied && (before == "" || strings.HasPrefix(before, "RT") && strings.HasSuffix(before, ": "))
}
