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
	walled           = "login_required"
)

// chain is the way from one short link to its page.
type chain struct {
	*Links
	// client keeps the chain's cookies, without which some sites redirect for ever.
	client *outbound.Chain
	// trail lists the URLs so far, from the short link on.
	trail []*url.URL
}

// follow goes along the redirects. At each it tells progress what would be known if the rest took too long.
func (c *chain) follow(ctx context.Context, progress func(Expansion)) Expansion {
	for {
		at := c.trail[len(c.trail)-1]
		a := c.visit(ctx, at)
		switch {
		case isRefused(a.err):
			return c.expansion(c.trail[:max(1, len(c.trail)-1)], Expansion{Error: notAllowed})
		case a.err != nil:
			return c.expansion(c.trail, Expansion{Error: reasonFor(a.err)})
		case a.next == "":
			last := Expansion{Status: a.status}
			if c.config.Pages {
				last.Title = a.title
				last.Description = a.description
			}
			return c.expansion(c.trail, last)
		case len(c.trail) > maxRedirects:
			return c.expansion(c.beforeLoop(), Expansion{Error: tooManyRedirects})
		}
		next, err := resolve(at, a.next)
		if err != nil {
			return c.expansion(c.trail, Expansion{Status: a.status, Error: badRedirect})
		}
		c.trail = append(c.trail, next)
		progress(c.expansion(c.trail, Expansion{Error: timedOut}))
	}
}

func isRefused(err error) bool {
	_, refused := errors.AsType[*outbound.RefusedError](err)
	return refused
}

func reasonFor(err error) string {
	if errors.Is(err, errHostBusy) {
		return hostBusy
	} else if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return timedOut
	}
	return unreachable
}

// beforeLoop cuts the trail at the first page that it comes back to. A counter in the query may differ on each lap.
func (c *chain) beforeLoop() []*url.URL {
	for i, u := range c.trail {
		if slices.ContainsFunc(c.trail[i+1:], func(later *url.URL) bool {
			return later.Host == u.Host && later.Path == u.Path
		}) {
			return c.trail[:i+1]
		}
	}
	return c.trail
}

// expansion adds a trail to what is known of its end. If a site sent us on from a page to a wall, the page is what
// was meant.
func (c *chain) expansion(trail []*url.URL, e Expansion) Expansion {
	for n := len(trail); n > 2 && isWall(trail[n-1]) && !c.config.Shorteners.has(trail[n-2]) && !isWall(trail[1]); n-- {
		trail, e = trail[:n-1], Expansion{Error: walled}
	}
	if len(trail) == 1 {
		return e
	}
	e.ExpandedURL = trail[len(trail)-1].String()
	room := maxURLBytes
	for _, hop := range trail[1 : len(trail)-1] {
		if via := hop.String(); len(via) <= room && via != e.ExpandedURL && !isWall(hop) && !slices.Contains(e.Via, via) {
			e.Via, room = append(e.Via, via), room-len(via)
		}
	}
	return e
}
