package e2e_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const tiedToMine = `{"scopes":["streams"],"streams":["mine"],"feeds":["mine"]}`

type operatorSettings struct {
	Feed   string
	Enrich []string
	Limits struct{ Rules int }
}

func TestATiedKeyLeavesTheOperatorsSettingsAlone(t *testing.T) {
	viaEachNode(t, func(t *testing.T, s, other *testServer) {
		c := other.newCaller(tiedToMine)
		const put = "PUT /v1/streams/mine"
		c.call(put, `{"enrich":["links"]}`).refused(403, "setting_forbidden")
		c.call(put, `{"limits":{"rules":1000000}}`).refused(403, "setting_forbidden")
		c.call(put, `{"feed":"news"}`).refused(403, "feed_forbidden")
		s.call("GET /v1/streams/mine", "").is(404)

		want := decode[operatorSettings](s.call(put, `{"enrich":["links"],"feed":"news","limits":{"rules":1}}`).is(201))
		assert.Equal(t, want, decode[operatorSettings](c.call(put, "").is(200)))
		echoed := strings.Replace(c.call("GET /v1/streams/mine", "").is(200).body, `"native"`, `"as2"`, 1)
		changed := c.call(put, echoed).is(200)
		assert.Contains(t, changed.body, `"as2"`)
		assert.Equal(t, want, decode[operatorSettings](changed))
		for _, body := range []string{`{"enrich":[]}`, `{"limits":{}}`, `{"limits":{"rules":2}}`, `{"feed":""}`, `{"feed":"mine"}`} {
			c.call(put, body).refused(403, "setting_forbidden")
		}

		c.call("DELETE /v1/streams/mine", "").is(204)
		assert.Equal(t, 1, decode[operatorSettings](c.call(put, "").is(201)).Limits.Rules)
		c.call("DELETE /v1/streams/mine", "").is(204)
		c.call("POST /2/tweets/search/stream/rules", `{"add":[{"value":"otter"}]}`).is(201)
		c.call("POST /v1/streams/mine/rules", `{"add":[{"value":"heron"}]}`).refused(422, "rule_limit")
		s.call(put, "").is(200)
		c.call("DELETE /v1/streams/mine", "").is(204)
		assert.Zero(t, decode[operatorSettings](c.call(put, "").is(201)).Limits.Rules)
	})
}

func TestATiedKeyCannotRaceAnOperatorsChangeAway(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := s.newCaller(tiedToMine)
	s.stream("mine")
	var done atomic.Bool
	var racers sync.WaitGroup
	defer racers.Wait()
	defer done.Store(true)
	for range 4 {
		racers.Go(func() {
			for !done.Load() {
				assert.Contains(t, []int{200, 409}, c.call("PUT /v1/streams/mine", "").status)
			}
		})
	}
	for limit := 1; limit <= 20; limit++ {
		feed := fmt.Sprint("feed", limit)
		s.call("PUT /v1/streams/mine", fmt.Sprintf(`{"feed":%q,"limits":{"rules":%d}}`, feed, limit)).is(200)
		got := decode[operatorSettings](s.call("GET /v1/streams/mine", "").is(200))
		require.Equal(t, limit, got.Limits.Rules)
		require.Equal(t, feed, got.Feed)
	}
}

func TestATiedKeyFillsReadsAndCleansItsOwnFeed(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := s.newCaller(tiedToMine)
	c.call("PUT /v1/streams/mine", `{"feed":"mine"}`).is(201)
	c.call("POST /v1/streams/mine/rules", `{"add":[{"value":"otter"}]}`).is(200)
	s.post("a", "otter")
	s.post("b", "otter")
	items := func() []string { return decode[page](c.call("GET /v1/feeds/mine?wait=true", "").is(200)).ids() }
	assert.Equal(t, []string{"b", "a"}, items())
	c.call("GET /v1/feeds/mine?viewer=ada", "").refused(403, "scope_missing")
	c.call("DELETE /v1/feeds/mine/items/b", "").is(204)
	assert.Equal(t, []string{"a"}, items())

	secret := decode[struct{ Secret string }](c.call("POST /v1/feeds/mine/secret", "").is(201)).Secret
	byURL := func() reply { return s.call("GET /v1/feeds/mine?format=rss&secret="+secret, "", "Authorization", "") }
	assert.Contains(t, byURL().is(200).body, "otter")
	c.regrant(`{"disabled":true}`)
	byURL().refused(403, "key_disabled")
	c.regrant(`{"disabled":false,"feeds":["another"]}`)
	byURL().refused(401, "key_invalid")
	c.call("GET /v1/feeds/mine", "").refused(403, "feed_forbidden")
	c.regrant(`{"feeds":["mine"]}`)
	byURL().is(200)

	c.call("DELETE /v1/feeds/mine", "").is(204)
	assert.Empty(t, items())
	s.call("DELETE /v1/keys/"+c.id, "").is(204)
	byURL().refused(401, "key_invalid")
}

func TestPastItsBudgetATiedKeyCanOnlyReadAndRemove(t *testing.T) {
	viaEachNode(t, func(t *testing.T, s, other *testServer) {
		s.stream("mine", "otter", "heron", "vole")
		c := s.newCaller(`{"scopes":["streams"],"streams":["mine"],"daily_bytes":3000}`)
		const rules, xRules = "POST /v1/streams/mine/rules", "POST /2/tweets/search/stream/rules"
		add := func(value string) string {
			return fmt.Sprintf(`{"add":[{"value":%q,"tag":%q}]}`, value, strings.Repeat("t", 1000))
		}
		for range 5 {
			c.call(rules, add("(")).refused(422, "invalid_rule")
			c.call(rules+"?dry_run=true", add("trial")).is(200)
		}
		for _, value := range []string{"one", "two", "three"} {
			c.call(rules, add(value)).is(200)
		}

		s.restart()
		refusal := other.call(rules, add("four"), "Authorization", c.key).refused(429, "budget_exceeded")
		assert.Regexp(t, `^86\d\d\d$`, refusal.header.Get("Retry-After"))
		c.call(xRules, add("four")).refused(429, "budget_exceeded")
		c.call("PUT /v1/streams/mine", "").refused(429, "budget_exceeded")
		c.call("GET /v1/streams/mine/rules", "").is(200)
		c.call(rules, `{"delete":["otter"]}`).is(200)
		c.call(xRules, `{"delete":{"values":["heron"]}}`).is(200)
		c.call("DELETE /v1/streams/mine/rules/vole", "").is(204)
		c.call(xRules+"?delete_all=true", "").is(200)
		s.addRules("mine", "operator")
		c.call("DELETE /v1/streams/mine", "").is(204)

		s.skew.Add(int64(day))
		c.call("PUT /v1/streams/mine", "").is(201)
	})
}
