package e2e_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARepostLosesWhatItCopiedAndKeepsItsOwnWords(t *testing.T) {
	t.Parallel()
	const text = "Zebra crossing on the high street again"
	original := fmt.Sprintf(`{"id":"o","author":"sue","text":%q,"media":["https://example.com/Zebra.png"]}`, text)
	for name, withdraw := range map[string][2]string{
		"delete": {"DELETE /v1/posts/o"}, "hide": {"PATCH /v1/posts/o", `{"hidden":true}`},
		"erase": {"DELETE /v1/users/sue"}, "hide the author": {"PATCH /v1/users/sue", `{"hidden":true}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			s.firehose("all")
			s.call("PUT /v1/streams/raw", `{"kind":"firehose","format":"original"}`).is(201)
			reposts := []string{"early"}
			s.call("POST /v1/posts", fmt.Sprintf(`{"id":"early","author":"tom","text":%q,"repost_of":"o"}`, text)).is(201)
			s.call("POST /v1/posts", original).is(201)
			for i, fields := range []string{
				fmt.Sprintf(`"text":%q,"repost_of":"o"`, text),
				`"text":"Zebra cr…","repost_of":"o"`,
				`"text":"via sue: Zebra crossing on the (cut)","repost_of":` + original,
				`"media":["https://example.com/Zebra.png"],"repost_of":"o"`,
				fmt.Sprintf(`"text":"See","quote_of":{"id":"inner","author":"una","text":%q,"repost_of":"o"}`, text),
			} {
				reposts = append(reposts, fmt.Sprint("r", i))
				// Only in bulk is a user's second repost of a post taken.
				require.Zero(t, s.ingest(fmt.Sprintf(`{"id":"r%d","author":"tom",%s}`, i, fields)).Rejected)
			}
			s.call("POST /v1/posts", `{"id":"own1","author":"una","text":"Look at this","repost_of":"o"}`).is(201)
			s.call("POST /v1/posts", `{"id":"own2","author":"val","text":"Look at this","repost_of":`+original+`}`).is(201)
			s.page("/v1/users/tom/posts?wait=true")

			assert.Less(t, s.call(withdraw[0], withdraw[1]).status, 300)
			paths := []string{"/v1/users/tom/posts", "/v1/export/posts", "/v1/streams/all/events?cursor=start&follow=false",
				"/v1/streams/raw/events?cursor=start&follow=false"}
			for _, id := range reposts {
				paths = append(paths, "/v1/posts/"+id)
			}
			for _, path := range paths {
				assert.NotContains(t, s.call("GET "+path, "").is(200).body, "Zebra", path)
			}
			for _, id := range []string{"own1", "own2"} {
				assert.Contains(t, s.call("GET /v1/posts/"+id, "").is(200).body, "Look at this", id)
			}
		})
	}
}
