package server

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
)

// publicURL returns the given URL, or else the one that the server listens on, with no slash at its end.
func publicURL(given, listening string) (string, error) {
	u, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(given), listening), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" ||
		u.Fragment != "" {
		return "", errors.New("--public-url must be a plain address, such as https://feeds.example.com")
	}
	return u.String(), nil
}
