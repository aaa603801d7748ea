package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStreamIsThrottledForListsThatEveryPostReaches(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s", "heron")
	s.stream("other")
	s.call("PUT /v1/streams/other/lists/l", itemsBody("otter")).is(201)
	s.addRules("other", "words:l")
	// No rule names them.
	for i := range 60 {
		s.call(fmt.Sprint("PUT /v1/streams/s/lists/l", i), itemsBody("an")).is(201)
	}
	body, ids := lines("p", 200, strings.Repeat("an ", 250)+"otter heron")
	s.ingest(body)
	assert.Equal(t, ids, s.all("other"))
	assert.Equal(t, ids, s.all("s"))
	assert.Contains(t, s.logs.String(), "a stream is throttled")
	assert.False(t, s.stateOf("other").Throttled)
}

func TestAnItemCountsForTheWordsThatItHidesBehindPunctuation(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/s", `{"limits":{"terms":3}}`).is(201)
	put := func(items ...string) reply { return s.call("PUT /v1/streams/s/lists/l", itemsBody(items...)) }
	put("did:plc:ewvi7nxzyoun6zhxrhs64oiz", "ada.example.social", "東京").is(201)
	put("a-b-c-d-e-f-g-h-i-j-k-l-m").refused(422, "term_limit")
}
