package api

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/ops/export"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

const (
	// hiddenTrailer follows an export of posts, and counts those left out for being hidden.
	hiddenTrailer = "Millrace-Hidden"
	exportStep    = 1000
)

// exporter passes each line to emit, without its ending. It may set the reply's trailers.
type exporter func(ctx context.Context, trailer http.Header, emit func([]byte) error) error

func (s *Server) addExport(name, summary, description string, export exporter) {
	op := route.Operation("export-"+name, "GET /v1/export/"+name, summary)
	op.Description = description + " If the export cannot be finished, the connection is broken."
	op.Responses = map[string]*huma.Response{"200": {
		Description: "JSON lines.",
		Content:     route.Content(sink.LinesType, &huma.Schema{Type: huma.TypeObject}),
	}}
	s.HandleRaw(route.Route{
		Operation: op,
		Scopes:    route.Scopes(auth.Admin),
	}, func(w http.ResponseWriter, r *http.Request) error {
		return s.serveDownload(w, r, sink.LinesType, func(ctx context.Context, out io.Writer) error {
			if err := s.SharedStage.SyncAll(ctx); err != nil {
				return err
			}
			lines := bufio.NewWriterSize(out, 64<<10)
			err := export(ctx, w.Header(), func(line []byte) error {
				_, _ = lines.Write(line) // an error sticks
				return lines.WriteByte('\n')
			})
			if err != nil {
				return err
			}
			return lines.Flush()
		})
	})
}

func (s *Server) exportPosts(ctx context.Context, trailer http.Header, emit func([]byte) error) error {
	trailer.Set("Trailer", hiddenTrailer)
	hidden, err := s.exporter().WritePosts(ctx, emit)
	trailer.Set(http.TrailerPrefix+hiddenTrailer, strconv.Itoa(hidden))
	return err
}

func (s *Server) exportUsers(ctx context.Context, _ http.Header, emit func([]byte) error) error {
	return s.exporter().WriteUsers(ctx, emit)
}

func (s *Server) exporter() *export.Exporter {
	return &export.Exporter{
		Posts: s.Posts, Users: s.Users.Store, Feeds: s.Feeds.Store, Rankings: s.Rankings, Intake: s.Intake, Now: s.Now,
	}
}

func (s *Server) addUserImportRoute() {
	op := route.Operation("import-users", "POST /v1/import/users", "Import an export of users")
	op.Description = "The body is JSON lines of any length, plain or gzipped. " +
		"A broken line is reported, and the lines around it go through."
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content(sink.LinesType, &huma.Schema{Type: huma.TypeObject}),
	}
	op.Responses = s.bulkResponses("Every accepted line is on disk, and in force.")
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Admin)}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		return s.serveBulk(w, r, func(ctx context.Context, body io.Reader) (ingest.Result, error) {
			return s.Intake.ImportUsers(ctx, body, s.Rankings)
		})
	})
}

func (s *Server) exportFollows(ctx context.Context, _ http.Header, emit func([]byte) error) error {
	var line []byte
	return s.Users.ExportFollows(ctx, func(f tabular.Follow) error {
		line = tabular.AppendFollowJSON(line[:0], f)
		return emit(line)
	})
}

func (s *Server) exportRules(ctx context.Context, _ http.Header, emit func([]byte) error) error {
	lists := &listExport{streams: s.Streams, emit: emit, written: map[catalog.ListName]bool{}}
	if err := lists.writeAll(ctx, stream.Shared, ""); err != nil {
		return err
	}
	for after := ""; ; {
		// One at a time, as the settings of each may be large.
		streams, err := s.Streams.List(ctx, nil, after, 1)
		if err != nil || len(streams) == 0 {
			return err
		}
		if err := s.exportStream(ctx, &streams[0], lists, emit); err != nil {
			return err
		}
		after = streams[0].Name
	}
}

// exportedSettings is what a streamRequest can set.
type exportedSettings struct {
	Kind    stream.Kind   `json:"kind"`
	Percent int           `json:"percent,omitempty"`
	Users   []string      `json:"users,omitempty"`
	Format  output.Format `json:"format"`
	Enrich  []string      `json:"enrich,omitempty"`
	Deletes string        `json:"deletes"`
	Dedupe  string        `json:"dedupe,omitempty"`
	Feed    string        `json:"feed,omitempty"`
	Limits  stream.Limits `json:"limits,omitzero"`
}

func (s *Server) exportStream(ctx context.Context, st *stream.Stream, lists *listExport, emit func([]byte) error) error {
	settings := exportedSettings{
		Kind:    st.Kind,
		Percent: st.Percent,
		Users:   st.Users,
		Format:  cmp.Or(st.Format, output.Native),
		Enrich:  st.Enrich,
		Deletes: deletesOf(&st.Settings),
		Dedupe:  st.Dedupe,
		Feed:    st.Feed,
		Limits:  st.Limits,
	}
	line, err := json.Marshal(settings)
	if err == nil {
		err = emit(rulefile.AppendStreamSettings(nil, st.Name, line))
	}
	if err == nil {
		err = lists.writeAll(ctx, st.ID, st.Name)
	}
	for after, more := "", true; more && err == nil; {
		var rules []rulefile.Rule
		rules, err = s.Streams.Rules(ctx, st.ID, after, exportStep)
		for i := 0; i < len(rules) && err == nil; i++ {
			line = rulefile.AppendStreamRule(line[:0], st.Name, rules[i])
			after = rules[i].ID
			err = cmp.Or(lists.ensureListsOf(st.Name, rules[i]), emit(line))
		}
		more = len(rules) == exportStep
	}
	return err
}
