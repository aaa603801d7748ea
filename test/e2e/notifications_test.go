package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// atOne sets the clock to one o'clock tomorrow, in UTC, so that no day and no group of follows ends during a test.
func atOne(s *testServer) {
	s.skew.Store(int64(time.Until(time.Now().Truncate(day).Add(day + time.Hour))))
}

func (s *testServer) answers(author, id, parent, more string) {
	s.t.Helper()
	s.says(author, id, fmt.Sprintf(`,"reply_to":%q%s`, parent, more))
}

func TestEachActNotifiesOnce(t *testing.T) {
	t.Parallel()
	s := start(t, atOne)
	s.call("PUT /v1/users/ada", `{"handle":"lovelace"}`).is(200)
	s.call("PUT /v1/users/bob", `{"name":"Bob"}`).is(200)
	s.says("ada", "p", "")
	s.react("bob", "like", "p")
	s.react("cy", "wow", "p")
	s.reposts("bob", "r", "p")
	s.follows("bob", "ada")
	s.answers("bob", "reply", "p", `,"mentions":["ada","lovelace"],"quote_of":"p"`)
	s.says("cy", "quote", `,"quote_of":"p","mentions":["ada"]`)
	s.says("cy", "mention", `,"mentions":["Lovelace","ada"]`)
	s.setPrivate("ada", true)
	s.asksToFollow("cy", "ada")
	s.asksToFollow("dee", "ada")
	s.relate("PUT ada requests/dee", "")
	all := []string{
		"follow_request by cy", "mention mention by cy", "quote quote by cy", "reply reply by bob", "follow by bob",
		"repost p by bob", "reaction wow p by cy", "reaction like p by bob",
	}
	page := s.notified("ada", all...)
	assert.Equal(t, actor{"bob", "Bob"}, page.Items[3].Actors[0])
	s.notified("dee", "follow_accepted by ada")

	t.Log("nobody is told of their own acts, of a bookmark, of an import, or of a post that they may not see")
	s.setPrivate("ada", false)
	s.notified("cy", "follow_accepted by ada")
	s.call("PUT /v1/users/ada/identities/twitter/12", "").is(200)
	s.react("ada", "like", "p")
	s.react("twitter:12", "wow", "p")
	s.reposts("ada", "own repost", "p")
	s.answers("twitter:12", "own reply", "p", `,"mentions":["ada"]`)
	s.react("bob", "bookmark", "p")
	s.answers("eve", "secret", "p", `,"visibility":"followers"`)
	s.call("POST /v1/ingest?import=true", by("eve", "old", `,"reply_to":"p","mentions":["ada"],"created_at":"2020-01-01T00:00:00Z"`)).is(200)
	s.call("POST /v1/reactions?import=true", reactionLine("eve", "like", "p")).is(200)
	s.call("POST /v1/follows", "eve ada\n").is(200)
	s.notified("ada", all[1:]...)

	t.Log("an identity's notifications are its owner's")
	s.react("bob", "like", "own reply")
	s.notified("ada", append([]string{"reaction like own reply by bob"}, all[1:]...)...)

	some := s.notificationsOf("ada", "type=quote,follow")
	assert.Equal(t, []string{"quote quote by cy", "follow by bob"}, describeNotifications(some.Items))
	assert.Equal(t, 2, some.Unread)
	s.call("GET /v1/users/ada/notifications?type=like", "").refused(422, "invalid_request")
}

