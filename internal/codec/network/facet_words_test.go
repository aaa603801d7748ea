package network_test

import "testing"

func TestBlueskysLinksAndHandlesGiveNoWords(t *testing.T) {
	frame := func(text, facet string) string {
		return `{"did":"did:plc:ada","time_us":1790000000000000,"kind":"commit","commit":{"operation":"create",` +
			`"collection":"app.bsky.feed.post","rkey":"k1","record":{"text":"` + text + `","facets":[` + facet + `]}}}`
	}
	link := onePost(t, frame("otters at play video.example/watch?v=1...", `{"index":{"byteStart":15,"byteEnd":41},`+
		`"features":[{"$type":"app.bsky.richtext.facet#link","uri":"https://video.example/watch?v=123"}]}`))
	assertMatches(t, link, "otters -watch -video", "url:watch", "video.example")

	mention := onePost(t, frame("@ada.bsky.social good morning", `{"index":{"byteStart":0,"byteEnd":16},`+
		`"features":[{"$type":"app.bsky.richtext.facet#mention","did":"did:plc:bob"}]}`))
	assertMatches(t, mention, "morning ada -social -bsky", "@ada.bsky.social")
}
