package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
)

var notificationAccess = map[string]string{
	"GET /v1/users/{user}/notifications":             "timelines user:own",
	"GET /v1/users/{user}/notifications/{id}/actors": "timelines user:own",
	"POST /v1/users/{user}/notifications/read":       "timelines user:write",
	"GET /v1/users/{user}/events":                    "timelines user:own",
}

type actor struct{ ID, Name string }

func actorIDs(actors []actor) (ids []string) {
	for _, a := range actors {
		ids = append(ids, a.ID)
	}
	return ids
}

type notification struct {
	ID, Cursor, Type, Kind string
	Post                   struct{ ID, Text string }
	Actors                 []actor
	ActorCount             int `json:"actor_count"`
	Read                   bool
}

// String gives, say, "reaction like p1 by cy bob ann of 5, read".
func (n notification) String() string {
	return describeGroup(strings.Join(strings.Fields(n.Type+" "+n.Kind+" "+n.Post.ID), " "), actorIDs(n.Actors), n.ActorCount, n.Read)
}

func describeGroup(subject string, actors []string, count int, read bool) string {
	line := subject + " by " + strings.Join(actors, " ")
	if count != len(actors) {
		line += fmt.Sprint(" of ", count)
	}
	if read {
		line += ", read"
	}
	return line
}

func describeNotifications(list []notification) (lines []string) {
	for _, n := range list {
		lines = append(lines, n.String())
	}
	return lines
}

type notificationPage struct {
	Items        []notification
	Unread       int
	Newest, Next string
}

func (s *testServer) notificationsOf(user string, query ...string) notificationPage {
	s.t.Helper()
	request := "GET /v1/users/" + user + "/notifications?" + strings.Join(append(query, "wait=true"), "&")
	return decode[notificationPage](s.call(request, "").is(200))
}

// notified checks a user's whole list, and that the badge counts its unread groups.
func (s *testServer) notified(user string, want ...string) notificationPage {
	s.t.Helper()
	got := s.notificationsOf(user, "limit=200")
	require.Equal(s.t, want, describeNotifications(got.Items), "the notifications of %s", user)
	require.Equal(s.t, len(want)-strings.Count(strings.Join(want, "\n"), ", read"), got.Unread, "the badge of %s", user)
	return got
}

// markRead returns the badge that the reply gives.
func (s *testServer) markRead(cursor string) int {
	const user = "ada"
	s.t.Helper()
	answer := s.call("POST /v1/users/"+user+"/notifications/read", fmt.Sprintf(`{"cursor":%q}`, cursor))
	return decode[struct{ Unread int }](answer.is(200)).Unread
}

// allOf pages through any list, whose path has a query already.
func allOf[T any](s *testServer, list string, limit int) (items []T) {
	s.t.Helper()
	for cursor := ""; ; {
		got := decode[struct {
			Items []T
			Next  string
		}](s.call(fmt.Sprint("GET ", list, "&limit=", limit, "&cursor=", cursor), "").is(200))
		items = append(items, got.Items...)
		cursor = got.Next
		if cursor == "" {
			return items
		}
	}
}

type screenEvent struct {
	Cursor, Type, ID, Read, Code string
	Item                         struct{ Post, Quoted struct{ ID, Text string } }
	Counts                       struct {
		Replies, Reposts int
		Reactions        map[string]int
	}
	Viewer        struct{ Reactions []string }
	Notification  notification
	Notifications []notification
	Unread        int
}

func (e screenEvent) String() string {
	switch e.Type {
	case "item":
		return "item " + e.Item.Post.ID
	case "edit":
		return strings.TrimSpace("edit " + e.ID + " " + e.Item.Post.Text + " " + e.Item.Quoted.Text)
	case "counts":
		return fmt.Sprint("counts ", e.ID, " ", e.Counts, " ", e.Viewer.Reactions)
	case "notification":
		return fmt.Sprint(e.Notification, "; ", e.Unread, " unread")
	case "ready", "read", "notification_removed":
		return fmt.Sprint(e.Type, "; ", e.Unread, " unread")
	}
	return strings.TrimSpace(e.Type + " " + e.ID + e.Code)
}

// liveScreen reads a user's events as JSON lines.
type liveScreen struct {
	s        *testServer
	response *http.Response
	lines    *bufio.Reader
	// cursor is that of the last event.
	cursor string
}

func (s *testServer) openScreen(query string, headers ...string) *liveScreen {
	const user = "ada"
	s.t.Helper()
	response := s.open("GET /v1/users/"+user+"/events?wait=true&"+query, nil, append(headers, "Accept", "application/x-ndjson")...)
	if response.StatusCode != http.StatusOK {
		s.replyTo(response).is(200)
	}
	return &liveScreen{s: s, response: response, lines: bufio.NewReader(response.Body)}
}

func (l *liveScreen) next() (e screenEvent) {
	l.s.t.Helper()
	line, err := l.lines.ReadBytes('\n')
	require.NoError(l.s.t, err)
	require.NoError(l.s.t, json.Unmarshal(line, &e))
	l.cursor = e.Cursor
	return e
}

// gets checks the next events but checkpoints, in any order, and returns the last.
func (l *liveScreen) gets(want ...string) (last screenEvent) {
	l.s.t.Helper()
	var got []string
	for len(got) < len(want) {
		if last = l.next(); last.Type != "checkpoint" {
			got = append(got, last.String())
			require.Contains(l.s.t, want, last.String())
		}
	}
	require.ElementsMatch(l.s.t, want, got)
	return last
}
