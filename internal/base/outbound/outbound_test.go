package outbound

import (
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var patient = Limits{Time: time.Minute}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func local(t *testing.T) *Client {
	c := New(prefixes("127.0.0.1/32"), "1.2")
	t.Cleanup(c.Close)
	return c
}

func get(t *testing.T, do func(*http.Request) (*http.Response, error), address string, headers ...string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.Header.Get("Location") + string(content), err
}

// This only calls the check; nothing is dialled.
func TestWhichAddressesAreRefused(t *testing.T) {
	c := New(prefixes("10.1.0.0/16", "fd00:1::/32"), "")
	for _, addr := range strings.Fields(`127.0.0.1 127.9.9.9 0.0.0.0 10.2.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.19.0.1 224.0.0.1
		255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 fe80::1%eth0 fd00:2::1 fec0::1 ff02::1 64:ff9b::10.2.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1`) {
		var refused *RefusedError
		require.ErrorAs(t, c.checkAddress(netip.MustParseAddr(addr)), &refused, addr)
	}
	for _, addr := range strings.Fields("11.0.0.1 172.32.0.1 ::ffff:11.0.0.1 2a00::1 64:ff9b::11.0.0.1 10.1.2.3 ::ffff:10.1.2.3 fd00:1::1") {
		require.NoError(t, c.checkAddress(netip.MustParseAddr(addr)), addr)
	}
	for _, address := range []string{"", "hooks.example/a", "ftp://hooks.example", "https://:443/", "http://[::1]:80/", "http://10.2.0.1"} {
		require.Error(t, c.CheckURL(address), address)
	}
	require.NoError(t, c.CheckURL("https://hooks.example/a"))
}

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{" 10.1.2.3/8": "10.0.0.0/8", "127.0.0.1": "127.0.0.1/32", "::1": "::1/128",
		"::ffff:10.0.0.1": "10.0.0.1/32"} {
		got, err := ParseRange(text)
		require.NoError(t, err)
		assert.Equal(t, want, got.String())
	}
	_, err := ParseRange("localhost")
	require.ErrorContains(t, err, "10.0.0.0/8")
}

func TestTheAddressIsCheckedAfterDNSAndAtEachHop(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has only one loopback address")
	}
	never := func(http.ResponseWriter, *http.Request) { t.Error("the request got through") }
	other := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(never)}}
	other.Start()
	defer other.Close()

	_, err = get(t, local(t).HTTP(patient).Do, serve(t, http.RedirectHandler(other.URL+"?token=hunter2", http.StatusFound).ServeHTTP))
	require.EqualError(t, Cause(err), "127.0.0.2 is not a public address; to reach it, start the server with --outbound-allow 127.0.0.2/32")

	var refused *RefusedError
	_, err = get(t, New(nil, "").Chain(patient).Do, strings.Replace(serve(t, never), "127.0.0.1", "localhost", 1))
	require.ErrorAs(t, err, &refused)
	assert.Nil(t, local(t).transport.Proxy, "a proxy would resolve the name in our place")
}

func TestSizeIsCountedAfterDecompression(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = packed.Write(make([]byte, 1<<20))
		_ = packed.Close()
	})
	got, err := get(t, local(t).HTTP(Limits{Time: time.Minute, Bytes: 1<<20 - 1}).Do, address, "Accept-Encoding", "gzip")
	require.ErrorIs(t, err, ErrTooLarge)
	assert.Len(t, got, 1<<20-1)
	got, err = get(t, local(t).HTTP(Limits{Time: time.Minute, Bytes: 1 << 20}).Do, address)
	require.NoError(t, err)
	assert.Len(t, got, 1<<20)
}

func TestAServerThatHangsIsLeft(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	for _, path := range []string{"/headers", "/body"} {
		_, err := get(t, local(t).Chain(Limits{Time: 50 * time.Millisecond}).Do, address+path)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, err = get(t, local(t).HTTP(Limits{Silence: 50 * time.Millisecond}).Do, address+path+"?token=hunter2")
		require.EqualError(t, Cause(err), "the server went silent for 50ms")
	}
	_, err := get(t, local(t).HTTP(Limits{}).Do, address)
	require.ErrorContains(t, err, "time limit")
}

func TestSecretsDoNotFollowARedirectElsewhere(t *testing.T) {
	show := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
		} else {
			_, _ = io.WriteString(w, r.UserAgent()+" "+r.Header.Get("X-Key")+r.Referer())
		}
	}
	here := serve(t, show)
	elsewhere := serve(t, show)
	do := local(t).HTTP(patient).Do
	for to, want := range map[string]string{here: "Millrace/1.2 k", elsewhere: "Millrace/1.2 "} {
		got, err := get(t, do, here+"?to="+to, "X-Key", "k")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := get(t, do, here+"/loop")
	require.ErrorContains(t, err, "more than 10")
}

func TestAChainKeepsItsOwnCookiesAndFollowsNothing(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "seen=yes")
		w.Header().Set("Location", "/100%")
		w.WriteHeader(http.StatusFound)
		_, _ = io.WriteString(w, r.Header.Get("Cookie"))
	})
	c := local(t)
	for range 2 {
		chain := c.Chain(patient)
		for _, want := range []string{"/100%", "/100%seen=yes"} {
			got, err := get(t, chain.Do, address)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestAWebSocketOutlivesItsHandshakeUntilItGoesSilent(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		for err == nil {
			var message []byte
			if _, message, err = conn.Read(t.Context()); err == nil {
				err = conn.Write(t.Context(), websocket.MessageText, message)
			}
		}
	})
	converse := func(silence time.Duration) (echo string, _ error) {
		handshake, done := context.WithCancel(t.Context())
		options := &websocket.DialOptions{HTTPClient: local(t).HTTP(Limits{Silence: silence})}
		conn, _, err := websocket.Dial(handshake, address, options) //nolint:bodyclose // the connection owns it
		done()
		if err != nil {
			return "", err
		}
		defer conn.CloseNow() //nolint:errcheck // it is broken by then
		err = conn.Write(t.Context(), websocket.MessageText, []byte("echo"))
		for err == nil {
			var message []byte
			_, message, err = conn.Read(t.Context())
			echo += string(message)
		}
		return echo, err
	}
	// On a busy machine the server may really be silent for longer than a short limit.
	var echo string
	var err error
	for silence := 100 * time.Millisecond; echo == "" && silence < time.Minute; silence *= 2 {
		echo, err = converse(silence)
	}
	assert.Equal(t, "echo", echo)
	require.ErrorIs(t, err, ErrSilent)
}
