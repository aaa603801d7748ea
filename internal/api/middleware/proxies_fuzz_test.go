package middleware

import (
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzForwardedFor(f *testing.F) {
	f.Add("unknown, [2001:db8::1]:80, ::ffff:10.0.0.2, 10.0.0.3:1")
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	f.Fuzz(func(t *testing.T, header string) {
		clientOf := func(peer, forwarded string) netip.Addr {
			return proxies.ClientIP(&http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": {forwarded}}})
		}
		stranger := netip.MustParseAddr("192.0.2.1")
		require.True(t, clientOf("10.0.0.1:80", header).IsValid())
		require.Equal(t, stranger, clientOf("192.0.2.1:80", header))
		require.Equal(t, stranger, clientOf("10.0.0.1:80", header+", 192.0.2.1"))
	})
}
