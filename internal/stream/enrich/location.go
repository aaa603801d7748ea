package enrich

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// maxURLBytes is above what servers take in a request line.
const maxURLBytes = 8 << 10

var (
	errBadURL = errors.New("not an http or https URL")

	percent      = regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)
	extraSlashes = regexp.MustCompile(`^((?i:https?:)?//)/+`)
	// Browsers drop these wherever they stand.
	dropped = strings.NewReplacer("\t", "", "\r", "", "\n", "")
)

// parseLink reads a link from a post, which may lack its scheme.
func parseLink(link string) (*url.URL, error) {
	if !strings.Contains(link, "://") {
		link = "//" + strings.TrimSpace(link)
	}
	return resolve(&url.URL{Scheme: "https"}, link)
}

// resolve reads a redirect's target as a browser would, where url.Parse is stricter or leaves what cannot be sent.
func resolve(base *url.URL, location string) (*url.URL, error) {
	if len(location) > maxURLBytes {
		return nil, errBadURL
	}
	location = dropped.Replace(strings.TrimSpace(location))
	if strings.Contains(location, "///") {
		location = extraSlashes.ReplaceAllString(location, "$1")
	}
	if strings.Contains(location, "%") {
		location = percent.ReplaceAllStringFunc(location, func(escape string) string {
			if escape == "%" {
				return "%25"
			}
			return escape
		})
	}
	u, err := base.Parse(location)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errBadURL
	}
	u.Host = strings.ToLower(u.Host)
	if strings.ContainsFunc(u.Host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		name, err := idna.Lookup.ToASCII(u.Hostname())
		if err != nil || name == "" {
			return nil, errBadURL
		}
		u.Host = strings.TrimSuffix(name+":"+u.Port(), ":")
	}
	u.RawQuery = escapeQuery(u.RawQuery)
	return u, nil
}

func escapeQuery(query string) string {
	var escaped []byte
	for _, c := range []byte(query) {
		if c <= ' ' || c >= utf8.RuneSelf {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

var loginPage = regexp.MustCompile(`(?i)^(login|signin|consent)\.|/(log[-_]?in|sign[-_]?in|servicelogin|authwall|unsupported[-_]?browser)(\.\w+)?(/|$)`)

// isLoginPage reports whether a URL looks like a login, consent or unsupported-browser page.
func isLoginPage(u *url.URL) bool { return loginPage.MatchString(u.Host + u.Path) }
