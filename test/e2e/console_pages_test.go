package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

// Pages share a browser, as starting one takes longer than any page's task.
func TestTheConsoleFollowsPostsFromSourceToHome(t *testing.T) {
	t.Parallel()
	o := start(t, allowLoopback).openConsole()
	o.signsIn()
	o.findsHelpOnEmptyPages()
	o.writesARuleAndWatchesItsMatches()
	o.watchesThePipeline()
	o.connectsASourceAndAWebhook()
	o.readsAHome()
	o.worksBehindAProxyWithAPrefix()
	o.outlastsTheServer()
}

func TestTheConsoleModeratesAndManagesKeys(t *testing.T) {
	t.Parallel()
	o := start(t, allowLoopback).openConsoleSignedIn()
	o.dividesACountry()
	o.moderatesPhotos()
	o.moderatesComments()
	o.looksUpARoute()
	o.makesAndRevokesAKey()
}

func (o operator) signsIn() {
	o.fill("[name=key]", "wrong")
	o.do(chromedp.KeyEvent(kb.Enter))
	o.sees("[role=alert]", "That key is unknown")
	o.inspect("sign-in")
	o.fill("[name=key]", adminKey)
	o.do(chromedp.KeyEvent(kb.Enter))
	o.press(".themes", "dark")
	o.do(chromedp.Reload())
	o.sees("h1", "Overview")
	o.holds(`getComputedStyle(document.body).colorScheme === 'dark'`)
	o.holds(fmt.Sprintf(`document.cookie === '' && !JSON.stringify(localStorage).includes(%q)`, adminKey))
	o.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	o.holds(`document.activeElement.matches('h1')`)
	o.press(".themes", "auto")

	o.do(chromedp.EmulateViewport(360, 740))
	o.holds(`!control('#menu', 'Keys')`)
	o.press(".side", "Menu")
	o.turnTo("Keys")
	o.holds(`!control('#menu', 'Keys')`)
	o.do(chromedp.EmulateViewport(1280, 900))
}

func (o operator) findsHelpOnEmptyPages() {
	for _, page := range [][2]string{
		{"Overview", "First steps"}, {"Search", "What are you looking for?"}, {"Streams", "No streams yet"},
		{"Lists", "No lists yet"}, {"Sources and webhooks", "No webhooks yet"}, {"Feeds", "No feed has"}, {"Sites", "No sites yet"},
		{"Timelines", "No one has posted lately"}, {"Spotlight", "millrace import places"},
		{"Comments", "Nothing to review"}, {"Keys", "No keys but the admin key"}} {
		o.turnTo(page[0])
		o.sees("main", page[1])
		o.inspect("empty-" + page[0])
	}
	o.run(`location.hash = '#/streams/gone%E0%A4'`)
	o.await(`all('[role=alert]').length === 1`)
}

