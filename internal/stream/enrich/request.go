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
	// Neither passes for a browser, to which t.co sends a page in place of a redirect. The client fills in the empty one.
	ownAgent, curlAgent = "", "curl/8 (compatible; Millrace)"
)

var requestLimits = outbound.Limits{Time: time.Minute, Bytes: 512 << 10}

// answer is what a host said to a request.
type answer struct {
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

func (a *answer) ok() bool { return a.err == nil && a.status/100 == 2 }

func (a *answer) throttled() bool { return a.status == http.StatusTooManyRequests || a.retryAfter > 0 }

func (a *answer) hostFailed() bool {
	return a.err != nil && !isRefused(a.err) || a.throttled() || a.status >= http.StatusInternalServerError
}

// visit asks a host about one URL of a chain.
func (c *chain) visit(ctx context.Context, u *url.URL) *answer {
	h, err := c.hosts.enter(ctx, addressOf(u))
	if err != nil {
		return &answer{err: err}
	}
	a := c.headOrGet(ctx, u)
	// Some shorteners redirect only curl, and show all others a page or a refusal.
	if len(c.trail) == 1 && a.next == "" && (a.ok() && a.html || a.status == http.StatusForbidden) {
		if again := c.request(ctx, http.MethodGet, u, curlAgent); again.next != "" {
			a = again
		}
	}
	h.leave(a)
	return a
}

// headOrGet prefers HEAD, which starts no download, and which bit.ly answers with the target where GET gets a warning.
// Some hosts never answer it, so a GET joins one that is slow, and the first useful answer counts.
func (c *chain) headOrGet(ctx context.Context, u *url.URL) *answer {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	got := make(chan *answer, 1)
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
	if c.settles(head, u) {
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

// settles reports whether an answer to HEAD leaves nothing for GET to find out.
func (c *chain) settles(head *answer, u *url.URL) bool {
	if head.next != "" || head.throttled() || isRefused(head.err) {
		return true
	}
	mayRefresh := c.config.Shorteners.has(u) || head.length > 0 && head.length <= stubBytes
	return head.ok() && (!head.html || !mayRefresh && !c.config.Pages)
}

var redirects = []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
	http.StatusPermanentRedirect}

// request makes one round trip.
func (c *chain) request(ctx context.Context, method string, u *url.URL, agent string) *answer {
	request := (&http.Request{
		Method: method,
		URL:    u,
		Header: http.Header{"User-Agent": {agent}, "Accept": {"*/*"}},
	}).WithContext(ctx)
	response, err := c.client.Do(request)
	if err != nil {
		return &answer{err: err}
	}
	defer response.Body.Close()

	contentType := response.Header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(contentType) // a bad parameter still gives the type
	a := &answer{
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
	} else if at, err := http.ParseTime(value); err == nil {
		return at.Sub(c.config.Now())
	}
	return 0
}
