package e2e_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

// xApp is a program written for X, with a key tied to the stream "x".
type xApp struct {
	*testServer
	keyID, key string
}

type xRulesReply struct {
	Data   []rulefile.Rule
	Errors []struct {
		Title, ID, Value string
		Details          []string
	}
	Meta struct {
		Sent        time.Time
		Summary     map[string]int
		ResultCount int    `json:"result_count"`
		NextToken   string `json:"next_token"`
	}
}

func startX(t *testing.T, options ...func(*testServer)) xApp {
	t.Parallel()
	s := start(t, options...)
	id, key := s.newKey(`{"scopes":["streams"],"streams":["x"]}`)
	return xApp{s, id, key}
}

func (x xApp) change(query, body string) reply {
	x.t.Helper()
	return x.call("POST /2/tweets/search/stream/rules?"+query, body, "Authorization", x.key)
}

func (x xApp) get(rest string) reply {
	x.t.Helper()
	return x.call("GET /2/tweets/search/stream"+rest, "", "Authorization", x.key)
}

// connect returns a function that gives the next line, or nothing at the end.
func (x xApp) connect(query string) func() string {
	x.t.Helper()
	response := x.open("GET /2/tweets/search/stream?"+query, nil, "Authorization", x.key)
	require.Equal(x.t, 200, response.StatusCode)
	lines := bufio.NewReader(response.Body)
	return func() string {
		text, _ := lines.ReadString('\n')
		return text
	}
}

func TestXRules(t *testing.T) {
	x := startX(t)
	assert.NotContains(t, x.get("/rules").is(200).body, `"data"`)
	assert.Contains(t, x.get("").refused(409, "no_rules").body, `"connection_issue":"RuleConfigurationIssue"`)
	const two = `{"add":[{"value":"otter","tag":"t"},{"value":"heron","tag":null}]}`
	assert.Len(t, decode[xRulesReply](x.change("dry_run=true", two).is(201)).Data, 2)
	x.call("GET /v1/streams/x", "").is(404)

	added := decode[xRulesReply](x.change("", two).is(201))
	assert.Equal(t, map[string]int{"created": 2, "not_created": 0, "valid": 2, "invalid": 0}, added.Meta.Summary)
	assert.Regexp(t, `^\d{1,19}$`, added.Data[0].ID)
	x.addRules("x", "vole")

	again := decode[xRulesReply](x.change("",
		`{"add":[{"value":"otter","tag":"other"},{"value":"vole"},{"value":"mink"},{"value":"mink"}]}`).is(201))
	assert.Equal(t, map[string]int{"created": 1, "not_created": 3, "valid": 1, "invalid": 3}, again.Meta.Summary)
	assert.Equal(t, "DuplicateRule", again.Errors[0].Title)
	assert.Equal(t, []string{added.Data[0].ID, "vole", again.Data[0].ID},
		[]string{again.Errors[0].ID, again.Errors[1].ID, again.Errors[2].ID})

	bad := decode[xRulesReply](x.change("", `{"add":[{"value":"stoat"},{"value":"a (b\u0000"}]}`).is(200))
	assert.Equal(t, map[string]int{"created": 0, "not_created": 2, "valid": 1, "invalid": 1}, bad.Meta.Summary)
	assert.Contains(t, bad.Errors[0].Details[0], "(at position ")
	assert.Empty(t, bad.Data)
	counts := x.get("/rules/counts").is(200).body
	assert.Contains(t, counts, `"rule_count":4`)
	assert.Contains(t, counts, `"cap_per_client_app":"25000","cap_per_project":"25000","project_rules_count":"4"`)
	assert.Equal(t, added.Data[:1], decode[xRulesReply](x.get("/rules?ids=1%2C"+added.Data[0].ID).is(200)).Data)

	x.change("dry_run=true", `{"delete":{"values":["vole"]}}`).is(200)
	deleted := decode[xRulesReply](x.change("", `{"delete":{"ids":[`+added.Data[0].ID+`,"1"],"values":["vole","Heron"]}}`).is(200))
	assert.Equal(t, map[string]int{"deleted": 2, "not_deleted": 2}, deleted.Meta.Summary)
	assert.Equal(t, 2, decode[xRulesReply](x.change("delete_all=true", "").is(200)).Meta.Summary["deleted"])
	assert.Zero(t, decode[xRulesReply](x.get("/rules")).Meta.ResultCount)

	for _, body := range []string{"", "{}", "add=otter", `{"ad":[]}`, `{"add":["otter"]}`, `{"delete":["1"]}`,
		`{"add":[],"delete":{"ids":[]}}`} {
		assert.Contains(t, x.change("", body).refused(400, "invalid_request").body, "2/problems/invalid-request", body)
	}
	x.change("", `{"delete":{"ids":[`+strings.Repeat("1,", rulefile.MaxRuleChanges)+`1]}}`).refused(413, "too_large")
	for _, query := range []string{"/rules?max_results=1001", "/rules?pagination_token=x", "?backfill_minutes=-1",
		"?start_time=today", "?end_time=2020-01-01T00:00:00Z"} {
		x.get(query).refused(400, "invalid_request")
	}
	x.call("GET /2/tweets/search/stream/rules", "").refused(400, "key_not_tied")
}

