package e2e_test

import (
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// flooder sends posts, reactions and searches, and notes what was acknowledged. It sends nothing again.
type flooder struct {
	*testServer
	name        string
	posts, fans []string
	refusals    *atomic.Int64
}

// taken sends a request with some writes, and returns those that were acknowledged.
func (f *flooder) taken(request, body string, writes ...string) []string {
	answer := f.call(request, body)
	if answer.status < http.StatusMultipleChoices {
		return writes
	}
	answer.refused(http.StatusTooManyRequests, "overloaded")
	assert.NotEmpty(f.t, answer.header.Get("Retry-After"))
	f.refusals.Add(1)
	return writes[:max(0, decode[ingested](answer).NextLine-1)]
}

func (f *flooder) round(number int) {
	prefix := fmt.Sprintf("%s-%d-", f.name, number)
	body, ids := lines(prefix, 100, "an otter in the millrace")
	f.posts = append(f.posts, f.taken("POST /v1/ingest", body, ids...)...)
	var reactions strings.Builder
	for _, fan := range ids[:20] {
		fmt.Fprintf(&reactions, `{"post":"first","user":%q,"kind":"like"}`+"\n", fan)
	}
	f.fans = append(f.fans, f.taken("POST /v1/reactions", reactions.String(), ids[:20]...)...)
	single := prefix + "single"
	f.fans = append(f.fans, f.taken("PUT /v1/posts/first/reactions/like/"+single, "", single)...)
	f.taken("GET /v1/search?q=otter", "")
	if number%4 == 0 {
		f.posts = append(f.posts, f.taken("POST /v1/posts", line(single, "an otter"), single)...)
	}
}

// exportedValues returns the value of a field in each line of an export.
func exportedValues(s *testServer, export, field string) (values []string) {
	body := s.call("GET /v1/export/"+export, "").is(200).body
	for _, found := range regexp.MustCompile(`"`+field+`":"(flooder[^"]*)"`).FindAllStringSubmatch(body, -1) {
		values = append(values, found[1])
	}
	return values
}

// This counts the process's goroutines, so it runs alone. bench/overload is its long form.
func TestAnOverloadLosesNothingAndLeavesNothingBehind(t *testing.T) {
	s := start(t, func(s *testServer) {
		s.config.MaxLag = 200
		s.config.Patience = time.Millisecond
	})
	s.firehose("all")
	s.post("first", "x")
	goroutines := runtime.NumGoroutine()

	var refusals atomic.Int64
	flooders := make([]flooder, 8)
	var flood sync.WaitGroup
	for i := range flooders {
		f := &flooders[i]
		*f = flooder{testServer: s, name: fmt.Sprint("flooder", i), refusals: &refusals}
		flood.Go(func() {
			for round := 0; !t.Failed() && (len(f.posts) < 300 || len(f.fans) == 0 || refusals.Load() < 30); round++ {
				f.round(round)
				time.Sleep(5 * time.Millisecond) // only so that refusals do not take all of the CPU
			}
		})
	}
	flood.Wait()
	var posts, fans []string
	for _, f := range flooders {
		posts = append(posts, f.posts...)
		fans = append(fans, f.fans...)
	}

	s.eventually(func() bool {
		for _, lag := range decode[stats](s.call("GET /v1/stats", "")).Lag {
			if lag.Events > 0 {
				return false
			}
		}
		return true
	})
	s.post("last", "x")
	s.eventually(func() bool {
		connections.CloseIdle(s.url)
		return runtime.NumGoroutine() <= goroutines+20 // those that start late, such as the merges'
	})

	s.restart()
	streamed := s.all("all")
	slices.Sort(posts)
	slices.Sort(fans)
	require.Equal(t, posts, slices.Sorted(slices.Values(streamed[1:len(streamed)-1])))
	require.Equal(t, posts, slices.Sorted(slices.Values(exportedValues(s, "posts", "id"))))
	require.Equal(t, fans, slices.Sorted(slices.Values(exportedValues(s, "reactions", "user"))))
}
