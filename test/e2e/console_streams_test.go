package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheConsoleLeadsFromAFirstPostToManyRules(t *testing.T) {
	t.Parallel()
	needProgram(t, "curl")
	o := start(t).openConsoleSignedIn()
	o.followsTheGuide()
	o.turnsASearchIntoARule()
	o.findsARule()
	o.keepsThePlaceAndTheDraft()
}

func TestTheConsoleEditsAStreamAndShowsOnlyWhatIsTrue(t *testing.T) {
	t.Parallel()
	s, short := startWithShortener(t, patience, atOne)
	s.stream("wildlife", "otter")
	s.call("POST /v1/posts", `{"author":"bob","text":"an otter"}`).is(201)
	o := s.openConsoleSignedIn()
	o.losesADeletedPostFromTheTail()
	o.editsAStream()
	o.keepsAList()
	o.triesARuleOnExpandedLinks(short)
	o.seesThatTheServerHangs()
}

func (o operator) followsTheGuide() {
	o.press("#guide", "Make a key")
	o.await(`all('#guide .command').length === 4`)
	o.inspect("guide")
	var printed []byte
	for _, line := range ask[[]string](o.browser, `texts('#guide .command')`) {
		shell := exec.CommandContext(o.t.Context(), "sh", "-c", line)
		shell.Env = append(shell.Environ(), "no_proxy=*")
		var err error
		printed, err = shell.Output()
		require.NoError(o.t, err, line)
	}
	assert.Contains(o.t, string(printed), "An otter in the millrace")
	o.await(`all('#guide .done').length === 5`)
	o.press("#guide", "Close")
	o.await(`!all('#guide').length`)
}

func (o operator) turnsASearchIntoARule() {
	o.call("POST /v1/posts", fmt.Sprintf(`{"id":"marked","author":{"id":"bob","name":%q},"text":%q}`, markup, "🦦 A HERON "+markup)).is(201)
	o.turnTo("Search")
	o.fill("[name=q]", "heron AND egret")
	o.do(chromedp.KeyEvent(kb.Enter))
	o.sees("[role=alert]", "(character 7)")
	o.fill("[name=q]", "heron")
	o.do(chromedp.KeyEvent(kb.Enter))
	o.sees("#results .text", markup)
	o.holds(`texts('#results mark').join() === 'HERON' && texts('#volume h2')[0] === '1 post'`)
	o.holds(`all('.bars span').length >= 24 && all('.bars i').length === 1`)
	o.inspect("search")

	o.press("#volume", "Make it a rule")
	o.choose("dialog [name=stream]", "")
	o.fill("dialog [name=name]", "birds")
	o.fill("dialog [name=tag]", markup)
	o.inspect("search-rule")
	o.confirm("Add the rule")
	o.sees("#rules li", "heron"+markup)
	o.eventually(func() bool { return len(o.all("birds")) == 1 })
}

func (o operator) findsARule() {
	var rules []string
	for i := range 39 {
		rules = append(rules, fmt.Sprint("finch", i))
	}
	o.addRules("birds", append(rules, "wagtail")...)
	o.press("#rules", "Show all rules")
	o.await(`all('#rules li').length === 20`)
	o.fill("#rules [name=text]", "WAG")
	o.await(`texts('#rules code').join() === 'wagtail'`)
	o.fill("#rules [name=text]", "dodo")
	o.sees("#rules", "No rule fits")
	o.fill("#rules [name=text]", " ")
	o.fill("#rules [name=with_tag]", markup)
	o.await(`texts('#rules code').join() === 'heron'`)

	o.post("wagging", "a wagtail")
	o.press("#tail", "wagtail")
	o.await(`texts('#rules code').join() === 'wagtail' && location.hash.includes('?rule=')`)
	o.press("#ranking", "heron")
	o.await(`texts('#rules code').join() === 'heron'`)
	o.inspect("linked-rule")
}

func (o operator) keepsThePlaceAndTheDraft() {
	o.press("#rules", "Show all rules")
	o.fill("textarea", "half a ru")
	o.press("#rules", "Next")
	o.await(`control('#rules', 'Previous')`)
	o.press("#rules", "Next")
	o.await(`all('#rules li').length === 1`)
	o.press("#rules", "Previous")
	o.await(`all('#rules li').length === 20`)
	secondPage := ask[string](o.browser, `texts('#rules code').join()`)
	o.run(`control('#rules', 'Edit').focus(), scrollTo(0, 300)`)
	o.turnTo("Keys")
	o.run(`history.back()`)
	o.await(`texts('#rules code').join() === %q && scrollY === 300`, secondPage)
	o.holds(`all('textarea')[0].value === 'half a ru' && document.activeElement === control('#rules', 'Edit')`)

	// The only rule of the last page goes.
	o.press("#rules", "Next")
	o.await(`all('#rules li').length === 1`)
	o.press("#rules", "Delete")
	o.confirm("Delete")
	o.await(`texts('#rules code').join() === %q && document.activeElement === control('#rules', 'Delete')`, secondPage)
}

