package outbound

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// RefusedError means that a request was not made, as its address is not public and not allowed.
type RefusedError struct{ Addr netip.Addr }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("%v is not a public address; to reach it, start the server with --outbound-allow %v", e.Addr,
		netip.PrefixFrom(e.Addr, e.Addr.BitLen()))
}

// notPublic follows IANA's registries of special-purpose addresses.
var notPublic = prefixes(
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
	"192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
	"168.63.129.16/32",             // Azure's host services, which have a public number
	"::/3", "4000::/2", "8000::/1", // all but global unicast
	"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
)

// nat64 is how a host with only IPv6 reaches IPv4. The last four bytes are the real address.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func prefixes(ranges ...string) (parsed []netip.Prefix) {
	for _, r := range ranges {
		parsed = append(parsed, netip.MustParsePrefix(r))
	}
	return parsed
}

// ParseRange reads a CIDR or a single address.
func ParseRange(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil || prefix.Addr().Is4In6() {
		return netip.Prefix{}, fmt.Errorf("%q is not a range of addresses; write one like 10.0.0.0/8, 127.0.0.1 or ::1", text)
	}
	return prefix.Masked(), nil
}

func (c *Client) checkAddress(addr netip.Addr) error {
	addr = addr.Unmap().WithZone("") // a prefix never contains a mapped address, or one with a zone
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	contains := func(p netip.Prefix) bool { return p.Contains(addr) }
	if slices.ContainsFunc(notPublic, contains) && !slices.ContainsFunc(c.allowed, contains) {
		return &RefusedError{addr}
	}
	return nil
}

// CheckURL refuses, without any lookup, an http or https URL that can never be fetched, so that
// whoever is setting it up is told at once. A host's name is checked later, at each dial.
func (c *Client) CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("it must be a URL that starts with http:// or https:// and a host")
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return c.checkAddress(addr)
	}
	return nil
}
