package enrich

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

func withPages(c *LinksConfig) { c.Pages = true }

func impatient(c *LinksConfig) { c.Patience = 20 * time.Millisecond }

func TestHeadAloneIsEnoughAsARule(t *testing.T) {
	w := newWeb(t)
	// GET would be sent to a warning, as by bit.ly.
	w.short.mux.Handle("/a", choose(isHead, redirect(w.dest.URL+"/page"), redirect("/warning")))
	assert.Equal(t, w.found("/page"), w.expand("/a"))
	assert.Equal(t, []string{"HEAD /a", "HEAD /page"}, append(w.short.requests(), w.dest.requests()...))
}

func TestGetIsTriedWhereHeadFails(t *testing.T) {
	for name, head := range map[string]http.HandlerFunc{
		"405": status(405), "404": status(404), "403": status(403), "500": status(500), "no location": status(302),
		"hangs up": hangUp, "hangs": hang,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWeb(t, impatient)
			w.short.mux.Handle("/a", choose(isHead, head, redirect(w.dest.URL+"/page")))
			w.dest.mux.Handle("/page", choose(isHead, head, status(200)))
			assert.Equal(t, w.found("/page"), w.expand("/a"))
		})
	}
}

func TestASlowHeadStillCountsAfterGetHasJoinedIt(t *testing.T) {
	w := newWeb(t, impatient)
	joined := make(chan struct{})
	w.short.mux.Handle("/a", choose(isHead,
		func(rw http.ResponseWriter, r *http.Request) {
			<-joined
			redirect(w.dest.URL+"/page")(rw, r)
		},
		func(rw http.ResponseWriter, r *http.Request) {
			close(joined)
			hang(rw, r)
		}))
	assert.Equal(t, w.found("/page"), w.expand("/a"))
}

func TestAnEndlessDownloadIsCutOff(t *testing.T) {
	for _, contentType := range []string{"video/mp4", "text/html"} {
		w := newWeb(t, withPages)
		sent := make(chan int, 1)
		w.short.mux.Handle("/a", redirect(w.dest.URL+"/huge"))
		w.dest.mux.Handle("/huge", choose(isHead, status(405), func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", contentType)
			chunks := 0
			chunk := []byte(strings.Repeat("x", 64<<10))
			for _, err := rw.Write(chunk); err == nil; _, err = rw.Write(chunk) {
				chunks++
			}
			sent <- chunks << 16
		}))
		assert.Equal(t, w.found("/huge"), w.expand("/a"))
		assert.Less(t, <-sent, 64<<20, "little more than the sockets' buffers")
	}
}

func TestShortenersThatJudgeByTheUserAgent(t *testing.T) {
	agent := func(prefix string) func(*http.Request) bool {
		return func(r *http.Request) bool { return strings.HasPrefix(r.UserAgent(), prefix) }
	}
	w := newWeb(t)
	w.short.mux.Handle("/t.co", choose(agent("Millrace/test"), redirect(w.dest.URL+"/page"),
		htmlPage("<script>location.replace('/page')</script>")))
	w.short.mux.Handle("/fw.to", choose(agent("curl/"), redirect(w.dest.URL+"/page"), htmlPage("Please wait")))
	assert.Equal(t, w.found("/page"), w.expand("/t.co"))
	assert.Equal(t, []string{"HEAD /t.co"}, w.short.requests())
	assert.Equal(t, w.found("/page"), w.expand("/fw.to"))
}

func TestAWallIsNotTakenForTheTarget(t *testing.T) {
	for _, wall := range []string{"/unsupportedbrowser", "/auth/login?next=story", "/login.php"} {
		w := newWeb(t, withPages)
		w.short.mux.Handle("/a", redirect(w.dest.URL+"/story"))
		w.dest.mux.Handle("/story", redirect(wall))
		assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/story", Error: loginRequired}, w.expand("/a"))

		w.short.mux.Handle("/meant", redirect(w.dest.URL+wall))
		assert.Equal(t, w.dest.URL+wall, w.expand("/meant").ExpandedURL)
	}
}