func TestTheBadgeCountsWhatTheListShows(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.says("ada", "p", "")
		acts := func(user string) {
			s.react(user, "like", "p")
			s.reposts(user, user+"-repost", "p")
			s.answers(user, user+"-reply", "p", "")
		}
		acts("bob")
		acts("cy")
		both := []string{"reply cy-reply by cy", "repost p by cy bob", "reaction like p by cy bob", "reply bob-reply by bob"}
		onlyBob := []string{"reply bob-reply by bob", "repost p by bob", "reaction like p by bob"}
		for _, undoable := range [][4]string{
			{"PUT /v1/users/ada/mutes/cy", "", "DELETE /v1/users/ada/mutes/cy", ""},
			{"PUT /v1/users/ada/blocks/cy", "", "DELETE /v1/users/ada/blocks/cy", ""},
			{"PUT /v1/users/cy/blocks/ada", "", "DELETE /v1/users/cy/blocks/ada", ""},
			{"PATCH /v1/users/cy", `{"hidden":true}`, "PATCH /v1/users/cy", `{"hidden":false}`},
		} {
			require.Less(t, s.call(undoable[0], undoable[1]).status, 300)
			s.notified("ada", onlyBob...)
			require.Less(t, s.call(undoable[2], undoable[3]).status, 300)
			s.notified("ada", both...)
		}
		s.call("DELETE /v1/users/cy", "").is(204)
		s.notified("ada", onlyBob...)
		s.call("DELETE /v1/posts/bob-repost", "").is(204)
		s.notified("ada", onlyBob[0], onlyBob[2])
		s.call("DELETE /v1/posts/p", "").is(204)
		s.notified("ada", onlyBob[0])
		s.call("PATCH /v1/posts/bob-reply", `{"hidden":true}`).is(200)
		s.notified("ada")
	})
}

func TestAGroupKeepsItsIDAndHasEachActorOnce(t *testing.T) {
	t.Parallel()
	s := start(t, atOne)
	s.says("ada", "p", "")
	s.react("bob", "like", "p")
	id := s.notified("ada", "reaction like p by bob").Items[0].ID
	s.react("cy", "like", "p")
	s.unreact("bob", "like", "p")
	assert.Equal(t, id, s.notified("ada", "reaction like p by cy").Items[0].ID, "its first act was undone")
	s.react("bob", "like", "p")
	s.react("bob", "like", "p")
	s.react("cy", "like", "p")
	s.follows("bob", "ada")
	s.skew.Add(int64(10 * time.Hour))
	s.follows("cy", "ada")
	s.relate("DELETE bob following/users/ada", "")
	s.follows("bob", "ada", "ada")
	s.react("dee", "like", "p")
	s.react("eve", "like", "p")
	s.restart()
	assert.Equal(t, id, s.notified("ada", "reaction like p by eve dee bob of 4", "follow by bob cy").Items[0].ID)

	t.Log("after 12 hours, another begins")
	s.skew.Add(int64(3 * time.Hour))
	s.follows("fay", "ada")
	s.react("fay", "like", "p")
	page := s.notified("ada", "reaction like p by fay", "follow by fay", "reaction like p by eve dee bob of 4", "follow by bob cy")
	assert.NotEqual(t, id, page.Items[0].ID)

	t.Log("all its actors can be listed, by its id alone and only for its user")
	actors := "/notifications/" + id + "/actors?wait=true"
	assert.Equal(t, []string{"eve", "dee", "bob", "cy"}, actorIDs(allOf[actor](s, "/v1/users/ada"+actors, 3)))
	s.call("GET /v1/users/bob"+actors, "").refused(404, "notification_not_found")
	for _, other := range []string{"p", page.Items[2].Cursor, "reaction.", "like." + strings.Split(id, ".")[1]} {
		s.call("GET /v1/users/ada/notifications/"+other+"/actors", "").refused(400, "invalid_notification")
	}
}

