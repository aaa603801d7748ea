package enrich

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"

	"github.com/millrace/millrace/internal/base/outbound"
)

const maxRedirects = 10

// Why a chain ended before its last page. The values are sent to readers.
const (
	timedOut         = "timeout"
	unreachable      = "unreachable"
	notAllowed       = "address_not_allowed"
	hostBusy         = "host_busy"
	badRedirect      = "bad_redirect"
	tooManyRedirects = "too_many_redirects"
	loginRequired    = "login_required"
)

// chain is the way from one short link to its page.
type chain struct {
	*Links
	// client keeps the chain's cookies, without which some sites redirect for ever.
	client *outbound.Chain
	// hops lists the URLs so far, from the short link on.
	hops []*url.URL
}

// follow follows the redirects. After each, it passes progress the result to use if the rest times out.
func (c *chain) follow(ctx context.Context, progress func(Expansion)) Expansion {
	for {
		at := c.hops[len(c.hops)-1]
		a := c.visit(ctx, at)
		switch {
		case isRefused(a.err):
			return c.expansion(c.hops[:max(1, len(c.hops)-1)], Expansion{Error: notAllowed})
		case a.err != nil:
			return c.expansion(c.hops, Expansion{Error: reasonFor(a.err)})
		case a.next == "":
			last := Expansion{Status: a.status}
			if c.config.Pages {
				last.Title = a.title
				last.Description = a.description
			}
			return c.expansion(c.hops, last)
		case len(c.hops) > maxRedirects:
			return c.expansion(c.beforeLoop(), Expansion{Error: tooManyRedirects})
		}
		next, err := resolve(at, a.next)
		if err != nil {
			return c.expansion(c.hops, Expansion{Status: a.status, Error: badRedirect})
		}
		c.hops = append(c.hops, next)
		progress(c.expansion(c.hops, Expansion{Error: timedOut}))
	}
}

func isRefused(err error) bool {
	_, refused := errors.AsType[*outbound.RefusedError](err)
	return refused
}

func reasonFor(err error) string {
	if errors.Is(err, errHostBusy) {
		return hostBusy
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return timedOut
	}
	return unreachable
}

// beforeLoop cuts the hops at the first page that it comes back to. A counter in the query may differ on each lap.
func (c *chain) beforeLoop() []*url.URL {
	for i, u := range c.hops {
		if slices.ContainsFunc(c.hops[i+1:], func(later *url.URL) bool {
			return later.Host == u.Host && later.Path == u.Path
		}) {
			return c.hops[:i+1]
		}
	}
	return c.hops
}

// expansion adds the hops to what is known of the last one. If a page redirected to a login page, that page is taken
// as the target.
func (c *chain) expansion(hops []*url.URL, e Expansion) Expansion {
	for n := len(hops); n > 2 && isLoginPage(hops[n-1]) && !c.config.Shorteners.has(hops[n-2]) && !isLoginPage(hops[1]); n-- {
		hops, e = hops[:n-1], Expansion{Error: loginRequired}
	}
	if len(hops) == 1 {
		return e
	}
	e.ExpandedURL = hops[len(hops)-1].String()
	room := maxURLBytes
	for _, hop := range hops[1 : len(hops)-1] {
		if via := hop.String(); len(via) <= room && via != e.ExpandedURL && !isLoginPage(hop) && !slices.Contains(e.Via, via) {
			e.Via = append(e.Via, via)
			room -= len(via)
		}
	}
	return e
}