func TestRefreshes(t *testing.T) {
	w := newWeb(t)
	page := w.dest.URL + "/page?a=1&b=2"
	for i, text := range []string{
		`<meta http-equiv="refresh" content="0;url=` + w.dest.URL + `/page?a=1&amp;b=2">`,
		`<head><noscript><META HTTP-EQUIV=Refresh CONTENT="1; URL='` + page + `'"></noscript>`,
		`<body><p>Wait<meta content="0.5, ` + page + `" http-equiv="refresh"/>`,
	} {
		w.short.mux.Handle(fmt.Sprint("/", i), htmlPage(text))
		assert.Equal(t, w.found("/page?a=1&b=2"), w.expand(fmt.Sprint("/", i)), text)
	}
	w.short.mux.HandleFunc("/header", func(rw http.ResponseWriter, _ *http.Request) { rw.Header().Set("Refresh", "0; url="+page) })
	assert.Equal(t, page, w.expand("/header").ExpandedURL)

	for path, c := range map[string]struct{ text, want string }{
		"/stub":     {`<meta http-equiv=refresh content="0;url=page">`, "/page"},
		"/reloads":  {`<meta http-equiv=refresh content="300;url=/elsewhere">`, "/reloads"},
		"/itself":   {`<meta http-equiv=refresh content="1;url=/itself">`, "/itself"},
		"/noscript": {`<noscript><meta http-equiv=refresh content="0;url=/enable-scripts"></noscript>`, "/noscript"},
	} {
		w.short.mux.Handle(path, redirect(w.dest.URL+path))
		w.dest.mux.Handle(path, htmlPage(c.text))
		assert.Equal(t, w.dest.URL+c.want, w.expand(path).ExpandedURL)
	}
}

func TestShortenersChainAndEveryHopIsKept(t *testing.T) {
	w := newWeb(t)
	w.short.mux.Handle("/a", redirect(w.other.URL+"/b"))
	w.other.mux.Handle("/b", redirect(w.dest.URL+"/page"))
	assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/page", Via: []string{w.other.URL + "/b"}, Status: 200}, w.expand("/a"))
}

func TestUntidyLocations(t *testing.T) {
	w := newWeb(t)
	host := strings.TrimPrefix(w.dest.URL, "http://")
	for i, c := range [][2]string{
		{"../up?x", "/up?x"}, {"near", "/dir/near"}, {"//" + host + "/p", "/p"}, {"www.example.com/x", "/dir/www.example.com/x"},
		{"/café?q=é", "/caf%C3%A9?q=%C3%A9"}, {"/caf\xe9", "/caf%E9"}, {"/a b?c d", "/a%20b?c%20d"}, {"/a\tb", "/ab"},
		{"/100%", "/100%25"}, {"/a%2Fb%zz", "/a%2Fb%25zz"}, {"HTTP:///" + host + "/p", "/p"},
	} {
		from := fmt.Sprint("/dir/", i)
		w.short.mux.Handle(from, redirect(w.dest.URL+from))
		w.dest.mux.Handle(from, redirect(c[0]))
		got := w.expand(from)
		assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + c[1], Via: []string{w.dest.URL + from}, Status: 200}, got, c[0])
		assert.Contains(t, w.dest.requests(), "HEAD "+c[1])
	}
	w.short.mux.Handle("/two", redirect(w.dest.URL+"/first", w.dest.URL+"/second"))
	assert.Equal(t, w.found("/first"), w.expand("/two"))

	_, port, _ := strings.Cut(host, ":")
	for i, bad := range []string{"http://:" + port + "/", "ftp://" + host, "javascript:alert(1)", "/" + strings.Repeat("x", maxURLBytes)} {
		from := fmt.Sprint("/bad/", i)
		w.short.mux.Handle(from, redirect(w.dest.URL+from))
		w.dest.mux.Handle(from, redirect(bad))
		assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + from, Status: 302, Error: badRedirect}, w.expand(from), bad)
	}

	u, err := resolve(new(url.URL), "http://BÜCHER.example:81/")
	require.NoError(t, err)
	assert.Equal(t, "http://xn--bcher-kva.example:81/", u.String())
}

// lap redirects to its own path with a counter that is one higher.
func lap(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.URL.Query().Get("n"))
	redirect(fmt.Sprint("?n=", n+1))(w, r)
}

func TestEachChainHasItsOwnCookies(t *testing.T) {
	w := newWeb(t)
	w.short.mux.Handle("/a", redirect(w.dest.URL+"/story"))
	w.dest.mux.Handle("/story", choose(func(r *http.Request) bool { return len(r.Cookies()) > 0 }, status(200), redirect("/login")))
	w.dest.mux.HandleFunc("/login", func(rw http.ResponseWriter, r *http.Request) {
		http.SetCookie(rw, &http.Cookie{Name: "seen", Value: "1"})
		redirect("/story")(rw, r)
	})
	for range 2 {
		assert.Equal(t, w.found("/story"), w.expand("/a"))
	}
	once := []string{"HEAD /story", "HEAD /login", "HEAD /story"}
	assert.Equal(t, append(once, once...), w.dest.requests())
}