func TestXRulesArePagedWhileTheyAreDeleted(t *testing.T) {
	x := startX(t)
	var change rulefile.XRuleChange
	for i := range 2500 {
		change.Add = append(change.Add, rulefile.Rule{Value: fmt.Sprint("w", i)})
	}
	body, err := json.Marshal(change)
	require.NoError(t, err)
	x.change("", string(body)).is(201)
	assert.Len(t, decode[xRulesReply](x.change("", string(body)).is(201)).Errors, 2500)

	seen := map[string]bool{}
	for token, pages := "", 0; pages == 0 || token != ""; pages++ {
		page := decode[xRulesReply](x.get("/rules?pagination_token=" + token).is(200))
		for _, r := range page.Data {
			require.False(t, seen[r.Value])
			seen[r.Value] = true
		}
		x.change("", `{"delete":{"ids":["`+page.Data[len(page.Data)-1].ID+`"]}}`).is(200)
		token = page.Meta.NextToken
		assert.Len(t, token, []int{16, 16, 0}[pages])
	}
	assert.Len(t, seen, 2500)

	x.addRules("x", "zy", "zz")
	token := decode[xRulesReply](x.get("/rules?ids=zz,zy&max_results=1")).Meta.NextToken
	assert.Equal(t, []rulefile.Rule{{ID: "zz", Value: "zz"}}, decode[xRulesReply](x.get("/rules?pagination_token="+token)).Data)
}

func TestXStream(t *testing.T) {
	x := startX(t, func(s *testServer) { s.config.Quiet = 100 * time.Millisecond })
	x.call("PUT /v1/streams/x", `{"deletes":"all","format":"as2"}`).is(201)
	id := decode[xRulesReply](x.change("", `{"add":[{"value":"otter","tag":"é"}]}`).is(201)).Data[0].ID
	plain := x.connect("")
	expanded := x.connect("expansions=author_id%2Cunknown")
	assert.Equal(t, "\r\n", plain(), "a quiet stream is kept alive")
	filled := func(next func() string) string {
		for {
			if text := next(); text != "\r\n" {
				return text
			}
		}
	}

	x.post("gone", "heron")
	x.call("DELETE /v1/posts/gone", "").is(204)
	x.post("twitter:5", "otter & 🦦")
	const data = `{"data":{"id":"5","text":"otter &amp; \ud83e\udda6","edit_history_tweet_ids":["5"]`
	rules := `"matching_rules":[{"id":"` + id + `","tag":"\u00e9"}]}` + "\r\n"
	assert.Equal(t, data+"},"+rules, filled(plain))
	assert.Equal(t, data+`,"author_id":"ada"},"includes":{"users":[{"id":"ada","name":"ada","username":"ada"}]},`+rules, filled(expanded))

	x.restart()
	assert.Contains(t, filled(plain), `"disconnect_type":"OperationalDisconnect"`)
	assert.Empty(t, plain())
	revoked := x.connect("")
	x.call("DELETE /v1/keys/"+x.keyID, "").is(204)
	assert.Contains(t, filled(revoked), `"disconnect_type":"ForceDisconnect"`)
	assert.Empty(t, revoked())
}

func TestXBackfillAndWindows(t *testing.T) {
	x := startX(t)
	x.change("", `{"add":[{"value":"otter"}]}`).is(201)
	var before []string
	for _, id := range []string{"a", "b", "c", "d", "e"} {
		before = append(before, x.config.Now().Add(-time.Second).UTC().Format(time.RFC3339))
		x.post(id, "otter")
		x.skew.Add(int64(2 * time.Minute))
	}
	x.call("DELETE /v1/posts/c", "").is(204)
	live := x.connect("backfill_minutes=5")
	x.post("f", "otter")
	for _, id := range []string{"d", "e", "f"} {
		assert.Contains(t, live(), `"id":"`+id+`"`)
	}
	window := strings.Fields(x.get("?start_time=" + before[1] + "&end_time=" + before[4]).is(200).body)
	require.Len(t, window, 2)
	assert.Contains(t, window[0], `"id":"b"`)
	assert.Contains(t, window[1], `"id":"d"`)
	assert.Contains(t, x.connect("start_time=2001-01-01T00:00:00Z")(), `"id":"a"`)
}

func TestXsOwnClients(t *testing.T) {
	const folder = "testdata/xclients"
	if _, err := os.Stat(folder + "/node_modules"); err != nil && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("run npm ci in test/e2e/" + folder + ", as .ci/run does")
	}
	t.Parallel()
	for _, library := range []string{"twitter-api-v2", "twitter-api-sdk", "@xdevplatform/xdk"} {
		t.Run(library, func(t *testing.T) {
			x := startX(t)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			node := exec.CommandContext(ctx, "node", folder+"/clients.js", library, x.url, strings.TrimPrefix(x.key, "Bearer "), adminKey)
			node.Env = []string{} // and so no proxy
			out, err := node.CombinedOutput()
			require.NoError(t, err, "%.5000s", out)
			assert.Contains(t, string(out), "done")
		})
	}
}

func TestXRulesOnPostgreSQL(t *testing.T) {
	x := startX(t, inCluster(t))
	x.change("", `{"add":[{"value":"otter"}]}`).is(201)
	assert.Equal(t, map[string]int{"deleted": 1, "not_deleted": 1},
		decode[xRulesReply](x.change("", `{"delete":{"values":["otter","\u0000"]}}`).is(200)).Meta.Summary)
}
