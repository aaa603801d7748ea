package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

func TestTheConsoleActsOnceAndOnWhatItShowed(t *testing.T) {
	t.Parallel()
	o := start(t, allowLoopback).openConsoleSignedIn()
	// Toasts, which go after 4 or 10 seconds, stay until the next, however slow the machine is.
	o.run(`(quick => window.setTimeout = (run, delay) => [4000, 10000].includes(delay) || quick(run, delay))(setTimeout), 0`)
	o.savesWhatTheBoxesShow()
	o.judgesOnePhoto()
	o.judgesOneComment()
	o.losesNoRule()
	o.sparesANamesake()
}

// hover puts the mouse on a control, and returns where that is.
func (o operator) hover(within, label string) (x, y float64) {
	o.t.Helper()
	o.await(`control(%q, %q)`, within, label)
	at := ask[[2]float64](o.browser, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: 'center'});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(control(%q, %q))`, within, label))
	o.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
	return at[0], at[1]
}

// doubleClick lets the page be repainted between the two clicks, as a quick server does.
func (o operator) doubleClick(within, label, repainted string) {
	o.t.Helper()
	x, y := o.hover(within, label)
	o.do(chromedp.MouseClickXY(x, y))
	o.await("%s", repainted)
	o.holds(fmt.Sprintf(`!!document.elementFromPoint(%g, %g).closest('button')`, x, y))
	o.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)), chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 0, 0))
	o.await(`!all('[aria-busy]').length`)
}

// staleClick presses a control as it was painted before meanwhile changed what it stands for.
func (o operator) staleClick(within, label string, meanwhile func()) {
	o.t.Helper()
	o.await(`control(%q, %q)`, within, label)
	o.run(fmt.Sprintf(`window.pressLater = control(%q, %q).onclick`, within, label))
	meanwhile()
	o.run(`pressLater({currentTarget: document.createElement('button')})`)
}

func (o operator) savesWhatTheBoxesShow() {
	const country = " /v1/spotlight/countries/FR"
	o.call("POST /v1/spotlight/places", "name,country,lat,lon,population\nParis,FR,48.85,2.35,2000000\nLyon,FR,45.75,4.85,500000").is(200)
	o.turnTo("Spotlight")
	o.fill("[name=extra_km]", "40")
	o.fill("[name=min_population]", "1500.5")
	o.press("#districts", "Save")
	o.holds(`!all('dialog').length && document.activeElement.name === 'min_population'`)

	// Save is pressed before the map can have followed the box.
	o.run(`(box => { box.value = 600000; box.oninput(); control('#districts', 'Save').click(); })(all('[name=min_population]')[0])`)
	o.sees("dialog", "into 1 district?That is with a threshold of 600,000 and 40 km")
	o.call("PUT"+country, `{"extra_km":75}`).is(200)
	o.press("dialog", "Save")
	o.sees("dialog [role=alert]", "Someone has saved a threshold of 150,000 and 75 km")
	o.inspect("districts-conflict")
	assert.Contains(o.t, o.call("GET"+country, "").body, `"extra_km":75`)
	o.press("dialog", "Save")
	o.await(`!all('dialog').length && texts('#districts header p')[0] === '1 district'`)
	assert.Contains(o.t, o.call("GET"+country, "").body, `"min_population":600000,"extra_km":40`)
}

func (o operator) judgesOnePhoto() {
	const member = " /v1/spotlight/members/ada"
	statuses := func() (all string) {
		for _, p := range decode[wire.Member](o.call("GET"+member, "")).Photos {
			all += string(p.Status[0])
		}
		return all
	}
	o.call("PUT"+member, fmt.Sprintf(`{"country":"FR","lat":48,"lon":2,"photos":[
		{"id":"1","url":"%s/photos/1"},{"id":"2","url":"%[1]s/photos/2"},{"id":"3","url":"%[1]s/photos/3"}]}`, o.site)).is(200)
	o.doubleClick("#moderation", "Approve", `all('#moderation li').length === 2`)
	assert.Equal(o.t, "app", statuses())

	o.staleClick("#moderation", "Approve", func() { o.call("PATCH"+member+"/photos/2", `{"status":"rejected"}`).is(200) })
	o.sees(".toast", "That photo is rejected by now")
	assert.Equal(o.t, "arp", statuses())

	o.press("#moderation", "Reject")
	o.sees("#verdicts li", "RejectedPhoto 3 of ada")
	o.inspect("photo-verdicts")
	o.press(".toast", "Undo")
	o.await(`all('#moderation li').length === 1 && all('#verdicts li').length === 1`)
	o.press("#verdicts", "Undo")
	o.await(`all('#moderation li').length === 2 && !all('#verdicts').length`)
	assert.Equal(o.t, "prp", statuses())
}

func (o operator) judgesOneComment() {
	blog := newMentioned(o.t)
	key := o.commenter("bob")
	var ids []string
	for i := range 3 {
		o.skew.Add(1e6) // the list is in order of the millisecond
		ids = slices.Insert(ids, 0, o.comment(key, blog.url, withLinks(3, i)).ID)
	}
	states := func() (all []string) {
		for _, id := range ids {
			all = append(all, o.storedComment(id).State)
		}
		return all
	}
	o.turnTo("Comments")
	o.doubleClick("#comments", "Not spam", `all('#comments .post').length === 2`)
	assert.Equal(o.t, []string{"queued", "held", "held"}, states())
	o.press("#verdicts", "Undo")
	o.sees(".toast", "Undone. The comment is held: it has 3 links.")
	o.await(`all('#comments .post').length === 3`)

	o.doubleClick("#comments", "Spam", `all('#comments .post').length === 2`)
	assert.Equal(o.t, []string{"spam", "held", "held"}, states())
	assert.NotContains(o.t, o.call("GET /v1/relay/accounts", "").body, "bob")
	o.inspect("comment-verdicts")

	o.staleClick("#comments", "Spam", func() { o.call("PATCH /v1/comments/"+ids[1], `{"spam":false,"delay_seconds":600}`).is(200) })
	o.sees(".toast", "has had another verdict since")
	assert.Equal(o.t, []string{"spam", "queued", "held"}, states())
}

func (o operator) losesNoRule() {
	const path = " /v1/streams/wild/rules"
	save := func(value string) {
		o.fill("textarea", value)
		o.press("#editor", "Save rule")
	}
	o.stream("wild")
	o.run(`location.hash = '#/streams/wild'`)
	save("otter")
	o.await(`texts('#rules code').join() === 'otter' && !all('textarea')[0].value`)
	o.press("#rules", "Edit")
	save("heron")
	o.await(`texts('#rules code').join() === 'heron' && !all('textarea')[0].value`)
	heron := decode[struct{ Rules []rulefile.Rule }](o.call("GET"+path, "")).Rules[0]
	save("otter")
	o.await(`texts('#rules code').sort().join() === 'heron,otter' && !all('textarea')[0].value`)

	o.call("POST"+path, fmt.Sprintf(`{"add":[{"id":%q,"value":"egret"}]}`, heron.ID)).is(200)
	o.press(fmt.Sprintf(`#rules [data-key="%s"]`, heron.ID), "Edit")
	save("grey heron")
	o.sees("#editor [role=alert]", "egret")
	o.await(`texts('#rules code').sort().join() === 'egret,otter' && all('textarea')[0].value === 'grey heron'`)
	o.inspect("rule-conflict")
}

// sparesANamesake deletes a stream from a page that showed an earlier one of that name.
func (o operator) sparesANamesake() {
	o.call("DELETE /v1/streams/wild", "").is(204)
	o.skew.Add(1e9)
	o.stream("wild")
	o.press("main", "Delete stream")
	o.press("dialog", "Delete stream")
	o.sees("dialog [role=alert]", "made it anew")
	o.call("GET /v1/streams/wild", "").is(200)
}
