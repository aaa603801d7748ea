package outbound

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// Redacted stands for a secret in all that is served or logged.
const Redacted = "REDACTED"

// publicWords are the parts of paths, and the values of parameters, that protocols and common software fix. Nothing
// tells a name from a secret that is made of words, so no others are shown.
var publicWords = strings.Fields(`
	subscribe xrpc network.bsky.jetstream.subscribeEvents
	api v1 streaming public local remote hashtag list user public:local public:remote public:media hashtag:local
	2 tweets users search sample sample10 firehose compliance stream streams events
	feed feeds rss rss2 atom json xml posts default comments hook hooks webhook webhooks
	feed.xml feed.rss feed.atom feed.json rss.xml atom.xml index.xml index.rss videos.xml`)

// Redact returns a URL without what may be secret, and those parts.
func Redact(address *url.URL) (shown string, secrets []string) {
	u := *address
	if u.User != nil {
		password, _ := u.User.Password()
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)),
			u.User.Username(), password)
		u.User = url.User(Redacted)
	}
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if segment != "" && !slices.Contains(publicWords, segment) {
			plain, _ := url.PathUnescape(segment) // it was escaped just now
			segments[i] = Redacted
			secrets = append(secrets, segment, plain)
		}
	}
	u.Path = strings.Join(segments, "/")
	u.RawPath = ""
	ofMastodon := strings.HasPrefix(u.Path, "/api/v1/streaming") || slices.Contains(publicWords, u.Query().Get("stream"))
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		if strings.Trim(value, "=") == "" { // a bare token, perhaps with base64's padding
			name, value = "", parameter
		}
		if plain, _ := url.QueryUnescape(value); parameter != "" && !isPublic(name, plain, ofMastodon) {
			parameters[i] = strings.TrimSuffix(parameter, value) + Redacted
			secrets = append(secrets, value, plain)
		}
	}
	u.RawQuery = strings.Join(parameters, "&")
	if u.Fragment != "" {
		u.Fragment, u.RawFragment = Redacted, ""
	}
	return u.String(), secrets
}

// isPublic knows the parameters that hold no secret. Any other might.
func isPublic(name, value string, ofMastodon bool) bool {
	switch name {
	case "wantedCollections", "wantedDids", "collections", "dids", "kinds", "cursor", "maxMessageSizeBytes", "only_media",
		"expansions", "backfill_minutes", "backfillMinutes", "partition", "channel_id":
		return true
	case "tag", "list":
		return ofMastodon
	case "stream", "feed", "format", "alt":
		return slices.Contains(publicWords, value)
	}
	return strings.HasSuffix(name, ".fields")
}
