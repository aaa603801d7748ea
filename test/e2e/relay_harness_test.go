package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type relayed struct {
	Status  string `json:"status" xml:"status"`
	ID      string `json:"comment_id" xml:"comment_id"`
	State   string `json:"state" xml:"state"`
	Reason  string `json:"reason" xml:"reason"`
	Message string `json:"message" xml:"message"`
	Code    string `json:"code" xml:"code"`
}

// relay makes a call such as "sendcomment.xml". fields are names and values in turn.
func (s *testServer) relay(key, call string, fields ...string) reply {
	s.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	if strings.HasPrefix(call, "commentstatus") {
		return s.call("GET /api/"+call+"?"+form.Encode(), "", "Authorization", key)
	}
	return s.call("POST /api/"+call, form.Encode(), "Authorization", key, "Content-Type", "application/x-www-form-urlencoded")
}

func (r reply) failed(status int, code string) relayed {
	r.t.Helper()
	failure := decode[relayed](r.is(status))
	require.Equal(r.t, "failure "+code, failure.Status+" "+failure.Code)
	return failure
}

func (s *testServer) commenter(user string) string {
	s.t.Helper()
	_, key := s.newKey(fmt.Sprintf(`{"scopes":["comments"],"user":%q}`, user))
	return key
}

func (s *testServer) comment(key, page, text string, more ...string) relayed {
	s.t.Helper()
	return decode[relayed](s.relay(key, "sendcomment.json", append([]string{"url", page, "comment", text}, more...)...).is(200))
}

type storedComment struct {
	ID, State, Reason, Text, Author, Name, Post string
	Attempts, Reports                           int
	RetryAt                                     time.Time `json:"retry_at"`
}

func (s *testServer) storedComment(id string) storedComment {
	s.t.Helper()
	return decode[storedComment](s.call("GET /v1/comments/"+id, "").is(200))
}

func (s *testServer) commentWhen(id string, condition func(storedComment) bool) (c storedComment) {
	s.t.Helper()
	s.eventually(func() bool {
		c = s.storedComment(id)
		return condition(c)
	})
	return c
}

// arrives waits for a comment to leave the queue, and returns its state and the reason.
func (s *testServer) arrives(id string) string {
	s.t.Helper()
	c := s.commentWhen(id, func(c storedComment) bool { return c.State != "queued" })
	return strings.TrimSuffix(c.State+": "+c.Reason, ": ")
}

func (s *testServer) moderate(id string, spam bool) {
	s.t.Helper()
	s.call("PATCH /v1/comments/"+id, fmt.Sprintf(`{"spam":%t}`, spam)).is(200)
}

// mentioned is a blog that takes Webmentions, and fetches the source of each as a receiver must.
type mentioned struct {
	url      string
	mentions chan mention
}

type mention struct {
	source, target, page string
	status               int
}

func newMentioned(t *testing.T) *mentioned {
	m := &mentioned{mentions: make(chan mention, 1000)}
	blog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			serveText("text/html", `<link rel="webmention" href="/mentions">`)(w, r)
			return
		}
		got := mention{source: r.FormValue("source"), target: r.FormValue("target")}
		request, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, got.source, nil)
		if response, err := http.DefaultClient.Do(request); err == nil {
			page, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			got.page = string(page)
			got.status = response.StatusCode
		}
		m.mentions <- got
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(blog.Close)
	m.url = blog.URL
	return m
}

func (m *mentioned) next(t *testing.T) mention {
	t.Helper()
	select {
	case got := <-m.mentions:
		return got
	case <-time.After(patience):
		t.Fatal("no Webmention came")
		return mention{}
	}
}
