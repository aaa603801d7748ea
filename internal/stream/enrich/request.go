package enrich

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
)

const (
	// A page that only sends its reader on is no longer than stubBytes.
	stubBytes = 2 << 10
	// Neither user agent looks like a browser, to which t.co sends a page instead of a redirect. The empty one stands
	// for the client's default.
	ownAgent, curlAgent = "", "curl/8 (compatible; Millrace)"
)

var requestLimits = outbound.Limits{Time: time.Minute, Bytes: 512 << 10}

// hopResult is the outcome of one request.
type hopResult struct {
	err    error
	status int
	// next is the target of a redirect or a refresh, as it was written.
	next string
	// html is true unless the host named another type. length is -1 if it is unknown.
	html       bool
	length     int64
	retryAfter time.Duration
	page
}

func (a *hopResult) ok() bool { return a.err == nil && a.status/100 == 2 }

func (a *hopResult) throttled() bool {
	return a.status == http.StatusTooManyRequests || a.retryAfter > 0
}

func (a *hopResult) hostFailed() bool {
	return a.err != nil && !isRefused(a.err) || a.throttled() || a.status >= http.StatusInternalServerError
}

// visit asks a host about one URL of a chain.
func (c *chain) visit(ctx context.Context, u *url.URL) *hopResult {
	h, err := c.hosts.acquire(ctx, addressOf(u))
	if err != nil {
		return &hopResult{err: err}
	}
	a := c.headOrGet(ctx, u)
	// Some shorteners redirect only curl, and show all others a page or a refusal.
	if len(c.hops) == 1 && a.next == "" && (a.ok() && a.html || a.status == http.StatusForbidden) {
		if again := c.request(ctx, http.MethodGet, u, curlAgent); again.next != "" {
			a = again
		}
	}
	h.release(a)
	return a
}

// headOrGet prefers HEAD: it starts no download, and bit.ly answers it with the target where GET gets a warning page.
// Some hosts never answer HEAD, so a slow one is hedged with a GET, and the first useful response counts.
func (c *chain) headOrGet(ctx context.Context, u *url.URL) *hopResult {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	got := make(chan *hopResult, 1)
	get := func() {
		a := c.request(ctx, http.MethodGet, u, ownAgent)
		got <- a
		if !a.hostFailed() {
			cancel()
		}
	}
	timer := time.AfterFunc(c.config.Patience, get)
	head := c.request(ctx, http.MethodHead, u, ownAgent)
	joined := !timer.Stop()
	if c.isConclusive(head, u) {
		cancel()
		if joined {
			<-got
		}
		return head
	}
	if !joined {
		get()
	}
	if a := <-got; !head.ok() || a.ok() || a.next != "" {
		return a
	}
	return head
}

// isConclusive reports whether an answer to HEAD leaves nothing for GET to find out.
func (c *chain) isConclusive(head *hopResult, u *url.URL) bool {
	if head.next != "" || head.throttled() || isRefused(head.err) {
		return true
	}
	mayRefresh := c.config.Shorteners.has(u) || head.length > 0 && head.length <= stubBytes
	return head.ok() && (!head.html || !mayRefresh && !c.config.Pages)
}

var redirects = []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
	http.StatusPermanentRedirect}

// request makes one round trip.
func (c *chain) request(ctx context.Context, method string, u *url.URL, agent string) *hopResult {
	request := (&http.Request{
		Method: method,
		URL:    u,
		Header: http.Header{"User-Agent": {agent}, "Accept": {"*/*"}},
	}).WithContext(ctx)
	response, err := c.client.Do(request)
	if err != nil {
		return &hopResult{err: err}
	}
	defer response.Body.Close()

	contentType := response.Header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(contentType) // a bad parameter still gives the type
	a := &hopResult{
		status: response.StatusCode,
		length: response.ContentLength,
		html:   mediaType == "" || mediaType == "text/html" || mediaType == "application/xhtml+xml",
	}
	switch {
	case slices.Contains(redirects, a.status):
		a.next = response.Header.Get("Location") // the first, if there are two
	case a.status == http.StatusTooManyRequests || a.status == http.StatusServiceUnavailable:
		a.retryAfter = c.retryAfter(response.Header.Get("Retry-After"))
	case a.ok():
		refresh := refreshTarget(response.Header.Get("Refresh"))
		if a.html && method == http.MethodGet {
			a.page = readPage(response.Body, contentType, c.config.Shorteners.has(u))
		}
		// A page that refreshes to itself is where the chain ends.
		refresh = cmp.Or(refresh, a.refresh)
		if target, err := resolve(u, refresh); err == nil && target.String() != u.String() && refresh != "" {
			a.next = refresh
		}
	}
	return a
}

func (c *chain) retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return at.Sub(c.config.Now())
	}
	return 0
}