func TestMarkingAsReadLeavesWhatCameLater(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "p", "")
	s.react("bob", "like", "p")
	s.answers("bob", "first", "p", "")
	seen := s.notified("ada", "reply first by bob", "reaction like p by bob")
	s.answers("cy", "second", "p", "")
	assert.Equal(t, 2, s.markRead(seen.Items[1].Cursor), "the reply gives the new state")
	assert.Equal(t, 1, s.markRead(seen.Newest))
	assert.Equal(t, 1, s.markRead(seen.Items[1].Cursor), "the marker never moves back")
	s.notified("ada", "reply second by cy", "reply first by bob, read", "reaction like p by bob, read")

	t.Log("a new act makes its group unread, and polling finds it")
	s.react("cy", "like", "p")
	assert.Equal(t, []string{"reaction like p by cy bob", "reply second by cy"},
		describeNotifications(s.notificationsOf("ada", "after="+seen.Newest).Items))
	s.unreact("cy", "like", "p")

	t.Log("a cursor from the future marks only the past")
	assert.Zero(t, s.markRead("017effffffffffffff"))
	s.answers("cy", "third", "p", "")
	want := []string{"reply third by cy", "reply second by cy, read", "reply first by bob, read", "reaction like p by bob, read"}
	s.notified("ada", want...)
	exported := s.call("GET /v1/users/ada/export", "").is(200).body
	assert.Equal(t, len(want), strings.Count(exported, `{"type":"notification",`))
	assert.Contains(t, exported, `{"type":"notifications_read",`)
	restored(t, s.backup()).notified("ada", want...)

	s.call("POST /v1/users/ada/notifications/read", `{"cursor":"p"}`).refused(400, "invalid_cursor")
	s.call("POST /v1/users/ada/notifications/read", `{}`).is(422)
	s.call("DELETE /v1/users/ada", "").is(204)
	s.call("GET /v1/users/ada/notifications", "").refused(410, "user_erased")
	s.call("POST /v1/users/ada/notifications/read", fmt.Sprintf(`{"cursor":%q}`, seen.Newest)).refused(410, "user_erased")
}

// Large groups are counted from postings and skipped by the store, which small ones never are.
func TestLargeGroupsAreCountedAndPagedExactly(t *testing.T) {
	t.Parallel()
	s := start(t, atOne)
	s.says("ada", "p", "")
	s.says("ada", "q", "")
	crowd := func(prefix string, count int) {
		var reposts strings.Builder
		var likes []string
		for i := range count {
			user := fmt.Sprint(prefix, i)
			likes = append(likes, reactionLine(user, "like", "p"))
			reposts.WriteString(by(user, user+"-repost", `,"repost_of":"p"`))
			if i%4 == 0 {
				s.follows(user, "ada")
			}
		}
		s.reactInBulk(likes...)
		s.ingest(reposts.String())
	}
	s.react("bob", "like", "q")
	crowd("early", 300)
	s.skew.Add(int64(13 * time.Hour))
	s.react("bob", "wow", "p")
	crowd("late", 400)
	var spam strings.Builder
	for i := range 1100 {
		spam.WriteString(by("spammer", fmt.Sprint("spam", i), `,"reply_to":"p"`))
	}
	s.ingest(spam.String())
	assert.Equal(t, 1000, s.notificationsOf("ada").Unread)

	s.relate("PUT ada mutes/spammer", "")
	s.relate("PUT ada mutes/late0", "")
	s.relate("PUT late4 blocks/ada", "")
	s.call("PATCH /v1/users/late8", `{"hidden":true}`).is(200)
	s.call("PATCH /v1/posts/late9-repost", `{"hidden":true}`).is(200)
	s.setPrivate("late10", true)
	s.setPrivate("late11", true)
	s.asksToFollow("ada", "late11")
	s.relate("PUT late11 requests/ada", "")
	want := []string{
		"follow_accepted by late11",
		"repost p by late399 late398 late397 of 395", "reaction like p by late399 late398 late397 of 397",
		"follow by late396 late392 late388 of 97", "reaction wow p by bob",
		"repost p by early299 early298 early297 of 300", "reaction like p by early299 early298 early297 of 300",
		"follow by early296 early292 early288 of 75", "reaction like q by bob",
	}
	page := s.notified("ada", want...)
	assert.Equal(t, want, describeNotifications(allOf[notification](s, "/v1/users/ada/notifications?wait=true", 1)))
	for _, n := range page.Items {
		assert.Len(t, allOf[actor](s, "/v1/users/ada/notifications/"+n.ID+"/actors?wait=true", 200), n.ActorCount, n)
	}
	var polled []notification
	for next := (notificationPage{Newest: page.Items[8].Cursor, Next: "first"}); next.Next != ""; {
		next = s.notificationsOf("ada", "limit=2", "after="+next.Newest)
		polled = append(next.Items, polled...)
	}
	assert.Equal(t, want[:8], describeNotifications(polled))
}