func TestTenRedirectsAreFollowedAndNoMore(t *testing.T) {
	w := newWeb(t)
	w.short.mux.HandleFunc("/hops/{n}", func(rw http.ResponseWriter, r *http.Request) { redirect(w.dest.URL+r.URL.Path)(rw, r) })
	w.dest.mux.HandleFunc("/hops/{n}", func(rw http.ResponseWriter, r *http.Request) {
		if n, _ := strconv.Atoi(r.PathValue("n")); n > 1 {
			redirect(strconv.Itoa(n-1))(rw, r)
		}
	})
	ten := w.expand("/hops/10")
	eleven := w.expand("/hops/11")
	assert.Equal(t, []string{w.dest.URL + "/hops/1", ""}, []string{ten.ExpandedURL, ten.Error})
	assert.Equal(t, []string{w.dest.URL + "/hops/2", tooManyRedirects}, []string{eleven.ExpandedURL, eleven.Error})

	w.short.mux.Handle("/loop", redirect(w.dest.URL+"/story"))
	w.dest.mux.HandleFunc("/story", lap)
	assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/story", Error: tooManyRedirects}, w.expand("/loop"))
}

func TestARedirectToAnAddressThatIsNotAllowedIsRefusedAtThatHop(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("there is no second loopback address")
	}
	var connections atomic.Int32
	inside := &httptest.Server{Listener: listener, Config: &http.Server{ConnState: func(net.Conn, http.ConnState) { connections.Add(1) }}}
	inside.Start()
	defer inside.Close()

	w := newWeb(t)
	w.short.mux.Handle("/direct", redirect(inside.URL))
	w.short.mux.Handle("/refresh", htmlPage(`<meta http-equiv=refresh content="0;url=`+inside.URL+`">`))
	w.short.mux.Handle("/later", redirect(w.dest.URL+"/on"))
	w.dest.mux.Handle("/on", redirect(inside.URL))
	assert.Equal(t, Expansion{Error: notAllowed}, w.expand("/direct"))
	assert.Equal(t, Expansion{Error: notAllowed}, w.expand("/refresh"))
	assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/on", Error: notAllowed}, w.expand("/later"))
	assert.Zero(t, connections.Load())
}

func TestAFailureKeepsTheLastGoodURL(t *testing.T) {
	w := newWeb(t)
	w.short.mux.Handle("/gone", status(404))
	w.short.mux.Handle("/broken", redirect(w.dest.URL+"/broken"))
	w.short.mux.Handle("/slow", redirect(w.dest.URL+"/slow"))
	w.dest.mux.HandleFunc("/broken", hangUp)
	w.dest.mux.HandleFunc("/slow", hang)
	assert.Equal(t, Expansion{Status: 404}, w.expand("/gone"))
	assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/broken", Error: unreachable}, w.expand("/broken"))

	ctx, cancel := context.WithCancelCause(t.Context())
	got := w.fetch(ctx, w.short.URL+"/slow", func() { cancel(context.DeadlineExceeded) })
	assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/slow", Error: timedOut}, got)
}

func TestTitlesAndDescriptions(t *testing.T) {
	w := newWeb(t, withPages)
	for path, c := range map[string][3]string{
		"/plain": {"<meta charset=windows-1252><title>\n Caf\xe9 &amp;\n more</title><meta name=Description content='About it'>", "Café & more", "About it"},
		"/og":    {`<title>Site</title><meta property="og:title" content="Story"><meta property="og:description" content="Told">`, "Story", "Told"},
		"/long":  {"<meta charset=utf-8><title>" + strings.Repeat("é", 400) + "</title>", strings.Repeat("é", maxTitle), ""},
		"/svg":   {"<body><svg><title>An icon</title></svg>", "", ""},
	} {
		w.short.mux.Handle(path, redirect(w.dest.URL+path))
		w.dest.mux.Handle(path, htmlPage(c[0]))
		assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + path, Status: 200, Title: c[1], Description: c[2]}, w.expand(path))
	}
}

