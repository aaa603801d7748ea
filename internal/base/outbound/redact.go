package outbound

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
)

// Redacted stands for a secret in all that is served or logged.
const Redacted = "REDACTED"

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
	announced := false
	for i, segment := range segments {
		plain, _ := url.PathUnescape(segment)
		if isTokenLike(plain) || announced && plain != "" {
			segments[i] = Redacted
			secrets = append(secrets, segment, plain)
		}
		announced = beforeSecret.MatchString(plain)
	}
	u.RawPath = strings.Join(segments, "/")
	u.Path, _ = url.PathUnescape(u.RawPath) // it was escaped just now
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		name, value, named := strings.Cut(parameter, "=")
		if !named {
			value = name
		}
		if plain, _ := url.QueryUnescape(value); parameter != "" && !isHarmless(name, plain) {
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

// isHarmless knows the parameters that hold no secret. Any other might.
func isHarmless(name, value string) bool {
	switch name {
	case "wantedCollections", "wantedDids", "collections", "dids", "kinds", "cursor", "maxMessageSizeBytes", "only_media",
		"expansions", "backfill_minutes", "backfillMinutes", "partition", "channel_id":
		return true
	case "stream", "tag", "list", "feed", "format", "alt", "q", "lang": // some sites put a token under such a name
		return !isTokenLike(value)
	}
	return strings.HasSuffix(name, ".fields")
}

var (
	unbroken = regexp.MustCompile(`[A-Za-z0-9]{12,}`)
	encoded  = regexp.MustCompile(`[\w+/=-]{16,}`)
	// jumbled is a short token. A word with a number, such as rss2 or 2024q1, has fewer changes of kind.
	jumbled = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]|[a-z][A-Z]+[a-z]?[A-Z\d]`)
	// beforeSecret is a part of a path which says that the next is a secret, however that is spelled.
	beforeSecret = regexp.MustCompile(
		`(?i)^(api[-_]?|access[-_]?)?(keys?|tokens?|secrets?|private|auth|pass(word|key)?|(web)?hooks?)$`)
)

// isTokenLike reports whether a text holds something random rather than words. Nothing in a path says which it is, so
// this errs towards hiding.
func isTokenLike(text string) bool {
	if jumbled.MatchString(text) {
		return true
	}
	hasDigit := func(s string) bool { return strings.ContainsAny(s, "0123456789") }
	for _, run := range unbroken.FindAllString(text, -1) {
		if len(run) >= 20 || hasDigit(run) {
			return true
		}
	}
	for _, run := range encoded.FindAllString(text, -1) {
		if run != strings.ToLower(run) && (len(run) >= 22 || hasDigit(run)) {
			return true
		}
	}
	return false
}
