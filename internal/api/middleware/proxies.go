package middleware

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose X-Forwarded-For headers are believed.
type Proxies []netip.Prefix

// ClientIP returns the address that a request came from. Each proxy appends the address of its own peer, and a client
// can put anything before that. So the list is read from its end, up to the first address that is not a proxy's.
func (p Proxies) ClientIP(r *http.Request) netip.Addr {
	client := parseHop(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		next := parseHop(hop)
		if !p.contain(client) || !next.IsValid() {
			break
		}
		client = next
	}
	return client
}

func (p Proxies) contain(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// parseHop reads an address with or without a port. It is not valid if the text is neither.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, _ := netip.ParseAddr(strings.Trim(text, "[]"))
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
