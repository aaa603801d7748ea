package e2e_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"testing"

	devtools "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/examples/social"
)

// openExampleApp serves examples/social as it is built, and signs in to it as ada.
func (s *testServer) openExampleApp() operator {
	s.t.Helper()
	app := operator{s.browse()}
	files, err := fs.Sub(social.Files, "public")
	require.NoError(s.t, err)
	app.mux.Handle("GET /", http.FileServerFS(files))
	token := decode[struct{ Token string }](s.call("POST /v1/users/ada/tokens", `{"scopes":["read","write"]}`).is(201)).Token
	app.mux.HandleFunc("POST /token", serveText("application/json", fmt.Sprintf(`{"url":%q,"token":%q}`, s.url, token)))

	app.do(chromedp.EmulateViewport(1280, 900))
	_, err = chromedp.Call(app.tab, devtools.AddScriptToEvaluateOnNewDocument,
		devtools.AddScriptToEvaluateOnNewDocumentParams{Source: consoleWatcher + "window.confirm = () => true;"})
	require.NoError(s.t, err)
	app.do(chromedp.Navigate(app.site))
	app.sees("h1", "Eddy")
	app.inspect("example-sign-in")
	app.run(`setTimeout(() => control('form', 'Sign in').click())`)
	app.eventually(func() bool { // the page reloads, and a question that is asked meanwhile fails
		title, _ := chromedp.Run(app.tab, chromedp.Evaluate[string](`document.querySelector('h1').textContent`))
		return title == "Home"
	})
	return app
}

// pressIcon presses a control of the card that has a text.
func (o operator) pressIcon(text, label string) {
	o.t.Helper()
	o.await(`(e => e && (e.click(), true))(all('.card').find(e => e.textContent.includes(%q))?.querySelector('[aria-label=%q]'))`,
		text, label)
}

func TestTheExampleAppDoesEachPagesTask(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("POST /v1/spotlight/places", "name,country,lat,lon,population\nParis,FR,48.85,2.35,2000000").is(200)
	marked, err := json.Marshal(markup)
	require.NoError(t, err)
	s.call("PUT /v1/users/bob", fmt.Sprintf(`{"name":%s,"bio":%[1]s}`, marked)).is(200)
	s.call("PUT /v1/users/cy", `{"name":"Cy","private":true}`).is(200)
	require.Less(t, s.call("PUT /v1/spotlight/members/ada", `{"country":"FR","lat":48.85,"lon":2.35}`).status, 300)
	s.follows("ada", "bob")
	s.follows("bob", "dan")
	s.call("POST /v1/posts", fmt.Sprintf(`{"id":"otter","author":"bob","text":"An otter #river %s}`, marked[1:])).is(201)
	s.call("POST /v1/posts", `{"id":"rain","author":"bob","text":"Rain again"}`).is(201)
	s.call("POST /v1/posts", `{"id":"secret","author":"cy","text":"For my followers"}`).is(201)
	for i := range 8 {
		s.call(fmt.Sprintf("PUT /v1/posts/otter/reactions/like/fan%d?wait=true", i), "").is(204)
		s.call("POST /v1/posts", fmt.Sprintf(`{"author":"fan%d","text":"Off to the #weir"}`, i)).is(201)
	}
	app := s.openExampleApp()

	// Home: both orders, a like, a repost, a post by keyboard, and live changes.
	app.await(`texts('.card .text')[0]?.startsWith('An otter')`)
	app.sees(".card .text", markup)
	app.sees("aside", "#weir")
	app.sees("aside", "@dan")
	app.await(`document.querySelector('millrace-spotlight')?.getAttribute('state') === 'empty'`)
	app.inspect("example-home")
	app.press(".tabs", "Latest")
	app.await(`texts('.card .text')[0] === 'Rain again'`)
	app.pressIcon("An otter", "Likes: 8")
	app.await(`all('[aria-label="Likes: 9"][aria-pressed=true]').length`)
	app.pressIcon("An otter", "Reposts: 0")
	app.await(`all('[aria-label="Reposts: 1"][aria-pressed=true]').length`)
	app.fill("textarea", "Mine "+markup)
	app.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	app.await(`texts('.card .text')[0] === %q`, "Mine "+markup)
	s.call("POST /v1/posts", `{"id":"heron","author":"bob","text":"A heron"}`).is(201)
	app.press("main", "Show 1 new")
	app.sees(".card", "A heron")
	s.call("PUT /v1/posts/heron/reactions/like/dan", "").is(204)
	app.await(`all('[aria-label="Likes: 1"]').length`)
	s.call("PATCH /v1/posts/heron", `{"text":"An egret"}`).is(200)
	app.sees(".card", "An egret")
	s.call("DELETE /v1/posts/heron", "").is(204)
	app.await(`!texts('.card').join().includes('An egret')`)

	// A thread.
	s.call("POST /v1/posts", `{"id":"where","author":"dan","text":"Where was it?","reply_to":"otter"}`).is(201)
	s.call("POST /v1/posts", `{"author":"bob","text":"Below the mill","reply_to":"where"}`).is(201)
	app.pressIcon("An otter", "Replies: 1")
	app.sees(".nested", "Below the mill")
	app.fill("textarea", "Lucky you")
	app.press(".composer", "Reply")
	app.await(`all('.focused [aria-label="Replies: 2"]').length`)
	app.sees(".card", "Lucky you")
	app.inspect("example-thread")

	// Search, and another's profile, which is private.
	app.press("nav", "Explore")
	app.fill("input[name=q]", "otter -zoo")
	app.do(chromedp.KeyEvent(kb.Enter))
	app.await(`texts('.card .text').length === 1 && texts('.card .text')[0].startsWith('An otter')`)
	app.inspect("example-search")
	app.press(".card", markup)
	app.sees(".profile p", markup)
	app.inspect("example-profile")
	app.run(`location.hash = '#/users?id=cy'`)
	app.sees(".note", "Only approved followers")
	app.press(".profile", "Follow")
	app.sees(".profile", "Withdraw request")
	s.call("PUT /v1/users/cy/requests/ada", "").is(204)
	app.sees(".card", "For my followers")

	// Going private, and the notifications that follow.
	app.press("nav", "Profile")
	app.press(".profile", "Edit profile")
	app.fill("input[name=name]", "Ada")
	app.run(`document.querySelector('[name=private]').click()`)
	app.press(".profile", "Save")
	app.sees(".profile", "Private")
	s.call("PUT /v1/users/bob/following/users/ada", "").is(202)
	app.await(`texts('.badge')[0] === '2'`)
	app.press("nav", "Notifications")
	app.sees(".unread", markup+" asked to follow you")
	app.await(`!all('.badge').length`)
	app.inspect("example-notifications")
	app.press(".row", "Approve")
	app.await(`!control('.row', 'Approve')`)
	s.call("GET /v1/users/bob/following/users/ada", "").is(200)

	app.press("nav", "Profile")
	app.pressIcon("Mine", "Delete")
	app.await(`!texts('.card').join().includes('Mine')`)
	assert.NotContains(t, s.call("GET /v1/users/ada/posts?viewer=ada", "").is(200).body, "Mine")
}
