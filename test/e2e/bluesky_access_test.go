package e2e_test

var blueskyAccess = map[string]string{
	"GET /.well-known/did.json":                     "anyone",
	"GET /xrpc/app.bsky.feed.describeFeedGenerator": "anyone",
	"GET /xrpc/app.bsky.feed.getFeedSkeleton":       "anyone",
}
