package enrich

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/post"
)

var quiet = slog.New(slog.DiscardHandler)

type always struct{}

func (always) Apply(*eventlog.Event) error { return nil }
func (always) Wants(string) bool           { return true }

// rig is a stage on a real log.
type rig struct {
	*web
	*Stage
	js        eventlog.Broker
	sequencer *eventlog.Sequencer
	stop      func()
	posts     int
}

func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

func newRig(t *testing.T, config Config) *rig {
	nats, err := eventlog.StartEmbedded(t.TempDir(), quiet)
	require.NoError(t, err)
	t.Cleanup(nats.Close)
	log, err := eventlog.Open(t.Context(), nats.Broker, eventlog.Checkpoint{}, time.Now, quiet)
	require.NoError(t, err)
	r := &rig{web: newWeb(t), js: nats.Broker}
	r.sequencer = eventlog.NewSequencer(log, eventlog.SequencerConfig{MaxLag: 1e6, Patience: never})
	background(t, r.sequencer.Run)
	config.Enrichers = []Enricher{r.links}
	config.Now = r.now
	r.open(log, config)
	return r
}

func (r *rig) open(log *eventlog.Log, config Config) {
	results, err := OpenResults(r.t.Context(), r.js, log, config, quiet)
	require.NoError(r.t, err)
	stage, err := results.OpenStage(r.t.Context(), 0, results.NewLocal())
	require.NoError(r.t, err)
	r.Stage, r.stop = stage, background(r.t, func(ctx context.Context) error { return stage.Run(ctx, always{}) })
}

// write appends a post for each link, in one frame, and returns the position of the last.
func (r *rig) write(links ...string) eventlog.Position {
	var b eventlog.Batch
	for _, link := range links {
		r.posts++
		body, err := json.Marshal(post.Post{ID: fmt.Sprint(r.posts), Links: []post.Link{{URL: link}}})
		require.NoError(r.t, err)
		b.Add(&eventlog.Event{Kind: eventlog.PostCreated, ID: fmt.Append(nil, r.posts), Body: body})
	}
	require.NoError(r.t, r.sequencer.WriteBatch(r.t.Context(), &b))
	return b.Position()
}

// resultAt waits for a post to go on, and reads its result from the journal.
func (r *rig) resultAt(p eventlog.Position) (e Expansion) {
	ctx, cancel := context.WithTimeout(r.t.Context(), never/2)
	defer cancel()
	require.NoError(r.t, r.stage.Wait(ctx, p))
	follower, err := r.Follow(ctx, p-1)
	require.NoError(r.t, err)
	through, batch, err := follower.After(ctx, p-1)
	require.NoError(r.t, err)
	require.GreaterOrEqual(r.t, through, p)
	for _, result := range batch.At(p) {
		require.NoError(r.t, json.Unmarshal(result.JSON, &e))
	}
	e.URL = ""
	return e
}

func (r *rig) until(condition func(Stats) bool) {
	require.Eventually(r.t, func() bool { return condition(r.Stats()) }, never/2, time.Millisecond)
}

func numbered(prefix string, count int) (links []string) {
	for i := range count {
		links = append(links, fmt.Sprint(prefix, i))
	}
	return links
}

