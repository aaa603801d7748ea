package source

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/ingest"
)

// Kind is the protocol that a source speaks.
type Kind string

// The kinds of source.
const (
	HTTP     Kind = "http"
	Bluesky  Kind = "bluesky"
	Mastodon Kind = "mastodon"
	Feed     Kind = "feed"
)

// Settings are what an operator says of a source. The JSON is stored.
type Settings struct {
	Kind Kind   `json:"kind"`
	URL  string `json:"url"`
	// FallbackHosts are other Jetstream servers, each a scheme and a host, that take the same path and query.
	FallbackHosts []string `json:"fallback_hosts,omitempty"`
	// AppView is where Bluesky's accounts are looked up: a scheme and a host. Empty means defaultAppView.
	AppView string            `json:"appview,omitzero"`
	Title   string            `json:"title,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Token   string            `json:"token,omitzero"`
	Format  network.Format    `json:"format,omitzero"`
	Follows bool              `json:"follows,omitzero"`
	Likes   bool              `json:"likes,omitzero"`
	// Store is "forever", "none" or a time such as "7d".
	Store           string `json:"store"`
	IntervalSeconds int    `json:"interval_seconds,omitzero"`
	SilenceSeconds  int    `json:"silence_seconds,omitzero"`
	Paused          bool   `json:"paused,omitzero"`
}

const (
	// A URL may list thousands of Bluesky's accounts.
	maxURLBytes    = 512 << 10
	maxHeaderBytes = 16 << 10
	maxFallbacks   = 16
	maxSeconds     = 7 * 24 * 60 * 60
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:@-]{0,127}$`)

func invalid(detail string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_source", detail, args...)
}

func checkName(name string) error {
	if !validName.MatchString(name) {
		return invalid("%.40q cannot name a source. "+
			"Use up to 128 letters, digits and _ . : @ -, starting with a letter or digit.", name)
	}
	return nil
}

// check fills in defaults, and refuses settings that do not fit together. No message repeats a secret.
func (s *Settings) check() error {
	s.URL = strings.TrimSpace(s.URL)
	s.Token = strings.TrimSpace(s.Token)
	s.Store = strings.ToLower(strings.TrimSpace(s.Store))
	f, err := network.ParseFormat(string(s.Format))
	switch {
	case s.Kind != HTTP && s.Kind != Bluesky && s.Kind != Mastodon && s.Kind != Feed:
		return invalid(`"kind" must be http, bluesky, mastodon or feed.`)
	case err != nil:
		return invalid("%v.", err)
	case s.Kind != HTTP && f != network.Auto:
		return invalid(`"format" is only for sources of kind http.`)
	case s.Follows && s.Kind != Bluesky && s.Kind != HTTP:
		return invalid(`"follows" is only for sources of kind bluesky or http.`)
	case s.Likes && s.Kind != Bluesky && s.Kind != HTTP:
		return invalid(`"likes" is only for sources of kind bluesky or http.`)
	case s.Kind != Feed && s.IntervalSeconds != 0:
		return invalid(`"interval_seconds" is only for sources of kind feed.`)
	case min(s.IntervalSeconds, s.SilenceSeconds) < 0 || max(s.IntervalSeconds, s.SilenceSeconds) > maxSeconds:
		return invalid(`"interval_seconds" and "silence_seconds" must be from 1 to %d.`, maxSeconds)
	case input.CheckID("", s.Title) != nil:
		return invalid(`"title" may have up to 512 bytes, and no control characters.`)
	}
	s.Format = ""
	if s.Kind == HTTP {
		s.Format = f
	}
	if s.Kind == Feed {
		s.Store = cmp.Or(s.Store, "forever")
		s.IntervalSeconds = cmp.Or(s.IntervalSeconds, 15*60)
	}
	s.Store = cmp.Or(s.Store, "7d")
	s.SilenceSeconds = cmp.Or(s.SilenceSeconds, 60)
	if _, ok := parseKeep(s.Store); !ok {
		return invalid(`"store" must be "forever", "none", or a time from a second to 100 years, such as "36h" or "7d".`)
	}
	return cmp.Or(s.checkURL(), s.checkFallbacks(), s.checkAppView(), s.checkHeaders())
}

func parseKeep(text string) (keep time.Duration, ok bool) {
	switch text {
	case "forever":
		return 0, true
	case "none":
		return ingest.NotStored, true
	}
	return input.ParsePeriod(text)
}

