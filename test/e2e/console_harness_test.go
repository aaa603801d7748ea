package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/input"
	devtools "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// markup makes an element called x-ploit, and a script error, wherever it is taken for more than text.
const markup = `"'></textarea><x-ploit><img src=x onerror=ploit()>&amp;<script>ploit()</script>`

// consoleWatcher runs before the console does. It shortens the pauses between polls, and keeps faults across reloads.
const consoleWatcher = `
const fault = text => sessionStorage.faults = (sessionStorage.faults ?? '') + text + '\n';
addEventListener('securitypolicyviolation', e => fault(e.violatedDirective));
addEventListener('error', e => fault(e.message));
addEventListener('unhandledrejection', e => fault(e.reason?.stack ?? e.reason));
const wait = setTimeout;
window.setTimeout = (run, delay) => wait(run, delay / 5);
const all = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
const texts = selector => all(selector).map(e => e.textContent);
const control = (within, label) => all(within + ' :is(button, a, summary, label):not(:disabled)').find(e => e.textContent.startsWith(label));
`

// operator is a browser at the console.
type operator struct{ *browser }

func (s *testServer) openConsole() operator {
	s.t.Helper()
	o := operator{s.browse()}
	o.prefer("prefers-reduced-motion", "reduce")
	o.do(chromedp.EmulateViewport(1280, 900))
	_, err := chromedp.Call(o.tab, devtools.AddScriptToEvaluateOnNewDocument,
		devtools.AddScriptToEvaluateOnNewDocumentParams{Source: consoleWatcher})
	require.NoError(s.t, err)
	o.do(chromedp.Navigate(s.url + "/console/"))
	return o
}

// await fails at the first script error, and otherwise says what the page showed instead.
func (o operator) await(condition string, values ...any) {
	o.t.Helper()
	condition = fmt.Sprintf(condition, values...)
	began := time.Now()
	o.eventually(func() bool {
		require.Empty(o.t, ask[string](o.browser, `sessionStorage.faults ?? ''`))
		if time.Since(began) > patience/2 {
			o.t.Fatalf("never true: %s\n%s", condition, ask[string](o.browser, `document.body.innerText`))
		}
		return ask[bool](o.browser, "Boolean("+condition+")")
	})
}

func (o operator) sees(selector, text string) {
	o.t.Helper()
	o.await(`texts(%q).some(text => text.includes(%q))`, selector, text)
}

func (o operator) press(within, label string) {
	o.t.Helper()
	o.await(`(e => e && !e.ariaBusy && (e.focus(), e.click(), true))(control(%q, %q))`, within, label)
}

func (o operator) fill(selector, text string) {
	o.t.Helper()
	o.await(`(e => e && (e.focus(), e.select(), true))(all(%q)[0])`, selector)
	_, err := chromedp.Call(o.tab, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(o.t, err)
}

func (o operator) choose(selector, value string) {
	o.t.Helper()
	o.await(`(e => e && (e.value = %q, ['input', 'change'].map(name => e.dispatchEvent(new Event(name, {bubbles: true})))))(all(%q)[0])`,
		value, selector)
}

// confirm presses a dialog's button, and waits for the dialog to close.
func (o operator) confirm(label string) {
	o.t.Helper()
	o.press("dialog", label)
	o.await(`!document.querySelector('dialog')`)
}

func (o operator) turnTo(title string) {
	o.t.Helper()
	o.press("#menu", title)
	o.await(`texts('h1')[0] === %q && document.activeElement.matches('h1') && !all('.loading').length`, title)
}

func (s *testServer) openConsoleSignedIn() operator {
	s.t.Helper()
	o := s.openConsole()
	o.run(fmt.Sprintf(`location.hash = 'key=%s'`, adminKey))
	o.sees("h1", "Overview")
	return o
}

// inspect checks what must hold of any page, at the width of a desktop and of a phone.
func (o operator) inspect(name string) {
	o.t.Helper()
	for _, width := range []int64{360, 1280} {
		o.do(chromedp.EmulateViewport(width, 900))
		o.await(`!all('.loading').length && document.documentElement.scrollWidth <= %d`, width)
		if folder := os.Getenv("MILLRACE_TEST_SHOTS"); folder != "" {
			image, err := chromedp.Run(o.tab, chromedp.FullScreenshot(100))
			require.NoError(o.t, err)
			require.NoError(o.t, os.WriteFile(filepath.Join(folder, fmt.Sprint("console-", name, "-", width, ".png")), image, 0o600))
		}
	}
	o.holds(`!document.querySelector('x-ploit')`)
	require.Empty(o.t, ask[[]string](o.browser, `all('input, select, textarea, button, a')
		.filter(e => !(e.ariaLabel || e.labels?.length || e.textContent.trim())).map(e => e.outerHTML)`), "each control has a name")
}