func TestPostsGoOnInOrderAndShareAFetch(t *testing.T) {
	r := newRig(t, Config{Deadline: never})
	gate := make(chan struct{})
	r.short.mux.HandleFunc("/slow", func(w http.ResponseWriter, req *http.Request) {
		<-gate
		redirect(r.dest.URL+"/1")(w, req)
	})
	r.short.mux.Handle("/fast", redirect(r.dest.URL+"/2"))
	plain := r.write(r.dest.URL + "/never-asked")
	last := r.write(r.short.URL+"/slow", r.short.URL+"/slow", r.short.URL+"/fast")
	r.until(func(s Stats) bool { return s.Fetched == 1 && r.Position() >= plain })
	assert.Equal(t, plain, r.Position(), "the fast link waits behind the slow one")

	close(gate)
	assert.Equal(t, []Expansion{r.found("/1"), r.found("/1"), r.found("/2")},
		[]Expansion{r.resultAt(last - 2), r.resultAt(last - 1), r.resultAt(last)})
	assert.Equal(t, r.found("/1"), r.resultAt(r.write(r.short.URL+"/slow")))
	assert.Equal(t, Stats{InTime: 4, LookupStats: LookupStats{Fetched: 2, Reused: 2}}, r.Stats())
	assert.Len(t, append(r.short.requests(), r.dest.requests()...), 4)

	r.skew.Add(int64(keepExpanded))
	r.resultAt(r.write(r.short.URL + "/slow"))
	assert.Len(t, r.short.requests(), 3, "the cache forgets")
}

func TestAPostGoesOnAtItsDeadlineAndThatOutlastsARestart(t *testing.T) {
	r := newRig(t, Config{Deadline: 100 * time.Millisecond})
	gate := make(chan struct{})
	r.short.mux.HandleFunc("/a", func(w http.ResponseWriter, req *http.Request) {
		<-gate
		redirect(r.dest.URL+"/page")(w, req)
	})
	late := r.write(r.short.URL + "/a")
	missed := r.resultAt(late)
	assert.Empty(t, missed.ExpandedURL)

	r.stop()
	close(gate)
	unfinished := r.write(r.short.URL + "/a")
	config := r.config
	config.Deadline = never
	r.open(r.log, config)
	assert.Equal(t, r.found("/page"), r.resultAt(unfinished))
	assert.Equal(t, missed, r.resultAt(late))

	require.NoError(t, r.Purge(t.Context(), late))
	assert.Equal(t, r.found("/page"), r.resultAt(unfinished))
	require.NoError(t, r.Purge(t.Context(), unfinished))
	size, err := r.Size(t.Context())
	require.NoError(t, err)
	assert.Zero(t, size)
	assert.Equal(t, r.found("/page"), r.resultAt(r.write(r.short.URL+"/a")))
}

func TestAHangingShortenerTakesBoundedRoomAndHoldsUpNoOther(t *testing.T) {
	const room = 100
	r := newRig(t, Config{Deadline: never, Fetchers: 8, GroupLimit: 4, WindowBytes: room * entryOverhead})
	r.short.mux.HandleFunc("/hang/", hang)
	r.other.mux.Handle("/a", redirect(r.dest.URL+"/page"))
	r.other.mux.Handle("/b", redirect(r.dest.URL+"/slow"))
	r.dest.mux.HandleFunc("/slow", hang)
	r.write(numbered(r.short.URL+"/hang/a", 10*room)...)
	good := r.write(r.other.URL+"/a", r.other.URL+"/b") - 1
	r.until(func(s Stats) bool {
		return s.Fetched == 1 && len(r.dest.requests()) == 2 && len(r.short.requests()) >= 4
	})

	last := r.write(numbered(r.short.URL+"/hang/b", 10*room)...)
	r.resultAt(last - room)
	assert.Equal(t, r.found("/page"), r.resultAt(good))
	assert.Equal(t, Expansion{ExpandedURL: r.dest.URL + "/slow", Error: timedOut}, r.resultAt(good+1), "a post takes what is known so far")
	stats := r.Stats()
	assert.LessOrEqual(t, max(stats.Waiting, stats.Queued), room+room/4)
	assert.Equal(t, 5, stats.Fetching)
	assert.Len(t, r.short.requests(), 4)
}

func FuzzBatch(f *testing.F) {
	f.Add(appendResults(startBatch(9), 5, []Result{{"links", "k", []byte("{}")}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := decodeBatch(eventlog.Entry{Data: data}); err == nil {
			again := startBatch(b.Through)
			for i, p := range b.positions {
				again = appendResults(again, p, b.results[i])
			}
			_, err = decodeBatch(eventlog.Entry{Data: again})
			require.NoError(t, err)
		}
	})
}
