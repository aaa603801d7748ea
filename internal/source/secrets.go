package source

import (
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// redacted stands for a secret in all that is served or logged.
const redacted = "REDACTED"

// isHarmless knows the parameters of a URL that hold no secret. Any other might.
func isHarmless(parameter string) bool {
	switch parameter {
	case "wantedCollections", "wantedDids", "collections", "dids", "kinds", "cursor", "maxMessageSizeBytes", "stream", "tag", "list", "only_media",
		"expansions", "backfill_minutes", "backfillMinutes", "partition", "feed", "format", "alt", "channel_id", "q", "lang":
		return true
	}
	return strings.HasSuffix(parameter, ".fields")
}

// redactURL returns a URL without its secrets, and those.
func redactURL(u *url.URL) (shown string, secrets []string) {
	if u.User != nil {
		password, _ := u.User.Password()
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)), u.User.Username(), password)
		u.User = url.User(redacted)
	}
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		if name, value, named := strings.Cut(parameter, "="); parameter != "" && !isHarmless(name) {
			if parameters[i] = name + "=" + redacted; !named {
				parameters[i], value = redacted, name
			}
			plain, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, plain)
		}
	}
	u.RawQuery = strings.Join(parameters, "&")
	return u.String(), secrets
}

// shown returns the settings as they may be served.
func (s Settings) shown() Settings {
	s.URL, _ = redactURL(s.address())
	s.Headers = maps.Clone(s.Headers)
	for name := range s.Headers {
		s.Headers[name] = redacted
	}
	if s.Token != "" {
		s.Token = redacted
	}
	return s
}

// restore puts back the secrets of settings that were read, changed and sent again. It never moves one to another server.
func (s *Settings) restore(old *Settings) {
	if s.URL == old.shown().URL {
		s.URL = old.URL
	}
	if now, before := s.address(), old.address(); now.Host != before.Host || now.Scheme != before.Scheme {
		return
	}
	if s.Token == redacted && old.Token != "" {
		s.Token = old.Token
	}
	for name, value := range s.Headers {
		if kept, ok := old.Headers[name]; ok && value == redacted {
			s.Headers[name] = kept
		}
	}
}

// scrubber takes the secrets out of what a server says, as some repeat the request in an error.
func (s *Settings) scrubber() *strings.Replacer {
	_, secrets := redactURL(s.address())
	for _, value := range s.header() {
		secrets = append(secrets, strings.Fields(value[0])...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= 4 && secret != "Bearer" && secret != "Basic" {
			pairs = append(pairs, secret, redacted)
		}
	}
	return strings.NewReplacer(pairs...)
}