func (o operator) writesARuleAndWatchesItsMatches() {
	o.post("early", "An Otter came before the rule "+markup)
	o.post("zoo", "An otter at the zoo")
	o.turnTo("Streams")
	o.press("main", "New stream")
	o.fill("dialog [name=name]", "wild")
	o.press("dialog", "Make the stream")
	o.sees("#tail", "Waiting for a match")

	o.fill("textarea", "🦦 otter AND heron")
	o.sees("#verdict", "(character 9)")
	o.holds(`texts('.editor mark').join() === 'AND' && all('textarea')[0].ariaInvalid === 'true'`)
	o.inspect("rule-error")
	o.fill("textarea", "(otter OR heron) -zoo")
	o.await(`texts('.reading .or .term').join() === 'otter,heron' && texts('.reading .not .term').join() === 'zoo'`)
	o.do(chromedp.KeyEvent(kb.Enter))
	o.sees("#trial", "It matches 1 stored post of the last 7 days")
	o.sees("#trial .post", markup)
	o.holds(`texts('#trial mark').join() === 'Otter'`)
	o.inspect("rule-trial")
	rules := func() []rulefile.Rule {
		return decode[struct{ Rules []rulefile.Rule }](o.call("GET /v1/streams/wild/rules", "").is(200)).Rules
	}
	require.Empty(o.t, rules(), "a trial saves nothing")

	o.fill("[name=tag]", markup)
	o.press("#editor", "Save rule")
	o.sees("#rules li", markup)
	o.call("POST /v1/posts", fmt.Sprintf(`{"id":"marked","author":{"id":%q,"name":%[1]q,"handle":%[1]q},"title":%[1]q,"text":%q}`, markup, "A HERON! "+markup)).is(201)
	for _, part := range []string{"header a", ".handle", ".title", ".text", ".chip"} {
		o.sees("#tail "+part, markup)
	}
	o.holds(`texts('#tail mark').join() === 'HERON'`)
	o.press("#ranking", "Measure again")
	o.sees("#ranking li", "(otter OR heron) -zoo67%")
	o.inspect("stream")

	o.press("#rules", "Edit")
	o.fill("textarea", "heron")
	o.press("#editor", "Save rule")
	o.await(`texts('#rules code').join() === 'heron'`)
	assert.Equal(o.t, markup, rules()[0].Tag)

	o.turnTo("Streams")
	o.sees("#ranking li", "wild")
	o.inspect("streams")
	o.press("main", "New stream")
	o.fill("dialog [name=name]", "wild")
	o.press("dialog", "Make the stream")
	o.sees("dialog [role=alert]", "That name is taken")
	o.do(chromedp.KeyEvent(kb.Escape))
	o.await(`!all('dialog').length`)
}

func (o operator) watchesThePipeline() {
	o.turnTo("Overview")
	o.sees(".tile", "3 posts stored")
	o.sees(".tile.feature", "1 rule × ")
	o.await(`texts('.tile')[2].includes(' ms') && all('.plot .line[d^=M]').length >= 6`)
	o.sees("[data-key=Matcher]", "lag ")
	o.sees(".node", "16 of 16 shards")
	o.inspect("overview")
}

func (o operator) connectsASourceAndAWebhook() {
	broken := newUpstream(o.t, answers(500, markup))
	o.turnTo("Sources and webhooks")
	o.press("#sources", "New source")
	o.fill("dialog [name=name]", "news")
	o.fill("dialog [name=url]", broken.URL+"/feed.xml")
	o.press("dialog", "Connect")
	o.sees("#sources .badge", "Retrying")
	o.sees("#sources .error", "500")

	o.press("#webhooks", "New webhook")
	o.fill("dialog [name=name]", "alerts")
	o.fill("dialog [name=url]", broken.URL+"/hook")
	o.fill("dialog [name=stream]", "tame")
	o.press("dialog", "Make the webhook")
	o.await(`texts('dialog [role=alert]').join() === 'There is no stream "tame".'`)
	o.fill("dialog [name=stream]", "wild")
	o.press("dialog", "Make the webhook")
	o.await(`all('[name=secret]')[0]?.value.startsWith('whsec_')`)
	o.press("dialog", "Done")
	o.post("hooked", "another heron")
	o.sees("#webhooks .error", "500")
	o.inspect("sources")

	o.press("#sources", "Pause")
	o.sees("#sources .badge", "Paused")
	o.press("#webhooks", "Delete")
	o.press("dialog", "Delete")
	o.sees("#webhooks", "No webhooks yet")

	file := filepath.Join(o.t.TempDir(), "feeds.opml")
	require.NoError(o.t, os.WriteFile(file,
		fmt.Appendf(nil, "\ufeff<opml><body>\r\n<outline text='Weir' xmlUrl='%s/weir'/></body></opml>", broken.URL), 0o600))
	o.press("#sources", "Import OPML")
	o.do(chromedp.SetUploadFiles("dialog input", []string{file}))
	o.press("dialog", "Import")
	o.sees("#sources", "Weir")
}

