package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browseSpotlight starts a spotlight in Paris, where "viewer" is a member.
func browseSpotlight(t *testing.T) *browser {
	b := start(t).browse()
	b.call("POST /v1/spotlight/places", "name,country,lat,lon,population\nParis,FR,48.85,2.35,2000000").is(200)
	b.call("PUT /v1/spotlight/settings", `{"min_interval_seconds":1,"idle_seconds":86400}`).is(200)
	b.enrol("viewer", "", "/photos/viewer")
	return b
}

func (b *browser) enrol(user, name, photo string) {
	b.t.Helper()
	r := b.call("PUT /v1/spotlight/members/"+url.PathEscape(user), fmt.Sprintf(
		`{"country":"FR","lat":48.85,"lon":2.35,"shown_to":["a"],"sees":["a"],"name":%q,"photos":[{"id":"1","url":%q,"status":"approved"}]}`, name, b.site+photo))
	require.Less(b.t, r.status, 300, r.body)
}

// buy returns once a member has the first place.
func (b *browser) buy(user, name, photo string) (entry string) {
	b.t.Helper()
	b.enrol(user, name, photo)
	b.skew.Add(int64(2 * time.Second))
	entry = decode[struct{ ID string }](b.call("POST /v1/spotlight/entries",
		fmt.Sprintf(`{"user":%q,"payment":"%d"}`, user, b.skew.Load())).is(201)).ID
	b.eventually(func() bool {
		// Nothing came after this, so the read counts as no view.
		view := decode[struct{ Entries []struct{ User string } }](b.call("GET /v1/spotlight/views/viewer?since=9000000000000000000", "").is(200))
		return len(view.Entries) > 0 && view.Entries[0].User == user
	})
	return entry
}

func (b *browser) buyAll(names ...string) {
	b.t.Helper()
	for _, name := range names {
		b.buy(strings.ToLower(name), name, "/photos/"+name)
	}
}

func (b *browser) tag(attributes string) string {
	return fmt.Sprintf(`<body><script src="%s/v1/spotlight/widget.js" data-user="viewer" data-token="%s" %s async></script>`, b.url, b.bareToken("viewer"), attributes)
}

func (b *browser) prefer(feature, value string) {
	b.t.Helper()
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: feature, Value: value}}})
	require.NoError(b.t, err)
}

func TestTheWidgetIsServedWithoutAKeyAndCached(t *testing.T) {
	t.Parallel()
	s := start(t)
	got := s.call("GET /v1/spotlight/widget.js", "", "Authorization", "").is(200)
	assert.Equal(t, "text/javascript; charset=utf-8", got.header.Get("Content-Type"))
	assert.Empty(t, s.call("GET /v1/spotlight/widget.js", "", "If-None-Match", got.header.Get("ETag")).is(304).body)
}