func (s *Settings) checkURL() error {
	u, err := url.Parse(s.URL)
	switch {
	case len(s.URL) > maxURLBytes:
		return invalid(`"url" is over the limit of 512 KiB.`)
	case err != nil || u.Hostname() == "":
		return invalid(`"url" must be a whole URL, such as https://example.com/stream.`)
	case isSocket(u) && (s.Kind == HTTP || s.Kind == Feed), !isSocket(u) && u.Scheme != "http" && u.Scheme != "https":
		return invalid(`"url" must start with https:// or http://, or for bluesky and mastodon with wss:// or ws://.`)
	case s.Kind == Bluesky && (u.Query().Get("compress") == "true" || u.Query().Has("zstdDictionary") ||
		u.Query().Get("requireHello") == "true"):
		return invalid(`Jetstream's compress, zstdDictionary and requireHello are not supported. Take them out of "url".`)
	case strings.Contains(s.URL, redacted):
		return errRedacted
	}
	return nil
}

// checkFallbacks gives a bare host the scheme of the URL.
func (s *Settings) checkFallbacks() error {
	switch {
	case len(s.FallbackHosts) == 0:
		s.FallbackHosts = nil
		return nil
	case s.Kind != Bluesky:
		return invalid(`"fallback_hosts" is only for sources of kind bluesky.`)
	case len(s.FallbackHosts) > maxFallbacks:
		return invalid(`"fallback_hosts" is over the limit of %d hosts.`, maxFallbacks)
	}
	for i, host := range s.FallbackHosts {
		host = strings.TrimSuffix(strings.TrimSpace(host), "/")
		if !strings.Contains(host, "://") {
			host = s.address().Scheme + "://" + host
		}
		u, err := url.Parse(host)
		if err != nil || u.Hostname() == "" || !strings.EqualFold(host, u.Scheme+"://"+u.Host) ||
			input.CheckID("", host) != nil {
			return invalid(`Each of "fallback_hosts" must be a host alone, such as wss://jetstream2.example.com. ` +
				`It takes its path and query from "url".`)
		}
		s.FallbackHosts[i] = host
	}
	return nil
}

func (s *Settings) checkAppView() error {
	s.AppView = strings.TrimSuffix(strings.TrimSpace(s.AppView), "/")
	u, err := url.Parse(s.AppView)
	switch {
	case s.AppView == "":
		return nil
	case s.Kind != Bluesky:
		return invalid(`"appview" is only for sources of kind bluesky.`)
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https",
		!strings.EqualFold(s.AppView, u.Scheme+"://"+u.Host) || input.CheckID("", s.AppView) != nil:
		return invalid(`"appview" must be a scheme and a host alone, such as https://appview.example.com.`)
	}
	return nil
}

// hosts returns the URL and then the fallbacks, of settings that have been checked.
func (s *Settings) hosts() []*url.URL {
	hosts := []*url.URL{s.address()}
	for _, host := range s.FallbackHosts {
		if u, err := url.Parse(host); err == nil {
			hosts = append(hosts, u)
		}
	}
	return hosts
}

var errRedacted = invalid("A secret is %s, and there is none to keep in its place: "+
	"the source is new, or its address has changed. Send the secret itself.", redacted)

func (s *Settings) checkHeaders() error {
	size := len(s.Token)
	for name, value := range s.Headers {
		size += len(name) + len(value)
		if !httpguts.ValidHeaderFieldName(name) {
			return invalid(`A name in "headers" is not one that HTTP allows. Write them as {"Name":"value"}.`)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return invalid(`The header %.40q has a line break or a control character.`, name)
		}
		if value == redacted {
			return errRedacted
		}
	}
	switch {
	case s.Token == redacted:
		return errRedacted
	case !httpguts.ValidHeaderFieldValue(s.Token):
		return invalid(`"token" has a line break or a control character.`)
	case size > maxHeaderBytes:
		return invalid(`"headers" and "token" are over the limit of 16 KiB.`)
	}
	return nil
}

// address returns the URL of settings that have been checked.
func (s *Settings) address() *url.URL {
	u, _ := url.Parse(s.URL)
	return cmp.Or(u, new(url.URL))
}

func isSocket(u *url.URL) bool { return u.Scheme == "ws" || u.Scheme == "wss" }

// overHTTP returns a copy of u, with the scheme that a WebSocket's handshake uses.
func overHTTP(u *url.URL) *url.URL {
	plain := *u
	plain.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	return &plain
}

func (s *Settings) header() http.Header {
	header := http.Header{}
	if s.Token != "" {
		header.Set("Authorization", "Bearer "+s.Token)
	}
	for name, value := range s.Headers {
		header.Set(name, value)
	}
	return header
}

func (s *Settings) silence() time.Duration  { return time.Duration(s.SilenceSeconds) * time.Second }
func (s *Settings) interval() time.Duration { return time.Duration(s.IntervalSeconds) * time.Second }

func (s *Settings) equal(other *Settings) bool {
	a, b := *s, *other
	a.Headers = nil
	b.Headers = nil
	return maps.Equal(s.Headers, other.Headers) && reflect.DeepEqual(a, b)
}
