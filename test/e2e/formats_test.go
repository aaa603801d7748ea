package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/native"
)

// rawReplay returns a stream's lines after a cursor, without the last checkpoint.
func (s *testServer) rawReplay(stream, cursor string) []string {
	s.t.Helper()
	all := strings.Split(s.call("GET /v1/streams/"+stream+"/events?follow=false&cursor="+cursor, "").is(200).body, "\r\n")
	require.Contains(s.t, all[len(all)-2], `"type":"checkpoint"`)
	return all[:len(all)-2]
}

func cursorOf(t *testing.T, line string) string {
	t.Helper()
	cursor, _, err := native.EventHead([]byte(line))
	require.NoError(t, err)
	return cursor
}

func TestEachFormatGoesOverEachTransportAndResumes(t *testing.T) {
	t.Parallel()
	s := start(t)
	marks := map[string][3]string{
		"native":   {`"post":{"id":"p1"`, `"type":"edit"`, `"type":"delete","id":"p0"}`},
		"original": {`]},"ID": "p1",  "author":"ada", "text":"an otter", "cursor":5}`, `"rebuilt":true`, `"type":"delete","id":"p0"}`},
		"as1":      {`"matching_rules":[{"tag":null,"id_str":"otter"}]}}`, `"verb":"update"`, `"verb":"delete"`},
		"as2":      {`"type":"Create"`, `"type":"Update"`, `"type":"Tombstone"`},
	}
	for name := range marks {
		assert.Contains(t, s.call("PUT /v1/streams/"+name, `{"deletes":"all","format":"`+name+`"}`).is(201).body, `"format":"`+name+`"`)
		s.addRules(name, "otter")
	}
	s.call("PUT /v1/streams/bad", `{"format":"xml"}`).is(422)
	s.call("POST /v1/posts", "{\r\n\"ID\": \"p1\",\n  \"author\":\"ada\", \"text\":\"an otter\", \"cursor\":5}\n").is(201)
	s.call("PATCH /v1/posts/p1", `{"lang":"en"}`).is(200)
	s.call("DELETE /v1/posts/p0", "").is(204)

	for name, want := range marks {
		events := s.rawReplay(name, "start")
		require.Len(t, events, 3, name)
		for i, event := range events {
			assert.True(t, json.Valid([]byte(event)), event)
			assert.Contains(t, event, want[i])
			assert.Equal(t, events[i+1:], s.rawReplay(name, cursorOf(t, event)))
		}
		assert.Contains(t, events[1], "an otter", "an edit is the whole post, not the patch")

		path := "/v1/streams/" + name + "/events?follow=false&cursor=start"
		sse := s.call("GET "+path, "", "Accept", "text/event-stream").is(200).body
		conn, _, err := websocket.Dial(t.Context(), s.url+path,
			&websocket.DialOptions{HTTPHeader: map[string][]string{"Authorization": {"Bearer " + adminKey}}})
		require.NoError(t, err)
		for _, event := range events {
			assert.Contains(t, sse, "id: "+cursorOf(t, event)+"\ndata: "+event+"\n\n")
			_, message, err := conn.Read(t.Context())
			require.NoError(t, err)
			assert.Equal(t, event, string(message))
		}
		_ = conn.CloseNow()

		for _, raw := range []bool{false, true} {
			var deleted []string
			for event, err := range (client.Client{URL: s.url, Key: adminKey}).Events(t.Context(), name,
				client.ReadOptions{Cursor: "start", NoFollow: true, Raw: raw}) {
				require.NoError(t, err)
				if event.Type == "delete" {
					deleted = append(deleted, event.Cursor)
				}
			}
			assert.Equal(t, []string{cursorOf(t, events[2])}, deleted)
		}
	}
}

func TestNoFormatServesACarriedPostThatIsGone(t *testing.T) {
	t.Parallel()
	s := start(t)
	formats := []string{"native", "original", "as1", "as2"}
	for _, name := range formats {
		s.call("PUT /v1/streams/"+name, `{"kind":"firehose","format":"`+name+`"}`).is(201)
	}
	quote := func(id, inner string) {
		s.call("POST /v1/posts", `{"id":"`+id+`","author":"ada","text":"look","quote_of":{"id":"`+id+
			`-inner","text":"secret-`+id+`",`+inner+`}}`).is(201)
	}
	served := func(id string, want bool) {
		t.Helper()
		for _, name := range formats {
			all := strings.Join(s.rawReplay(name, "start"), "\n")
			assert.Contains(t, all, `"id":"`+id+`"`)
			assert.Equal(t, want, strings.Contains(all, "secret-"+id), "%s in %s", id, name)
		}
	}

	quote("later", `"author":"eve"`)
	served("later", true)
	s.call("DELETE /v1/posts/later-inner", "").is(204)
	served("later", false)

	s.call("DELETE /v1/posts/before-inner", "").is(204)
	quote("before", `"author":"eve"`)
	served("before", false)

	quote("private", `"author":"eve","visibility":"followers"`)
	served("private", false)

	s.post("hidden-inner", "its own text")
	quote("hidden", `"author":"ada"`)
	s.call("PATCH /v1/posts/hidden-inner", `{"hidden":true}`).is(200)
	served("hidden", false)
	s.call("PATCH /v1/posts/hidden-inner", `{"hidden":false}`).is(200)
	served("hidden", true)

	// Other networks copy a reposted text into the repost's own.
	retweet := `{"id":"copy","author":"ada","text":"RT @eve: #secret-copy","repost_of":{"id":"copy-inner","author":"eve","text":"#secret-copy"}}`
	s.ingest(retweet)
	served("copy", true)
	s.call("DELETE /v1/posts/copy-inner", "").is(204)
	served("copy", false)
	assert.NotContains(t, s.call("GET /v1/posts/copy", "").body, "secret")
	assert.Equal(t, 1, s.ingest(retweet).Repeats)

	quote("user", `"author":{"id":"mallory"}`)
	s.call("PUT /v1/users/mallory", `{"hidden":true}`)
	served("user", false)
	s.call("PUT /v1/users/mallory", `{"hidden":false}`)
	served("user", true)
	s.call("DELETE /v1/users/mallory", "")
	served("user", false)
	quote("erased", `"author":"mallory"`)
	served("erased", false)
}
