package post

import "slices"

// The labels that Millrace itself acts on. A post may have any others.
const (
	// LabelSensitive marks a post whose media should not be shown unasked. It is what X's and Mastodon's marks become.
	LabelSensitive = "sensitive"
	// LabelNoUnauthenticated asks that a post be shown only to readers who have signed in. It is Bluesky's name.
	LabelNoUnauthenticated = "!no-unauthenticated"
)

// sensitiveLabels are LabelSensitive, and those of Bluesky's labels for which its apps cover the media.
var sensitiveLabels = []string{LabelSensitive, "porn", "sexual", "nudity", "graphic-media", "gore", "!warn", "!hide"}

// Sensitive reports whether a label of the post, or of the post that it reposts, says not to show its media unasked.
func (p *Post) Sensitive() bool {
	for _, label := range p.Labels {
		if slices.Contains(sensitiveLabels, label) {
			return true
		}
	}
	return p.RepostOf != nil && p.RepostOf.Post != nil && p.RepostOf.Post.Sensitive()
}
