package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAScreenHearsOfEachChange(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.follows("ada", "bob")
		s.says("bob", "old", "")
		s.says("cy", "opened", "")
		s.says("cy", "unseen", "")
		live := s.openScreen("post=opened", "Authorization", s.token("ada", `{"scopes":["read"]}`))
		live.gets("ready; 0 unread")

		s.says("cy", "elsewhere", "")
		s.says("bob", "new", `,"quote_of":"unseen"`)
		live.gets("item new")
		s.react("cy", "like", "elsewhere")
		s.react("cy", "bookmark", "old")
		s.react("cy", "like", "old")
		live.gets("counts old {0 0 map[like:1]} []")
		s.react("ada", "bookmark", "opened")
		live.gets("counts opened {0 0 map[]} [bookmark]")
		s.call("PATCH /v1/posts/old", `{"text":"Better."}`).is(200)
		live.gets("edit old Better.")
		s.call("DELETE /v1/posts/unseen", "").is(204)
		live.gets("edit new Text of new.")
		s.call("PATCH /v1/posts/new", `{"hidden":true}`).is(200)
		live.gets("delete new")
		s.setPrivate("cy", true)
		live.gets("delete opened")

		t.Log("notifications have the ids that the list gives, and marking is heard")
		s.says("ada", "own", "")
		live.gets("item own")
		s.follows("dee", "ada")
		heard := live.gets("follow by dee; 1 unread").Notification
		listed := s.notificationsOf("ada")
		assert.Equal(t, listed.Items[0], heard)
		s.answers("dee", "reply", "own", "")
		live.gets("counts own {1 0 map[]} []", "reply reply by dee; 2 unread")
		s.markRead(listed.Newest)
		assert.Equal(t, listed.Newest, live.gets("read; 1 unread").Read)
		s.relate("DELETE dee following/users/ada", "")
		assert.Equal(t, heard.ID, live.gets("notification_removed; 1 unread").ID)
		s.call("DELETE /v1/posts/reply", "").is(204)
		live.gets("counts own {0 0 map[]} []", "notification_removed; 0 unread")
		s.react("eve", "like", "own")
		live.gets("counts own {0 0 map[like:1]} []", "reaction like own by eve; 1 unread")

		s.relate("PUT bob blocks/ada", "")
		live.gets("delete old")
		s.says("bob", "blocked", `,"mentions":["ada"]`)
		s.says("ada", "last", "")
		live.gets("item last")
	})
}

func TestAScreenResumesFromItsCursor(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("ada", "bob")
	for _, id := range []string{"same", "edited", "liked", "deleted", "hidden"} {
		s.says("bob", id, "")
	}
	s.says("ada", "own", "")
	for _, id := range []string{"reposted", "undone", "opened", "not for her"} {
		s.says("cy", id, "")
	}
	s.reposts("bob", "r1", "reposted")
	s.reposts("bob", "r2", "undone")
	s.react("cy", "wow", "own")
	cursor := s.page(homeOf("ada")).Newest

	s.says("bob", "new", "")
	s.call("PATCH /v1/posts/edited", `{"text":"Better."}`).is(200)
	s.react("cy", "like", "liked")
	s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
	for _, id := range []string{"deleted", "reposted", "r2", "opened", "not%20for%20her"} {
		s.call("DELETE /v1/posts/"+id, "").is(204)
	}
	s.says("cy", "mention", `,"mentions":["ada"]`)
	s.restart()
	live := s.openScreen("post=opened&cursor=" + cursor)
	assert.Equal(t, []string{"mention mention by cy", "reaction wow own by cy"},
		describeNotifications(live.gets("ready; 2 unread").Notifications))
	live.gets("mention mention by cy; 2 unread", "item new", "edit edited Better.", "counts liked {0 0 map[like:1]} []",
		"delete deleted", "delete hidden", "delete reposted", "delete undone", "delete opened")

	t.Log("nothing comes twice, however many items were missed")
	missed := s.saysMany("bob", "p", 120)
	again := s.openScreen("", "Last-Event-ID", live.cursor)
	again.gets("ready; 2 unread")
	for _, id := range reversed(missed) {
		again.gets("item " + id)
	}

	t.Log("where the log cannot say what has left the screen, it is reset")
	s.relate("PUT ada mutes/bob", "")
	s.says("ada", "skipped", "")
	reset := s.openScreen("cursor=" + again.cursor)
	reset.gets("ready; 2 unread", "reset")
	s.says("ada", "after", "")
	reset.gets("item after")
	s.call("DELETE /v1/users/ada", "").is(204)
	for e := reset.next(); e.Type != "error"; e = reset.next() {
		require.NotEqual(t, "item", e.Type)
	}
}

func TestAScreenHasThreeTransports(t *testing.T) {
	t.Parallel()
	s := start(t)
	token := strings.TrimPrefix(s.token("ada", `{"scopes":["read"]}`), "Bearer ")
	path := "/v1/users/ada/events?token=" + token

	response := s.open("GET /v1/users/ada/events", nil)
	assert.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	var sent string
	for lines := bufio.NewScanner(response.Body); !strings.Contains(sent, "data: ") && lines.Scan(); {
		sent += lines.Text() + "\n"
	}
	assert.Regexp(t, `id: \w+\ndata: \{"cursor":"\w+","type":"ready"`, sent)

	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://app.example"}}}
	socket, _, err := websocket.Dial(t.Context(), s.url+path, options)
	require.NoError(t, err)
	defer func() { _ = socket.CloseNow() }()
	receive := func() (e screenEvent) {
		for e.Type == "" || e.Type == "checkpoint" {
			_, message, err := socket.Read(t.Context())
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(message, &e))
		}
		return e
	}
	assert.Equal(t, "ready", receive().Type)
	s.says("ada", "p", "")
	assert.Equal(t, "item p", receive().String())

	s.call("GET /v1/users/ada/events?cursor=p", "").refused(400, "invalid_cursor")
	var many strings.Builder
	for i := range 201 {
		fmt.Fprint(&many, "&post=p", i)
	}
	s.call("GET /v1/users/ada/events?"+many.String()[1:], "").refused(422, "invalid_request")
}