func TestTheWidgetFitsThePage(t *testing.T) {
	t.Parallel()
	b := browseSpotlight(t)
	const links = `data-link="/members/{user}" data-join="/buy"`
	b.do(chromedp.EmulateViewport(760, 420))
	b.visit(`lang="en"`, b.tag(links))
	b.until(`state() === 'empty'`)
	b.holds(`part('message').checkVisibility() && part('join').pathname === '/buy'`)
	b.shoot("empty")
	height := ask[int](b, `widget().offsetHeight`)

	b.buy("nameless", "", "/missing")
	b.buy("gone", "Margot", "/missing")
	b.buyAll("Marie-Charlotte-Éléonore", "Inès", "Kofi", "ليلى", "Hugo", "Mei", "Noé", "Chloé", "Bob", "Ada")
	b.run(`tick()`)
	b.until(`parts('item').length === 12 && parts('item').every(e => e.dataset.photo !== 'loading') && !widget().shadowRoot.getAnimations().length`)
	assert.Equal(t, height, ask[int](b, `widget().offsetHeight`), "the page does not jump")
	assert.Equal(t, []string{"Photo of Margot", "Photo of a member"},
		ask[[]string](b, `parts('initial').filter(e => e.checkVisibility()).map(e => e.ariaLabel)`))
	b.holds(`parts('photo').filter(e => e.checkVisibility() && e.naturalWidth > 0).length === 10 && part('photo').alt === 'Photo of Ada'`)
	b.holds(`part('frame').ariaLabelledByElements[0].textContent === 'In the spotlight' && part('list').ariaLabel !== ''`)
	b.holds(`parts('item')[0].offsetLeft < parts('item')[1].offsetLeft && part('title').offsetLeft < part('pause').offsetLeft`)
	assert.Empty(t, ask[[]string](b, `violations`))
	b.shoot("left-to-right")

	const fits = `widget().getBoundingClientRect().left >= 0 && widget().getBoundingClientRect().right <= innerWidth &&
		document.documentElement.scrollWidth <= innerWidth && part('frame').scrollWidth <= part('frame').clientWidth`
	for name, size := range map[string][2]int64{"phone": {375, 420}, "narrow": {220, 460}, "wide": {1280, 240}} {
		b.do(chromedp.EmulateViewport(size[0], size[1], chromedp.EmulateScale(2)))
		b.holds(fits)
		b.shoot(name)
	}

	b.do(chromedp.EmulateViewport(760, 420))
	b.visit(`lang="ar" dir="rtl"`, b.tag(links+` data-text-title="تحت الأضواء" data-text-district="بالقرب من {district}" data-text-join="ضعني هنا" data-text-photo="صورة {name}" data-text-pause="إيقاف"`))
	b.until(`state() === 'ready'`)
	b.holds(`parts('item')[0].offsetLeft > parts('item')[1].offsetLeft && part('title').offsetLeft > part('pause').offsetLeft && ` + fits)
	assert.Equal(t, []string{"تحت الأضواء", "بالقرب من \u2068Paris\u2069", "صورة Ada", "إيقاف"},
		ask[[]string](b, `[part('title').textContent, part('district').textContent, part('photo').alt, part('pause').ariaLabel]`))
	b.shoot("right-to-left")

	const background = `getComputedStyle(part('frame')).backgroundColor`
	b.prefer("prefers-color-scheme", "dark")
	assert.Equal(t, "rgb(255, 255, 255)", ask[string](b, background), "the page has no dark theme")
	b.visit("", `<meta name="color-scheme" content="light dark">`+b.tag(links))
	b.until(`state() === 'ready'`)
	assert.Equal(t, "rgb(29, 28, 34)", ask[string](b, background))
	b.shoot("dark")
	b.run(`document.body.style.setProperty('--millrace-background', 'rgb(1, 2, 3)')`)
	assert.Equal(t, "rgb(1, 2, 3)", ask[string](b, background))
}

