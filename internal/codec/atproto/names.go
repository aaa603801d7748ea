// Package atproto knows the AT Protocol's names and records, as far as a Bluesky feed generator needs them.
package atproto

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"
)

// The collections of records.
const (
	Posts      = "app.bsky.feed.post"
	Reposts    = "app.bsky.feed.repost"
	Generators = "app.bsky.feed.generator"
)

const scheme = "at://"

var (
	didPattern = regexp.MustCompile(`^did:[a-z]+:[A-Za-z0-9._:%-]*[A-Za-z0-9._-]$`)
	keyPattern = regexp.MustCompile(`^[A-Za-z0-9._:~-]+$`)
)

// IsDID reports whether a text is an account's or a service's permanent id.
func IsDID(text string) bool { return len(text) <= 2048 && didPattern.MatchString(text) }

// IsRecordKey reports whether a text can name a record in its collection.
func IsRecordKey(text string) bool {
	return len(text) <= 512 && text != "." && text != ".." && keyPattern.MatchString(text)
}

// URI returns the address of a record.
func URI(did, collection, key string) string { return scheme + did + "/" + collection + "/" + key }

// Owner returns the account whose record of a collection a URI names, and false if it names no such record. Bluesky finds
// posts only by their authors' DIDs, so a handle will not do.
func Owner(uri, collection string) (did string, ok bool) {
	path, ok := strings.CutPrefix(uri, scheme)
	if !ok {
		return "", false
	}
	did, key, _ := strings.Cut(path, "/"+collection+"/")
	return did, IsDID(did) && IsRecordKey(key)
}

// IsRecord reports whether a URI names a record of a collection.
func IsRecord(uri, collection string) bool {
	_, ok := Owner(uri, collection)
	return ok
}

// WebDID returns the DID of the service at an address. Its document is at that host's /.well-known/did.json.
func WebDID(address *url.URL) string {
	host := strings.ToLower(address.Host)
	if address.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return "did:web:" + url.QueryEscape(host)
}

// IsURI reports whether an id starts as a record's address does.
func IsURI(id []byte) bool { return bytes.HasPrefix(id, []byte(scheme)) }
