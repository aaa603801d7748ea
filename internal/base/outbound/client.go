// Package outbound is the HTTP client for URLs that users supply, guarded against server-side request forgery.
//
// Such a URL may come from a stranger's post, so the address is checked at each dial, after DNS, where
// neither a redirect nor a name that changes its answer can get round it. For that reason no proxy is used.
package outbound

import (
	"errors"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"golang.org/x/net/publicsuffix"
)

// MaxRedirects is how many redirects one request may follow.
const MaxRedirects = 10

// Client holds the connections that all requests share. It is safe for concurrent use.
type Client struct {
	allowed   []netip.Prefix
	userAgent string
	transport *http.Transport
}

// New returns a client that reaches public addresses and those allowed. version goes in its User-Agent.
func New(allowed []netip.Prefix, version string) *Client {
	c := &Client{allowed: allowed, userAgent: "Millrace"}
	if version != "" {
		c.userAgent += "/" + version
	}
	dialer := &net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		resolved, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return c.checkAddress(resolved.Addr())
	}}
	c.transport = &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // or a dead connection would be used again
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    512, // most short links are on a few hosts
		IdleConnTimeout:        30 * time.Second,
	}
	return c
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// HTTP returns a client that follows redirects, for plain requests, streaming responses and
// websocket.DialOptions.HTTPClient. The caller's own headers are not sent on to another origin.
func (c *Client) HTTP(limits Limits) *http.Client {
	return &http.Client{Transport: &limited{c, limits}, Timeout: limits.Time, CheckRedirect: checkRedirect}
}

var harmlessHeaders = []string{"Accept", "User-Agent", "Content-Type", "If-None-Match", "If-Modified-Since",
	"Connection", "Upgrade", "Sec-Websocket-Key", "Sec-Websocket-Version"}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > MaxRedirects {
		return errors.New("it redirects more than 10 times")
	}
	next.Header.Del("Referer") // which would repeat a token in the query
	first := via[0].URL
	if next.URL.Host != first.Host || next.URL.Scheme != first.Scheme && next.URL.Scheme != "https" {
		for name := range next.Header {
			if !slices.Contains(harmlessHeaders, name) {
				delete(next.Header, name)
			}
		}
	}
	return nil
}

// Chain is a series of requests that share cookies, and whose redirects the caller follows by hand.
// It hands over even a Location that net/http's client would fail on.
type Chain struct {
	transport limited
	jar       *cookiejar.Jar
}

// Chain starts a chain with no cookies. The limits are for each request; a context bounds them all.
func (c *Client) Chain(limits Limits) *Chain {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	return &Chain{limited{c, limits}, jar}
}

// Do makes exactly one request. The caller closes the body.
func (ch *Chain) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for _, cookie := range ch.jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	response, err := ch.transport.RoundTrip(request)
	if err == nil {
		ch.jar.SetCookies(request.URL, response.Cookies())
	}
	return response, err
}

// Cause returns why a request failed, without its URL, which may hold a secret. It is fit to log or to show.
func Cause(err error) error {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return Cause(failed.Err)
	}
	return err
}