type push struct {
	Cursor, Type, ID, User, Kind string
	Actor                        actor
	Post                         struct{ ID string }
}

// pushes takes the next request, and describes its events.
func (r *receiver) pushes() (call *hookCall, events []push, lines []string) {
	r.t.Helper()
	select {
	case call = <-r.calls:
	case <-time.After(patience):
		r.t.Fatal("no request came")
	}
	var body struct{ Events []push }
	require.NoError(r.t, json.Unmarshal(call.body, &body))
	for _, e := range body.Events {
		lines = append(lines, strings.Join(strings.Fields(e.User+": "+e.Type+" "+e.Kind+" "+e.Post.ID+" by "+e.Actor.ID), " "))
	}
	return call, body.Events, lines
}

func TestAWebhookHearsOfEachNotification(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	r := newReceiver(t)
	put := func(settings string) reply {
		return s.call("PUT /v1/webhooks/w", fmt.Sprintf(`{"url":%q,%s}`, r.url, settings))
	}
	put(`"events":["notification.like"]`).refused(422, "invalid_webhook")
	put(`"events":["notification.*","spotlight.*"]`).refused(422, "invalid_webhook")
	put(`"events":["notification.*"],"format":"slack"`).refused(422, "invalid_webhook")
	put(`"events":["notification.*"],"cursor":"ev0000000000000000"`).refused(400, "invalid_cursor")
	s.call("PUT /v1/users/Cy", `{"handle":"cyril"}`).is(200)
	s.says("ada", "p", "")
	put(`"events":["spotlight.*"]`).is(201)
	put(`"events":["notification.*"],"batch_size":2`).is(200)

	s.react("bob", "like", "p")
	held, events, lines := r.pushes()
	require.Equal(t, []string{"ada: notification.reaction like p by bob"}, lines)
	assert.Equal(t, s.notificationsOf("ada").Items[0].ID, events[0].ID)

	t.Log("while the receiver is busy, repeats and what is undone or muted drop out")
	s.react("bob", "like", "p")
	s.react("ada", "like", "p")
	s.react("dee", "like", "p")
	s.unreact("dee", "like", "p")
	s.relate("PUT ada mutes/eve", "")
	s.answers("eve", "muted", "p", "")
	s.answers("bob", "reply", "p", `,"mentions":["ada","cyril","dee","eve"]`)
	s.reposts("bob", "r", "p")
	s.says("bob", "quote", `,"quote_of":"p"`)
	s.follows("bob", "ada")
	s.setPrivate("dee", true)
	s.asksToFollow("ada", "dee")
	s.asksToFollow("bob", "dee")
	s.relate("PUT dee requests/bob", "")
	held.answer(204)

	t.Log("a batch may end among one post's notifications, and keeps them and its id across a restart")
	failed, _, first := r.pushes()
	failed.answer(http.StatusTooManyRequests) // with so long a pause that only the next server tries again
	s.hookIn("retrying")
	s.skew.Add(int64(time.Hour))
	s.restart()
	again, _, all := r.pushes()
	require.Equal(t, first, all)
	require.Equal(t, failed.id(), again.answer(204).id())
	want := []string{
		"ada: notification.reply reply by bob", "Cy: notification.mention reply by bob",
		"dee: notification.mention reply by bob", "eve: notification.mention reply by bob",
		"ada: notification.repost p by bob", "ada: notification.quote quote by bob", "ada: notification.follow by bob",
		"dee: notification.follow_request by ada", "bob: notification.follow_accepted by dee",
	}
	for len(all) < len(want) {
		call, _, lines := r.pushes()
		call.answer(204)
		all = append(all, lines...)
	}
	assert.ElementsMatch(t, want, all)

	s.hookWhen(func(h hookState) bool { return h.Delivered == 1+len(want) })
	put(`"events":["notification.quote"],"cursor":"start"`).is(200)
	call, _, lines := r.pushes()
	call.answer(204)
	assert.Equal(t, want[5:6], lines)
}