func (o operator) readsAHome() {
	o.follows("bob", "ada", url.PathEscape(markup))
	o.call("PUT /v1/users/bob", fmt.Sprintf(`{"name":"Bob","bio":%q}`, markup)).is(200)
	o.turnTo("Timelines")
	o.sees(".people", markup)
	o.fill("[name=user]", "bob")
	o.do(chromedp.KeyEvent(kb.Enter))
	o.sees("#tier", "Served by the store")
	o.sees("#timeline .text", "A HERON! "+markup)
	o.sees(".profile + p", markup)
	o.press("#timeline", "Read again")
	o.sees("#tier", "Served by the queue")
	o.inspect("timelines")
	o.press("#timeline", markup)
	o.await(`all('#timeline .post').length === 1 && all('[name=user]')[0].value === %q`, markup)
}

func (o operator) dividesACountry() {
	o.call("POST /v1/spotlight/places", `name,country,lat,lon,population
Paris,FR,48.85,2.35,2000000
Lyon,FR,45.75,4.85,500000
<x-ploit>,FR,48.39,-4.49,140000`).is(200)
	o.call("PUT /v1/spotlight/settings", `{"min_interval_seconds":1,"idle_seconds":86400}`).is(200)
	o.enrol("viewer", "", "/photos/viewer")
	o.turnTo("Spotlight")
	o.await(`all('.cells path').length === 2`)
	o.buy("ada", markup, "/photos/ada")
	o.sees("#blocks li", markup)

	o.run(`all('[type=range]')[0].focus()`)
	o.do(chromedp.KeyEvent(kb.ArrowLeft))
	o.sees("#districts header", "3 districts Not saved")
	o.sees(".labels", "<x-ploit>")
	extent := ask[string](o.browser, `all('.extents path')[0].getAttribute('d')`)
	o.fill("[name=extra_km]", "90")
	o.await(`all('.extents path')[0].getAttribute('d') !== %q`, extent)
	o.inspect("spotlight")
	assert.Contains(o.t, o.call("GET /v1/spotlight/countries/FR", "").body, `"min_population":150000,"extra_km":30`)
	o.press("#districts", "Save")
	o.press("dialog", "Save")
	o.await(`texts('#districts header p')[0] === '3 districts'`)
	assert.Contains(o.t, o.call("GET /v1/spotlight/countries/FR", "").body, `"min_population":125000,"extra_km":90`)

	o.run(`all('.cells path')[1].dispatchEvent(new Event('click'))`)
	o.sees("#blocks", "No one is in the spotlight here")
	o.run(`all('#blocks select')[0].focus()`)
	o.do(chromedp.KeyEvent(kb.ArrowUp))
	o.sees("#blocks h3", "Paris")
}

func (o operator) moderatesPhotos() {
	member := "/v1/spotlight/members/" + url.PathEscape(markup)
	o.call("PUT "+member, fmt.Sprintf(`{"country":"FR","lat":48,"lon":2,"photos":[{"id":"a/1","url":"%s/photos/1"},{"id":"b","url":"%[1]s/photos/2"}]}`, o.site)).is(200)
	o.sees("#moderation li", markup)
	o.run(`all('#moderation')[0].scrollIntoView()`)
	o.await(`all('#moderation img').filter(e => e.naturalWidth).length === 2`)
	o.inspect("moderation")
	o.run(`all('#moderation .enlarge')[0].click()`)
	o.sees("dialog h2", markup)
	o.sees("dialog .facts", "France")
	o.await(`all('.member > .photo img')[0]?.width > 400 && all('.others li').length === 1`)
	o.inspect("member")
	o.press("dialog", "Approve")
	o.await(`all('#moderation li').length === 1`)
	o.press("#moderation", "Reject")
	o.sees("#moderation", "No photos to review")
	assert.Regexp(o.t, `"a/1".*"approved".*"b".*"rejected"`, o.call("GET "+member, "").body)
}

