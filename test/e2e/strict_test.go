package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryRouteTakesItsOwnQueryParametersAndNoOthers(t *testing.T) {
	t.Parallel()
	s := start(t)
	spec := decode[struct {
		Paths map[string]map[string]struct{ Parameters []struct{ In, Name string } }
	}](s.call("GET /openapi.json", "").is(200))
	declared := 0
	for path, methods := range spec.Paths {
		for method, operation := range methods {
			route := strings.ToUpper(method) + " " + path
			if !strings.HasPrefix(path, "/v1/") || everyRoute()[route] == "anyone" {
				continue
			}
			query := "?"
			for _, p := range operation.Parameters {
				if p.In == "query" {
					query += p.Name + "=1&"
					declared++
				}
			}
			// The first that is unknown is named, so those before it were taken.
			refusal := s.call(requestTo(route)+query+"athor=x", "").refused(400, "unknown_parameter")
			assert.Contains(t, refusal.body, `no query parameter \"athor\"`, route)
		}
	}
	assert.Greater(t, declared, 50)

	assert.Contains(t, s.call("GET /v1/streams?limt=1", "").is(400).body, "It takes limit, cursor.")
	s.call("GET /v1/export/posts?author=x", "").refused(400, "unknown_parameter")
	s.call("POST /v1/streams/s/rules?dryrun", "{}").refused(400, "unknown_parameter")
	s.call("GET /v1/feeds/f?viewer=100%", "").refused(400, "invalid_request")
	s.call("GET /v1/feeds/f?limit=1;viewer=ada", "").refused(400, "invalid_request")
	s.call("GET /v1/users/ada/timeline?viewer=&%6cimit=1&", "").is(200)
	s.call("GET /v1/spotlight/widget.js?v=2", "").is(200)
}

func TestANearMissOfAFieldThatRestrictsIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.firehose("all")
	s.post("p", "first")
	misses := map[string]string{
		`"visiblity":"followers"`:        `did you mean \"visibility\"?`,
		`"Visablity":"followers"`:        `did you mean \"visibility\"?`,
		`"visibility ":"followers"`:      `did you mean \"visibility\"?`,
		`"private":true`:                 `\"visibility\":\"followers\"`,
		`"isPublic":false`:               `\"visibility\":\"followers\"`,
		`"privacy":"Friends"`:            `\"visibility\":\"followers\"`,
		`"hiden":true`:                   `did you mean \"hidden\"?`,
		`"is_hidden":1`:                  `\"hidden\":true`,
		`"feed":"club"`:                  `did you mean \"feeds\"?`,
		`"contentWarning":"spiders"`:     `did you mean \"content_warning\"?`,
		`"lables":["porn"]`:              `did you mean \"labels\"?`,
		`"deletedAt":"2024-01-01"`:       `did you mean \"deleted_at\"?`,
		`"quote_of":{"visiblity":"all"}`: `did you mean \"visibility\"?`,
	}
	for field, advice := range misses {
		body := fmt.Sprintf(`{"id":"q","author":"ada","text":"secret",%s}`, field)
		assert.Contains(t, s.call("POST /v1/posts", body).refused(422, "invalid_post").body, advice)
		assert.Contains(t, s.call("POST /v1/ingest", body).is(200).body, advice)
		patch := fmt.Sprintf(`{"text":"secret",%s}`, field)
		assert.Contains(t, s.call("PATCH /v1/posts/p", patch).refused(422, "invalid_post").body, advice)
	}
	for _, field := range []string{`"hiden":true`, `"hide":true`, `"protected":true`, `"visibility":"followers"`} {
		s.call("PATCH /v1/users/ada", `{"name":"Ada",`+field+`}`).refused(422, "invalid_profile")
		s.call("PUT /v1/users/ada", `{`+field+`}`).refused(422, "invalid_profile")
	}
	assert.Equal(t, 1, s.ingest(`{"author":"ada","text":"secret","visiblity":"followers","public_metrics":{}}`).Rejected,
		"nor is it read as another network's")
	for _, follows := range []string{"follower,followed,staus\nbob,ada,pending\n", `{"follower":"bob","followed":"ada","Satus":"pending"}`} {
		assert.Contains(t, s.call("POST /v1/follows", follows).body, `did you mean \"status\"?`)
	}
	s.call("PUT /v1/users/bob/following/users/ada", `{"repost":false}`).refused(422, "invalid_request")
	assert.JSONEq(t, `{"items":[]}`, s.call("GET /v1/users/bob/following?wait=true", "").is(200).body)
	assert.Equal(t, []string{"p"}, s.all("all"))
	assert.NotContains(t, s.call("GET /v1/users/ada", "").is(200).body, "Ada")

	// An app's own fields are none of these.
	s.call("POST /v1/posts", `{"author":"ada","text":"x","label":1,"private":false,"audience":"developers",`+
		`"needs":1,"fees":2,"detected_at":3,"disability":4,"hiden":null}`).is(201)
}

type ignoring struct {
	Ignored []string `json:"ignored_fields"`
}

func TestAReplyNamesTheFieldsThatWereIgnored(t *testing.T) {
	t.Parallel()
	s := start(t)
	ignored := func(r reply) []string {
		require.Less(t, r.status, 300, r.body)
		return decode[ignoring](r).Ignored
	}
	assert.Equal(t, []string{"likes", "media.size"},
		ignored(s.call("POST /v1/posts", `{"id":"p","author":"ada","text":"first","Likes":1,"media":[{"url":"u","size":1}]}`)))
	assert.NotContains(t, s.call("POST /v1/posts", line("q", "plain")).is(201).body, "ignored")
	assert.Equal(t, []string{"likes", "tags"}, ignored(s.call("POST /v1/ingest", `{"author":"ada","text":"a","tags":[]}
		{"author":"ada","text":"b","likes":1,"tags":[]}
		{"id_str":"1","text":"a tweet","user":{"id_str":"2","screen_name":"bob"},"truncated":false}`)))
	assert.Equal(t, []string{"author.email", "txet"},
		ignored(s.call("PATCH /v1/posts/p", `{"txet":"second","geo":null,"author":{"email":"a@b"},"hidden":false}`)))
	assert.NotContains(t, s.call("PATCH /v1/posts/p", `{"text":"second"}`).is(200).body, "ignored")
	assert.Equal(t, []string{"nickname"}, ignored(s.call("PATCH /v1/users/ada", `{"nickname":"Ada","hidden":false}`)))
	assert.NotContains(t, s.call("PUT /v1/users/ada", s.call("GET /v1/users/ada", "").body).is(200).body, "ignored")
	assert.NotContains(t, s.call("GET /v1/posts/p", "").is(200).body, "ignored")
}

func TestAGetToTheRelayMayBeLabelledAsJSON(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("GET /api/commentstatus.json", "", "Content-Type", "application/json").failed(400, "missing_param")
	s.call("GET /api/commentstatus.json?comment_id=none", "", "Content-Type", "application/json").
		failed(404, "comment_not_found")
}
