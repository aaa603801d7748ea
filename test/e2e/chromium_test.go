package e2e_test

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// browser is a tab of Chromium, and an app's site on another origin than the server's.
type browser struct {
	*testServer
	tab  context.Context //nolint:containedctx // it is how chromedp names a tab
	site string
	mux  *http.ServeMux
	made int
}

// watcher runs first in each page. Timers wait for tick(), unless the page sets realTime.
const watcher = `
const violations = [], reads = [], events = [], timers = new Map();
addEventListener('securitypolicyviolation', e => violations.push(e.violatedDirective));
addEventListener('error', e => violations.push(e.message));
addEventListener('unhandledrejection', e => violations.push(String(e.reason)));
for (const name of ['update', 'error', 'token-needed']) addEventListener('millrace:' + name, () => events.push(name));
const real = {fetch, setTimeout, clearTimeout};
window.fetch = (url, options) => (reads.push(String(url)), window.offline ? Promise.reject(new TypeError('offline')) : real.fetch.call(window, url, options));
window.setTimeout = (run, delay) => {
  if (!delay || window.realTime) return real.setTimeout.call(window, run, delay);
  const id = Symbol();
  timers.set(id, {run, delay});
  return id;
};
window.clearTimeout = id => typeof id === 'symbol' ? timers.delete(id) : real.clearTimeout.call(window, id);
const tick = () => Promise.all([...timers].map(([id, timer]) => (timers.delete(id), timer.run())));
const widget = () => document.querySelector('millrace-spotlight');
const parts = name => [...widget()?.shadowRoot.querySelectorAll('[part=' + name + ']') ?? []];
const part = name => parts(name)[0];
const names = () => parts('name').map(e => e.textContent).join();
const state = () => widget()?.getAttribute('state') ?? '';
`

func (s *testServer) browse() *browser {
	s.t.Helper()
	skipIfShort(s.t)
	program := needProgram(s.t, "chromium")
	b := &browser{testServer: s, mux: http.NewServeMux()}
	b.mux.HandleFunc("GET /watcher.js", serveText("text/javascript", watcher))
	b.mux.HandleFunc("GET /photos/{name}", servePortrait)
	site := httptest.NewServer(b.mux)
	s.t.Cleanup(site.Close)

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WSURLReadTimeout(patience))
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience) // a browser test has many steps
	s.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	s.t.Cleanup(cancel)
	b.tab, cancel = chromedp.NewContext(ctx)
	s.t.Cleanup(cancel)
	b.site = site.URL
	return b
}

func serveText(mediaType, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		_, _ = io.WriteString(w, text)
	}
}

func servePortrait(w http.ResponseWriter, r *http.Request) {
	n := crc32.ChecksumIEEE([]byte(r.PathValue("name")))
	serveText("image/svg+xml", fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="400" height="400" viewBox="0 0 100 100">
<path d="M0 0h100v100H0z" fill="hsl(%d 55%% 75%%)"/><ellipse cx="50" cy="100" rx="34" ry="32" fill="hsl(%d 45%% 45%%)"/>
<circle cx="50" cy="38" r="22" fill="hsl(25 40%% %d%%)"/><ellipse cx="50" cy="46" rx="17" ry="20" fill="hsl(25 55%% %d%%)"/></svg>`,
		n%360, n/7%360, 10+n%23, 40+n%41))(w, r)
}

// visit opens a page whose security policy allows no more than the widget's manual asks for.
func (b *browser) visit(htmlAttributes, body string) {
	b.t.Helper()
	b.made++
	path := fmt.Sprint("/page", b.made)
	b.mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(
			"default-src 'none'; script-src 'self' %s; connect-src %[1]s; img-src 'self'; require-trusted-types-for 'script'", b.url))
		serveText("text/html", `<!doctype html><html `+htmlAttributes+`><meta name="viewport" content="width=device-width"><script src="/watcher.js"></script>`+body)(w, r)
	})
	b.do(chromedp.Navigate(b.site + path))
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.tab, actions...))
}

func (b *browser) run(script string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](script, chromedp.EvalAwaitPromise))
}

func ask[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, expression)
	return value
}

func (b *browser) holds(condition string) {
	b.t.Helper()
	require.True(b.t, ask[bool](b, condition), condition)
}

func (b *browser) until(condition string) {
	b.t.Helper()
	b.eventually(func() bool { return ask[bool](b, condition) })
}

// shoot saves a screenshot for a person to look at, if MILLRACE_TEST_SHOTS names a folder.
func (b *browser) shoot(name string) {
	b.t.Helper()
	if folder := os.Getenv("MILLRACE_TEST_SHOTS"); folder != "" {
		b.until(`parts('item').every(e => e.dataset.photo !== 'loading') && !widget().shadowRoot.getAnimations().length`)
		image, err := chromedp.Run(b.tab, chromedp.CaptureScreenshot())
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600))
	}
}

func (s *testServer) bareToken(user string) string {
	return strings.TrimPrefix(s.token(user, `{"ttl_seconds":3600}`), "Bearer ")
}

func TestTheManualsTimelineScriptRunsInABrowser(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/tokens.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```js\n(.*?)```").FindSubmatch(manual)
	require.NotNil(t, example)

	b := start(t).browse()
	b.follows("ada", "bob")
	b.says("bob", "before", "")
	require.Equal(t, []string{"before"}, b.home("ada"))
	token := strings.TrimPrefix(b.token("ada", `{"scopes":["read","write"]}`), "Bearer ")
	b.visit("", "")
	b.run(fmt.Sprintf(`const api = %q, token = %q, shown = [], show = event => shown.push(event);
		(async () => { %s; window.first = page })()`, b.url+"/v1", token, example[1]))
	b.until(`window.first !== undefined`)
	require.Equal(t, []string{"before"}, ask[[]string](b, `first.items.map(item => item.post.id)`))
	b.says("bob", "after", "")
	b.until(`shown.some(event => event.post?.id === "after")`)
	require.Equal(t, []string{"ada", "bob"}, ask[[]string](b, `shown.flatMap(event => event.post?.author.id ?? [])`))
}