func (o operator) losesADeletedPostFromTheTail() {
	o.run(`location.hash = '#/streams/wildlife'`)
	o.post("regretted", "an otter, regretted")
	o.post("kept", "an otter, kept")
	o.sees("#tail", "kept")
	o.sees("#tail", "regretted")
	o.press("#tail", "Pause")
	o.call("DELETE /v1/posts/regretted", "").is(204)
	o.await(`!texts('#tail')[0].includes('regretted') && texts('#tail')[0].includes('kept')`)
}

func (o operator) editsAStream() {
	o.press("#settings", "Edit settings")
	o.fill("dialog [name=dedupe]", "soon")
	o.choose("dialog [name=deletes]", "matched")
	o.press("dialog", "Save")
	o.sees("dialog [role=alert]", "“Dedupe” must be a time")
	o.inspect("stream-settings")
	o.do(chromedp.KeyEvent(kb.Escape))
	o.await(`!document.querySelector('dialog')`)

	o.press("#settings", "Edit settings")
	o.await(`all('dialog [name=deletes]')[0]?.value === 'matched'`)
	o.call("PUT /v1/streams/wildlife", `{"format":"as2"}`).is(200) // someone else's change
	o.fill("dialog [name=dedupe]", "1h")
	o.fill("dialog [name=feed]", markup)
	o.fill("dialog [name=matches_per_day]", "500")
	o.confirm("Save")
	for _, fact := range []string{"Activity Streams 2", "Of the posts that it delivered", "within 1h", markup, "3 of 500"} {
		o.sees("#settings .facts", fact)
	}
	o.post("one", "the same otter")
	o.post("copy", "the same otter")
	o.sees("#settings tr", "Duplicates left out11")
}

func (o operator) keepsAList() {
	o.press("#settings", "Its own lists")
	o.press("main", "New list")
	o.fill("dialog [name=name]", "rangers")
	o.fill("dialog [name=items]", "\ufeffbob\r\n\r\n cy \n")
	o.confirm("Make the list")
	o.await(`texts('#items li bdi').join() === 'bob,cy'`)
	o.fill("#adding textarea", markup)
	o.press("#adding", "Add")
	o.sees("#items li", markup)
	o.inspect("list")
	o.press("#items [data-key=cy]", "Remove")
	o.sees("#items header", "2 items")
	assert.Contains(o.t, o.call("GET /v1/streams/wildlife/lists/rangers", "").body, `,"bob"]`)
	o.press("h1", "Lists")
	o.sees("#lists td", "list:rangers")
	o.inspect("lists")

	o.run(`location.hash = '#/streams/wildlife'`)
	o.fill("textarea", "list:nobody")
	o.sees("#verdict", "Make it first, on the Lists page")
	o.fill("textarea", "list:rangers")
	o.press("#editor", "Try it")
	o.sees("#trial", "It matches 1 of the last")
}

func (o operator) triesARuleOnExpandedLinks(short *shortener) {
	o.enriched("rich", "", "look")
	o.post("linked", "look "+short.URL+"/a")
	o.all("rich")
	o.run(`location.hash = '#/streams/rich'`)
	o.sees(".heading", "links expanded")
	o.fill("textarea", "url:page")
	o.press("#editor", "Try it")
	o.sees("#trial", "It matches 1 of the last")
	o.sees("#trial", "with their links expanded")
}

func (o operator) seesThatTheServerHangs() {
	target, err := url.Parse(o.url)
	require.NoError(o.t, err)
	var hang sync.RWMutex
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	o.mux.HandleFunc("/console/", func(w http.ResponseWriter, r *http.Request) {
		hang.RLock()
		defer hang.RUnlock()
		proxy.ServeHTTP(w, r)
	})
	o.do(chromedp.Navigate(o.site + "/console/#key=" + adminKey))
	o.sees(".tile", "posts stored")
	hang.Lock()
	release := sync.OnceFunc(hang.Unlock)
	defer release()
	o.sees("main > .status", "What is shown is from")
	o.await(`getComputedStyle(all('.tiles')[0]).opacity < 1`)
	release()
	o.await(`getComputedStyle(all('.tiles')[0]).opacity === '1'`)
}
