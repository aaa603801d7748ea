package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/relay/spam"
)

// examplesPerBatch are saved together.
const examplesPerBatch = 5000

type exampleCounts struct {
	Spam    int  `json:"spam" doc:"Examples of spam."`
	Good    int  `json:"good" doc:"Examples of good comments."`
	Trained bool `json:"trained" doc:"It takes 20 of each."`
}

func (s *Server) addSpamExampleRoutes() {
	rt := adminRoute("count-examples", "GET /v1/relay/examples", "Count the spam classifier's examples", 0)
	router.Handle(s.Router, rt, s.countExamples)

	rt = adminRoute("add-examples", "POST /v1/relay/examples", "Teach the spam classifier", 0)
	rt.Description = "The body is CSV of any length, plain or gzipped, whose header names a text and a label."
	rt.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("text/csv", &huma.Schema{Type: huma.TypeString}),
	}
	rt.Responses = s.bulkResponses("Every accepted example is on disk.")
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error { return s.serveBulk(w, r, s.addExamples) })
}

func (s *Server) countExamples(ctx context.Context, _ *struct{}) (*reply[exampleCounts], error) {
	bad, good, err := s.Relay.Examples(ctx)
	counts := exampleCounts{Spam: bad, Good: good, Trained: min(bad, good) >= spam.MinExamples}
	return &reply[exampleCounts]{counts}, err
}

func (s *Server) addExamples(ctx context.Context, body io.Reader) (ingest.Result, error) {
	type row = ingest.Row[spam.Example]
	rows := func(yield func(row, error) bool) {
		for e, err := range tabular.ReadLabelled(body) {
			example := spam.Example{Text: e.Text, Spam: e.Spam}
			if !yield(row{Line: e.Line, Value: example, Size: len(e.Text), Err: e.Err}, err) {
				return
			}
		}
	}
	save := func(examples []spam.Example) error { return s.Relay.Learn(ctx, examples) }
	return ingest.InBatches(rows, examplesPerBatch, save)
}
