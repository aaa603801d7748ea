package client_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func streamOf(t *testing.T, author, format string) {
	_, err := admin.PutStream(t.Context(), client.Stream{Name: author, Format: format})
	require.NoError(t, err)
	_, err = admin.ChangeRules(t.Context(), author, client.RuleChange{Add: []client.Rule{{ID: "r", Value: "from:" + author, Tag: "t"}}})
	require.NoError(t, err)
}

func TestEventsHaveNoGapOrRepeatAcrossBreaks(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"native", "original", "as1", "as2"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			streamOf(t, format, format)
			// Connections end before any event, inside the first, and inside later ones; every other one as if all were well.
			cuts := []int64{0, 40, 1500, 2222, 3001}
			breaks := 0
			c := through(func(r *http.Request) (*http.Response, error) {
				response, err := http.DefaultTransport.RoundTrip(r)
				if err == nil && breaks < len(cuts) {
					end := iotest.ErrReader([]error{io.EOF, io.ErrUnexpectedEOF}[breaks%2])
					response.Body = struct {
						io.Reader
						io.Closer
					}{io.MultiReader(io.LimitReader(response.Body, cuts[breaks]), end), response.Body}
				}
				return response, err
			})
			posts := postsBy(format, 100)
			got := -1
			for event, err := range c.Events(t.Context(), format, client.ReadOptions{OnBreak: func(error, time.Duration) { breaks++ }}) {
				require.NoError(t, err)
				if got < 0 {
					require.Equal(t, client.Checkpoint, event.Type)
					_, err := admin.Ingest(t.Context(), posts)
					require.NoError(t, err)
					got = 0
				}
				if event.Type != post.Created {
					continue
				}
				require.Equal(t, posts[got].ID, event.ID)
				assert.Equal(t, []client.Rule{{ID: "r", Tag: "t"}}, event.MatchingRules)
				assert.Equal(t, format == "native", event.Post != nil)
				assert.Contains(t, string(event.JSON), posts[got].Text)
				got++
				if got == len(posts) {
					break
				}
			}
			assert.Equal(t, len(cuts), breaks)
		})
	}
}

func TestPartitionsShareAStream(t *testing.T) {
	t.Parallel()
	streamOf(t, "shared", "")
	_, err := admin.Ingest(t.Context(), postsBy("shared", 50))
	require.NoError(t, err)
	seen := map[string]int{}
	for _, partition := range []string{"1/2", "2/2"} {
		events, err := collect(admin.Events(t.Context(), "shared", client.ReadOptions{Cursor: "start", Partition: partition, NoFollow: true}))
		require.NoError(t, err)
		for _, event := range events[1 : len(events)-1] {
			seen[event.ID]++
			assert.Equal(t, 1, seen[event.ID])
		}
	}
	assert.Len(t, seen, 50)
}

func TestEventsEndWithWhatCannotBeCured(t *testing.T) {
	t.Parallel()
	streamOf(t, "doomed", "")
	options := client.ReadOptions{OnBreak: func(cause error, _ time.Duration) { t.Error("tried again after", cause) }}

	ctx, cancel := context.WithCancel(t.Context())
	var last error
	for _, last = range admin.Events(ctx, "doomed", options) {
		cancel()
	}
	cancel()
	require.ErrorIs(t, last, context.Canceled)

	_, err := collect(admin.Events(t.Context(), "doomed", client.ReadOptions{Cursor: "nonsense"}))
	assert.Equal(t, "invalid_cursor", problemOf(t, err).Code)
	_, err = collect(through(func(*http.Request) (*http.Response, error) {
		return nil, io.ErrClosedPipe
	}).Events(t.Context(), "doomed", options))
	require.ErrorIs(t, err, io.ErrClosedPipe, "a wrong address shows at once")

	for _, last = range admin.Events(t.Context(), "doomed", options) {
		if last == nil {
			_ = admin.DeleteStream(t.Context(), "doomed") // perhaps again
		}
	}
	assert.Equal(t, "stream_deleted", problemOf(t, last).Code)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// The replies are scripted, as the clock here is a fake one that no real connection can use.
func TestEventsOutlastSilenceAndOutages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		event := func(n int) io.Reader {
			return strings.NewReader(fmt.Sprintf(`{"cursor":"c%d","type":"delete","id":"p"}`+"\r\n", n))
		}
		var asked, causes []string
		var waits []time.Duration
		c := through(func(r *http.Request) (*http.Response, error) {
			asked = append(asked, r.URL.Query().Get("cursor"))
			status := http.StatusOK
			header := http.Header{}
			body := io.Reader(http.NoBody)
			switch len(asked) {
			case 1:
				status = http.StatusTooManyRequests
				header = http.Header{"Retry-After": {"7"}}
			case 2:
				header.Set("Millrace-Cursor", "c0")
				body = io.MultiReader(event(1), event(2), readerFunc(func([]byte) (int, error) {
					<-r.Context().Done()
					return 0, r.Context().Err()
				}))
			case 3: // a proxy that has lost its server
				status = http.StatusNotFound
			case 4: // its maintenance page
			case 5: // cut short between two events
				header.Set("Millrace-Cursor", "c2")
				body = event(3)
			default:
				status = http.StatusGone
				body = strings.NewReader(`{"code":"cursor_expired"}`)
			}
			return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(body)}, nil
		})
		var got []string
		var last error
		for event, err := range c.Events(t.Context(), "s", client.ReadOptions{NoFollow: true, OnBreak: func(cause error, wait time.Duration) {
			causes = append(causes, cause.Error())
			waits = append(waits, wait)
		}}) {
			got, last = append(got, event.Cursor), err
			time.Sleep(time.Hour) // a slow caller is no silent server
		}
		assert.Equal(t, []string{"c0", "c1", "c2", "c3", ""}, got)
		assert.Equal(t, []string{"", "", "c2", "c2", "c2", "c3"}, asked)
		assert.Equal(t, "cursor_expired", problemOf(t, last).Code)
		assert.Equal(t, "the server went silent", causes[1])
		assert.Greater(t, waits[0], 7*time.Second)
		assert.Greater(t, waits[3], waits[1], "the wait grows while no connection is made")
	})
}

func FuzzEvents(f *testing.F) {
	f.Add(`{"cursor":"c","type":"post","post":{"id":"p"},"matching_rules":[]}`+"\r\n", false)
	f.Add(`{"millrace":{"x":[1],"cursor":"c","type":"post","id":"p"},"id":20,"type":{}}`+"\r\n{", true)
	f.Add(`{"cursor":"c","type":"error"}`+"\n[]\n", true)
	f.Fuzz(func(t *testing.T, body string, raw bool) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c := through(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Millrace-Cursor": {"c0"}},
				Body: io.NopCloser(strings.NewReader(body))}, nil
		})
		events, err := collect(c.Events(ctx, "s", client.ReadOptions{Raw: raw, OnBreak: func(error, time.Duration) { cancel() }}))
		require.Error(t, err)
		for _, event := range events[1:] {
			assert.NotEmpty(t, event.Cursor)
			assert.Contains(t, body, string(event.JSON))
		}
	})
}