func (o operator) moderatesComments() {
	blog := newMentioned(o.t)
	key := o.commenter(markup)
	held := o.comment(key, blog.url, markup+withLinks(3, 0))
	o.turnTo("Comments")
	o.sees("#comments .excerpt", markup)
	o.sees("#comments header", markup)
	o.sees("#comments .badge", "Held")
	o.press("#comments", "Disable account")
	o.sees("#accounts li", markup)
	o.inspect("comments")
	o.relay(key, "sendcomment.json", "url", blog.url, "comment", "Hello").is(403)
	o.turnTo("Keys")
	o.sees("td .badge", "Disabled")
	o.press("main", "Enable")
	o.await(`!all('td .badge').length`)
	o.press("main", "Revoke")
	o.press("dialog", "Revoke")
	o.sees("main", "No keys but the admin key")

	o.turnTo("Comments")
	o.press("#comments", "Not spam")
	o.sees("#comments", "Nothing to review")
	o.skew.Add(int64(10 * time.Second))
	assert.Equal(o.t, blog.url, blog.next(o.t).target)
	o.arrives(held.ID)
	o.await(`texts('.tabs b').join('') !== '000000' && texts('.tabs b').slice(0, 3).join('') === '000'`)
	o.run(`all('.tabs a').find(e => e.lastChild.textContent === '1').click()`)
	o.press("#comments", "Spam")
	o.sees(".tabs", "Spam1")
	assert.Equal(o.t, "spam", o.storedComment(held.ID).State)
}

func (o operator) looksUpARoute() {
	o.turnTo("API reference")
	o.run(`for (const route of all('.route > details')) route.open = true`)
	o.await(`all('.route').length > 80 && all('.route .command').length === all('.route').length`)
	o.fill("[name=filter]", "POST explain")
	o.await(`all('.route').length === 1`)
	o.sees(".route .members", "valuestring, required")
	o.press(".route .members", "clause")
	o.sees(".members .members", "kind")
	o.inspect("reference")
}

func (o operator) makesAndRevokesAKey() {
	o.turnTo("Keys")
	o.press("main", "New key")
	o.fill("dialog [name=name]", markup)
	o.press("dialog", "Make the key")
	o.sees("dialog [role=alert]", "Choose at least one scope")
	o.press("dialog", "admin")
	o.inspect("new-key")
	o.press("dialog", "Make the key")
	o.await(`all('[name=secret]').length`)
	secret := ask[string](o.browser, `all('[name=secret]')[0].value`)
	o.press("dialog", "Done")
	o.press(".who", "Sign out")
	o.sees("h1", "Sign in")

	o.run(fmt.Sprintf(`location.hash = 'key=%s'`, secret))
	o.sees(".who", markup)
	o.holds(`location.hash === '#/overview'`)
	o.turnTo("Keys")
	o.sees("td", markup)
	o.inspect("keys")
	o.press("main", "Revoke")
	o.press("dialog", "Revoke")
	o.sees("[role=alert]", "The session has ended")
	o.call("GET /v1/stats", "", "Authorization", "Bearer "+secret).refused(401, "key_invalid")
}

func (o operator) worksBehindAProxyWithAPrefix() {
	target, err := url.Parse(o.url)
	require.NoError(o.t, err)
	o.mux.Handle("/feeds/", http.StripPrefix("/feeds", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}))
	o.do(chromedp.Navigate(o.site + "/feeds/console#key=" + adminKey))
	o.turnTo("Streams")
	o.press("main", "wild")
	o.sees(".command", o.site+"/feeds/v1/streams/wild/events")
	o.press("main", "Delete stream")
	o.press("dialog", "Delete stream")
	o.sees("main", "No streams yet")
}

func (o operator) outlastsTheServer() {
	o.do(chromedp.Navigate(o.url + "/console/#key=" + adminKey))
	o.sees(".tile", "posts stored")
	o.stop()
	o.sees("[role=alert]", "The server does not answer")
	o.sees("[role=alert]", "What is shown is from")
	o.sees(".tile", "posts stored")
	o.inspect("unreachable")
}
