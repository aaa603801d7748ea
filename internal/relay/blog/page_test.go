package blog

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
)

// serve answers /blog/post with the headers and the body, in which HOST stands for the server, and redirects /moved
// there.
func serve(t *testing.T, body string, links ...string) (*Client, string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/blog/post", http.StatusFound)
			return
		}
		for _, link := range links {
			w.Header()["LinK"] = append(w.Header()["LinK"], strings.ReplaceAll(link, "HOST", "http://"+r.Host))
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, strings.ReplaceAll(body, "HOST", "http://"+r.Host))
	}))
	t.Cleanup(server.Close)
	return &Client{outbound.New([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, ""), time.Now}, server.URL
}

func TestWebmentionEndpointsAreFoundInEveryForm(t *testing.T) {
	const decoy = `<link rel="webmention" href="/wrong">`
	for name, c := range map[string]struct {
		headers    []string
		body, want string
	}{
		"header, relative, unquoted":  {[]string{`</end>; rel=webmention`}, "", "/end"},
		"header, absolute, quoted":    {[]string{`<HOST/end>; rel="webmention"`}, "", "/end"},
		"header, several rels":        {[]string{`</end>;REL = "other WebMention"`}, "", "/end"},
		"header, several values":      {[]string{`</wrong>; rel=other, </e,n;d>; rel=webmention`}, "", "/e,n;d"},
		"header, decoy inside quotes": {[]string{`</wrong>; title="a\", </wrong>; rel=webmention"; rel=x, </end>; rel=webmention`}, "", "/end"},
		"header, only the first rel":  {[]string{`</wrong>; rel=x; rel=webmention`, `</end>; rel=webmention`}, "", "/end"},
		"header before the document":  {[]string{`</end>; rel=webmention`}, decoy, "/end"},
		"link, relative":              {nil, `<link rel="webmention" href="/end">`, "/end"},
		"link, absolute":              {nil, `<LINK HREF='HOST/end' REL=webmention />`, "/end"},
		"a, several rels":             {nil, `<a rel="me webmention" href="HOST/end">x</a>`, "/end"},
		"a before link":               {nil, `<a rel="webmention" href="/end"></a>` + decoy, "/end"},
		"link before a":               {nil, `<link rel="webmention" href="/end"><a rel="webmention" href="/wrong">`, "/end"},
		"a longer rel": {[]string{`</wrong>; rel=not-webmention`},
			`<link rel="webmentions" href="/wrong"><a rel=webmention href=/end>`, "/end"},
		"in a comment or a script":  {nil, `<!--` + decoy + `--><script>'` + decoy + `'</script><a rel=webmention href=/end>`, "/end"},
		"escaped":                   {nil, `&lt;a rel="webmention" href="/wrong"&gt;<a rel=webmention href=/end>`, "/end"},
		"no href":                   {nil, `<link rel="webmention"><a rel=webmention href=/end>`, "/end"},
		"empty href":                {nil, `<link rel="webmention" href="">`, "/blog/post"},
		"query":                     {nil, `<link rel="webmention" href="/end?a=1&amp;b=2">`, "/end?a=1&b=2"},
		"relative to the final URL": {nil, `<link rel="webmention" href="end">`, "/blog/end"},
	} {
		client, host := serve(t, c.body, c.headers...)
		endpoint, err := client.MentionEndpoint(t.Context(), host+"/moved")
		require.NoError(t, err, name)
		assert.Equal(t, host+c.want, endpoint, name)
	}
	client, host := serve(t, `<a rel="webmention" href="mailto:a@example.com">`)
	_, err := client.MentionEndpoint(t.Context(), host)
	assert.Equal(t, Refused, OutcomeOf(err).Status)
}

func TestAWordPressPostIsFoundOnlyWhereItIsSafe(t *testing.T) {
	const root = `<HOST/wp-json/>; rel="https://api.w.org/"`
	for want, links := range map[int64][]string{
		7: {root, `<HOST/wp-json/wp/v2/pages/7>; rel="alternate"; type="application/json"`},
		8: {root, `<HOST/index.php?rest_route=/wp/v2/posts/8>; rel=alternate`},
		9: {root, `<HOST/wp-json/wp/v2/recipes/9>; rel=alternate`, `<HOST/?p=9>; rel=shortlink`},
	} {
		client, host := serve(t, "", links...)
		thread, err := client.Thread(t.Context(), Login{Site: host}, host+"/blog/post")
		require.NoError(t, err)
		assert.Equal(t, want, thread.post)
	}
	client, host := serve(t, `[{"id":4,"link":"HOST/other/post"},{"id":5,"link":"HOST/blog/post/"}]`, root)
	thread, err := client.Thread(t.Context(), Login{Site: host}, host+"/blog/post")
	require.NoError(t, err)
	assert.EqualValues(t, 5, thread.post, "by its slug")

	client, host = serve(t, "[]", root, `<HOST/wp-json/wp/v2/categories/1>; rel=alternate`)
	_, err = client.Thread(t.Context(), Login{Site: host}, host+"/blog/post")
	require.EqualError(t, err, "the page is not a WordPress post")

	_, elsewhere := serve(t, "")
	client, host = serve(t, "", `<`+elsewhere+`/wp-json/>; rel="https://api.w.org/"`)
	_, err = client.Thread(t.Context(), Login{Site: host}, host+"/?p=1")
	require.ErrorContains(t, err, "password is not sent")
}

func FuzzLinks(f *testing.F) {
	f.Add(`</a>; title="x, \"y"; rel="webmention b", <c>;rel=d`, `<a rel=webmention href=x>`)
	f.Fuzz(func(t *testing.T, header, document string) {
		p := &page{url: &url.URL{Scheme: "https", Host: "blog.example"}, links: headerLinks(header)}
		require.NoError(t, p.addElements(strings.NewReader(document)))
		for _, target := range p.related("webmention") {
			require.Contains(t, []string{"http", "https"}, target.Scheme)
		}
	})
}
