package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoStreamLearnsTheIDOfAFollowersOnlyPost(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		formats := []string{"native", "original", "as1", "as2"}
		var live []reader
		for _, format := range formats {
			s.call("PUT /v1/streams/"+format, `{"deletes":"all","format":"`+format+`"}`).is(201)
			live = append(live, s.follow(format, ""))
		}
		hook := newReceiver(t)
		s.call("PUT /v1/webhooks/w", `{"stream":"native","url":"`+hook.url+`"}`).is(201)
		for _, id := range []string{"secret-deleted", "secret-hidden", "secret-erased"} {
			s.call("POST /v1/posts", `{"id":"`+id+`","author":"bea","text":"x","visibility":"followers"}`).is(201)
		}
		s.call("GET /v1/posts/secret-erased", "").is(200) // waits until they are stored
		s.call("DELETE /v1/posts/secret-deleted", "").is(204)
		s.call("PATCH /v1/posts/secret-hidden", `{"hidden":true}`).is(200)
		s.call("PATCH /v1/posts/secret-hidden", `{"hidden":false}`).is(200)
		s.post("open", "x")
		s.call("DELETE /v1/posts/open", "").is(204)
		hook.expect("delete open").answer(200)
		require.Less(t, s.call("DELETE /v1/users/bea", "").status, 300)
		s.eventually(func() bool { return s.call("GET /v1/posts/secret-erased", "").status != 200 })
		s.post("last", "x")
		s.call("DELETE /v1/posts/last", "").is(204)

		for i, reader := range live {
			var seen string
			for !strings.Contains(seen, "last") {
				text, err := reader.lines.ReadString('\n')
				require.NoError(t, err)
				seen += text
			}
			assert.Contains(t, seen, "open", formats[i])
			assert.NotContains(t, seen, "secret", formats[i])
		}
		s.restart()
		for _, format := range formats {
			for _, accept := range []string{"application/x-ndjson", "text/event-stream"} {
				body := s.call("GET /v1/streams/"+format+"/events?follow=false&cursor=start", "", "Accept", accept).is(200).body
				assert.Contains(t, body, "erase_user")
				assert.NotContains(t, body, "secret", format)
			}
		}
	}, allowLoopback)
}

func TestNoStreamLearnsTheIDOfAPostWrittenWhilePrivate(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/streams/all", `{"kind":"firehose","deletes":"all"}`).is(201)
		s.says("ada", "early", "")
		s.setPrivate("ada", true)
		s.setPrivate("bea", true)
		for _, id := range []string{"secret-deleted", "secret-bulk", "public-later", "edited-later", "public-once"} {
			s.says("ada", id, "")
		}
		s.says("bea", "secret-erased", "")
		s.setPrivate("cy", true)
		s.says("cy", "secret-hidden", "")
		s.call("PATCH /v1/posts/early", `{"text":"Edited while private"}`).is(200)
		s.call("DELETE /v1/posts/early", "").is(204)
		s.call("DELETE /v1/posts/secret-deleted", "").is(204)
		s.call("PATCH /v1/posts/secret-hidden", `{"hidden":true}`).is(200)
		s.call("PATCH /v1/posts/secret-hidden", `{"hidden":false}`).is(200)
		s.ingest(`{"id":"secret-bulk","author":"ada","text":"x","deleted_at":"2026-01-02T03:04:05Z"}` + "\n")
		s.call("DELETE /v1/users/bea", "").is(204)

		s.setPrivate("ada", false)
		s.call("DELETE /v1/posts/public-later", "").is(204)
		s.call("PATCH /v1/posts/edited-later", `{"text":"Edited while public"}`).is(200)
		s.setPrivate("ada", true)
		s.call("DELETE /v1/posts/edited-later", "").is(204)
		s.call("DELETE /v1/posts/public-once", "").is(204)
		s.says("ada", "secret-again", "")
		s.call("DELETE /v1/posts/secret-again", "").is(204)
		check := func() {
			heard := s.all("all")
			assert.Subset(t, heard, []string{"delete early", "erase_user bea", "delete public-later", "delete edited-later", "delete public-once"})
			assert.NotContains(t, strings.Join(heard, " "), "secret")
		}
		check()
		s.restart()
		check()
	})
}
