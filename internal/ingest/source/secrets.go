package source

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/outbound"
)

const redacted = outbound.Redacted

// withoutSecrets returns the settings as they may be served.
func (s Settings) withoutSecrets() Settings {
	s.URL, _ = outbound.Redact(s.address())
	s.Headers = maps.Clone(s.Headers)
	for name := range s.Headers {
		s.Headers[name] = redacted
	}
	if s.Token != "" {
		s.Token = redacted
	}
	return s
}

// identity returns the URL without its password. A source stays the same when its password changes, and ids are made
// from this.
func (s *Settings) identity() string {
	u := s.address()
	if u.User == nil {
		return s.URL
	}
	u.User = url.User(u.User.Username())
	return u.String()
}

// restoreSecrets puts back the secrets of settings that were read, changed and sent again. It never moves one to
// another server.
func (s *Settings) restoreSecrets(old *Settings) {
	for _, host := range s.FallbackHosts {
		if !slices.Contains(old.FallbackHosts, host) {
			return
		}
	}
	if s.URL == old.withoutSecrets().URL {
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
	_, secrets := outbound.Redact(s.address())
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