func TestTheWidgetShiftsWithoutDisturbingItsReader(t *testing.T) {
	t.Parallel()
	b := browseSpotlight(t)
	ada := b.buy("ada", "Ada", "/photos/Ada")
	b.buyAll("Bob")
	b.visit("", b.tag(`data-link="/members/{user}"`))
	b.until(`names() === 'Bob,Ada' && parts('item').every(e => e.dataset.photo === 'loaded')`)

	b.run(`window.changes = 0; new MutationObserver(list => changes += list.length).observe(widget().shadowRoot,
		{subtree: true, childList: true, attributes: true, characterData: true}); tick()`)
	b.holds(`changes === 0 && reads.length === 2 && !reads[0].includes('since') && reads[1].includes('?since=')`)
	assert.Equal(t, 1, decode[struct{ Views int }](b.call("GET /v1/spotlight/entries/"+ada, "").is(200)).Views)

	const focus = `widget().shadowRoot.activeElement.pathname`
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab))
	require.Equal(t, "/members/ada", ask[string](b, focus))
	b.run(`window.blurs = 0; widget().shadowRoot.addEventListener('focusout', () => blurs++); window.moves = 0;
		const animate = Element.prototype.animate; Element.prototype.animate = function (...a) { moves++; return animate.apply(this, a) }`)
	b.buyAll("Cy")
	b.holds(`tick().then(() => names() === 'Cy,Bob,Ada' && moves === 3)`)
	b.prefer("prefers-reduced-motion", "reduce")
	b.buyAll("Ada")
	b.holds(`tick().then(() => names() === 'Ada,Cy,Bob' && moves === 3 && blurs === 0)`)
	b.call("PATCH /v1/spotlight/members/ada", `{"banned":true}`).is(200)
	b.holds(`tick().then(() => names() === 'Cy,Bob')`)
	assert.Equal(t, "/members/cy", ask[string](b, focus))

	const setHidden = `Object.defineProperty(document, 'hidden', {value: %v, configurable: true}); document.dispatchEvent(new Event('visibilitychange'))`
	b.run(fmt.Sprintf(setHidden, true))
	b.holds(`timers.size === 0`)
	b.run(fmt.Sprintf(setHidden, false))
	b.until(`timers.size === 1`)

	b.run(`part('pause').focus()`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.holds(`timers.size === 0 && part('pause').ariaLabel === 'Resume updates'`)
	b.run(`window.realTime = true; events.length = 0`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.until(`events.length > 0`)
	b.buyAll("Di")
	b.until(`names() === 'Di,Cy,Bob'`)
	assert.Empty(t, ask[[]string](b, `violations`))
}

func TestTheWidgetRecoversAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	b := browseSpotlight(t)
	const name = `<b>$& {name}</b>`
	b.buy("a/b?c", name, "/photos/a")
	b.do(chromedp.EmulateViewport(760, 420))
	b.visit("", b.tag(`data-link="/members/{user}" data-join="javascript:void 0"`))
	b.until(`state() === 'ready'`)
	assert.Equal(t, []string{name, "Photo of " + name, b.site + "/members/a%2Fb%3Fc", ""},
		ask[[]string](b, `[names(), part('photo').alt, part('tile').href, part('join').href]`))
	b.holds(`widget().dataset.link = 'javascript:{user}', !part('tile').href && !part('join').checkVisibility()`)

	b.run(`window.offline = true`)
	var states []string
	var delays []float64
	for range 8 {
		states = append(states, ask[string](b, `tick().then(state)`))
		delays = append(delays, ask[float64](b, `[...timers.values()][0].delay`))
	}
	assert.Equal(t, []string{"ready", "ready", "error"}, states[:3])
	assert.Greater(t, delays[2], delays[0])
	assert.InDelta(t, 45_000, delays[7], 15_000)
	b.shoot("error")
	b.holds(`window.offline = false, tick().then(() => state() === 'ready')`)

	b.skew.Add(int64(2 * time.Hour))
	b.holds(`tick().then(() => events.at(-1) === 'token-needed')`)
	b.run(fmt.Sprintf(`widget().token = %q`, b.bareToken("viewer")))
	b.until(`events.at(-1) === 'update'`)
	b.holds(`widget().remove(), timers.size === 0`)

	// A page can also make the element itself; this viewer is not a member.
	b.visit("", fmt.Sprintf(`<script src="%s/v1/spotlight/widget.js"></script><millrace-spotlight data-user="stranger" data-token="%s"></millrace-spotlight>`, b.url, b.bareToken("stranger")))
	b.until(`state() === 'empty'`)
	assert.Empty(t, ask[[]string](b, `violations`))
}

func TestTheWidgetTakesWhatWasSetBeforeItsScriptLoaded(t *testing.T) {
	t.Parallel()
	b := browseSpotlight(t)
	b.buyAll("Ada")
	b.mux.HandleFunc("GET /early.js", serveText("text/javascript",
		fmt.Sprintf(`Object.assign(widget(), {token: %q, paused: true})`, b.bareToken("viewer"))))
	b.visit("", fmt.Sprintf(`<millrace-spotlight data-user="viewer" data-token="replaced"></millrace-spotlight>
		<script src="/early.js"></script><script src="%s/v1/spotlight/widget.js"></script>`, b.url))
	b.holds(`part('pause').ariaLabel === 'Resume updates' && reads.length === 0`)
	b.run(`widget().paused = false`)
	b.until(`names() === 'Ada'`)
	b.holds(`!events.includes('token-needed')`)

	b.run(`widget().token = 'expired'`)
	b.until(`events.includes('token-needed')`)
}
