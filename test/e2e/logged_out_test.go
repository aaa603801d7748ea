package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// appView answers app.bsky.actor.getProfiles as its lexicon says.
type appView struct {
	url      string
	down     atomic.Bool
	requests atomic.Int64
}

// newAppView takes the labels of some accounts, as JSON. One whose labels are "gone" has no profile.
func newAppView(t *testing.T, labels map[string]string) *appView {
	a := &appView{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.requests.Add(1)
		actors := r.URL.Query()["actors"]
		if a.down.Load() || r.URL.Path != "/xrpc/app.bsky.actor.getProfiles" || len(actors) > 25 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		assert.Empty(t, r.Header.Get("Authorization"))
		var profiles []string
		for _, did := range actors {
			if labels[did] != "gone" {
				profiles = append(profiles, fmt.Sprintf(`{"did":%q,"handle":"a.example","labels":[%s]}`, did, labels[did]))
			}
		}
		_, _ = fmt.Fprintf(w, `{"profiles":[%s]}`, strings.Join(profiles, ","))
	}))
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

func (a *appView) serve(s *testServer) {
	s.putSource("sky", "bluesky", a.url, fmt.Sprintf(`,"paused":true,"token":"a-token","appview":%q`, a.url))
}

func TestASecretURLShowsOnlyBlueskyAccountsThatAreKnownToAllowIt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		view := newAppView(t, map[string]string{
			"did:plc:shy":  `{"src":"did:plc:shy","val":"bot"},{"src":"did:plc:shy","val":"!no-unauthenticated"}`,
			"did:plc:gone": "gone",
		})
		s.call("PUT /v1/streams/all", `{"kind":"firehose","feed":"all"}`).is(201)
		body := skyPost(1, "shy", "1", "heron") + skyPost(2, "gone", "1", "mink")
		for i := range 30 {
			body += skyPost(3+i, fmt.Sprint("open", i), "1", "otter")
		}
		s.ingestAs("", body+`{"id":"own","author":"ada","text":"stoat"}`)
		assert.Len(t, s.page("/v1/feeds/all?wait=true&limit=50").ids(), 33)
		secret := decode[struct{ Secret string }](s.call("POST /v1/feeds/all/secret", "").is(201)).Secret
		read := func(wantOtters int) {
			t.Helper()
			page := s.call("GET /v1/feeds/all?limit=50&secret="+secret, "", "Authorization", "").is(200).body
			assert.Equal(t, wantOtters, strings.Count(page, "otter"))
			assert.Contains(t, page, "stoat")
			assert.NotRegexp(t, "heron|mink", page)
		}

		// Without a source, no address is asked.
		read(0)
		view.serve(s)
		s.skew.Add(int64(time.Minute))
		view.down.Store(true)
		read(0)

		view.down.Store(false)
		s.skew.Add(int64(time.Minute))
		read(30)
		asked := view.requests.Load()
		read(30)
		assert.Equal(t, asked, view.requests.Load())

		s.ingestAs("", skyFrame(99, "open0",
			skyCommit("update", "actor.profile", "self", `{"labels":{"values":[{"val":"!no-unauthenticated"}]}}`)))
		read(29)
		view.down.Store(true)
		s.skew.Add(int64(2 * time.Hour))
		read(0)
	}, allowLoopback)
}