func TestAFailingHostIsLeftAloneForLongerEachTime(t *testing.T) {
	w := newWeb(t, func(c *LinksConfig) { c.Patience = firstBackoff / 2 })
	w.short.mux.Handle("/down", status(500))
	w.short.mux.Handle("/up", redirect(w.dest.URL+"/page"))
	for range failuresAllowed {
		require.Equal(t, 500, w.expand("/down").Status)
	}
	asked := len(w.short.requests())
	assert.Equal(t, hostBusy, w.expand("/up").Error)
	assert.Len(t, w.short.requests(), asked)
	w.skew.Add(int64(firstBackoff))
	assert.Equal(t, 500, w.expand("/down").Status)
	w.skew.Add(int64(firstBackoff))
	assert.Equal(t, hostBusy, w.expand("/up").Error)
	w.skew.Add(int64(firstBackoff))
	assert.Equal(t, w.found("/page"), w.expand("/up"))

	w.short.mux.HandleFunc("/throttled", func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Retry-After", "120")
		rw.WriteHeader(http.StatusTooManyRequests)
	})
	assert.Equal(t, 429, w.expand("/throttled").Status)
	w.skew.Add(int64(119 * time.Second))
	assert.Equal(t, hostBusy, w.expand("/up").Error)
	w.skew.Add(int64(time.Second))
	assert.Equal(t, w.found("/page"), w.expand("/up"))
}

func TestAFullHostIsNotAskedAgain(t *testing.T) {
	w := newWeb(t, impatient, func(c *LinksConfig) { c.HostLimit = 1 })
	arrived := make(chan struct{}, 2)
	w.dest.mux.HandleFunc("/slow", func(rw http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		hang(rw, r)
	})
	w.short.mux.Handle("/a", redirect(w.dest.URL+"/page"))
	go w.links.Fetch(t.Context(), w.dest.URL+"/slow", func([]byte) {})
	<-arrived
	assert.Equal(t, Expansion{ExpandedURL: w.dest.URL + "/page", Error: hostBusy}, w.expand("/a"))
	assert.NotContains(t, w.dest.requests(), "HEAD /page")
}

func TestAHostWithRoomIsNotTakenForBusyWhenPatienceHasRunOut(t *testing.T) {
	hosts := newHosts(1, 0, time.Now)
	for range 100 {
		h, err := hosts.acquire(t.Context(), "a.example:443")
		require.NoError(t, err)
		h.release(&hopResult{status: http.StatusOK})
	}
}

func TestWhichLinksAreLookedUp(t *testing.T) {
	shorteners, err := NewShorteners([]string{"Any.example", "one.example:8080", "https://pasted.example/"})
	require.NoError(t, err)
	links := &Links{config: LinksConfig{Shorteners: shorteners}}
	for link, want := range map[post.Link]bool{
		{URL: "https://bit.ly/a"}: true, {URL: "HTTP://WWW.Bit.ly./a"}: true, {URL: "bit.ly/a"}: true,
		{URL: "https://bit.ly:25/a"}: false, {URL: "https://bit.ly.example/a"}: false,
		{URL: "https://bit.ly@x.example/"}: false, {URL: "ftp://bit.ly/a"}: false,
		{URL: "https://t.co/a", ExpandedURL: "https://bit.ly/a"}: true, {URL: "https://t.co/a", ExpandedURL: "https://x.example/"}: false,
		{URL: "http://any.example:1/a"}: true, {URL: "http://one.example:8080/a"}: true,
		{URL: "http://one.example/a"}: false, {URL: "http://pasted.example/a"}: true,
	} {
		p := &post.Post{Links: []post.Link{link, link}}
		assert.Equal(t, want, len(links.Lookups(&post.Post{QuoteOf: &post.Ref{Post: p}})) == 1, link)
	}
	var many post.Post
	for i := range 2 * maxLinks {
		many.Links = append(many.Links, post.Link{URL: fmt.Sprint("https://bit.ly/", i)})
	}
	assert.Len(t, links.Lookups(&many), maxLinks)

	for _, bad := range []string{"", "a.example/path", "a.example:99999", "a.example:x", "*.example", "a b"} {
		_, err := NewShorteners([]string{bad})
		assert.ErrorContains(t, err, "write HOST or HOST:PORT", bad)
	}
}

func FuzzWhatHostsSend(f *testing.F) {
	f.Add("https:///h/100%\t é?q=a b#f")
	f.Add(`<noscript><meta http-equiv=refresh content="0;url='x'"><title>t`)
	base := &url.URL{Scheme: "https", Host: "a.example", Path: "/b"}
	f.Fuzz(func(t *testing.T, text string) {
		p := readPage(strings.NewReader(text), "text/html", len(text)%2 == 0)
		require.LessOrEqual(t, len([]rune(p.title)), maxTitle)
		for _, location := range []string{text, p.refresh, refreshTarget(text)} {
			if u, err := resolve(base, location); err == nil {
				require.NotEmpty(t, u.Hostname())
				require.False(t, strings.ContainsFunc(u.RequestURI(), func(r rune) bool { return r <= ' ' || r > 0x7f }), u.RequestURI())
			}
		}
	})
}
