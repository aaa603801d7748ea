//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/test/fault/history"
)

// answerTime is how long the sites take, so that a fault often finds a request to them under way.
const answerTime = 30 * time.Millisecond

// sites are the servers that Millrace calls.
type sites struct {
	shortener, stories, hook, blog *httptest.Server

	// These are guarded by the workload's lock. arrived has the ids of the posts and comments that the hook and the
	// blog got.
	hooked  *history.Reading
	batches map[string]bool
	arrived map[string]bool
}

func (w *workload) startSites() {
	s := &sites{
		arrived: map[string]bool{},
		batches: map[string]bool{},
		hooked: &history.Reading{
			Who:    "the webhook",
			Source: history.Source{Kind: history.OfStream, Name: hooked},
			Waited: true,
		},
	}
	w.sites = s
	s.stories = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "text/plain")
	}))
	// No answer is like the one before, so a replay that fetched again would show it.
	s.shortener = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		time.Sleep(answerTime)
		http.Redirect(out, r, fmt.Sprintf("%s/story%s/%s", s.stories.URL, r.URL.Path, w.newID("")), http.StatusMovedPermanently)
	}))
	s.hook = receiver(w, func(batch string, events []event) {
		if s.batches[batch] { // the manual asks a cluster's receiver to remember ids for some minutes
			return
		}
		s.batches[batch] = true
		for _, e := range events {
			s.hooked.Items = append(s.hooked.Items, e.item("the batch "+batch, 0, w.now()))
			s.arrived[e.Post.ID] = true
		}
	})
	s.blog = receiver(w, func(id string, comments []history.Comment) {
		for _, comment := range comments {
			w.history.Relayed = append(w.history.Relayed, history.Comment{ID: id, Text: comment.Text})
			s.arrived[id] = true
		}
	})
}

// receiver takes webhooks. It calls take under the workload's lock.
func receiver[Event any](w *workload, take func(id string, events []Event)) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var body struct{ Events []Event }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil { // its sender has been killed
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.record(func() { take(r.Header.Get("webhook-id"), body.Events) })
		time.Sleep(answerTime)
	}))
}

func (s *sites) close() {
	for _, server := range []*httptest.Server{s.shortener, s.stories, s.hook, s.blog} {
		server.Close()
	}
}
