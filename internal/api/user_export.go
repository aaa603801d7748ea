package api

import (
	"bufio"
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
)

// UserExport writes what one feature has stored about a user. authors are the user and then their identities. The
// required projections have caught up by then, and it must itself wait for any other that it reads.
type UserExport func(ctx context.Context, authors []string, out *UserLines) error

// AddUserExport adds a feature's part to the export of a user. A feature that stores anything about users calls it
// when it adds its routes.
func (s *Server) AddUserExport(part UserExport) { s.userExports = append(s.userExports, part) }

// UserLines takes the lines of a user's export. Each is {"type":T,T:{…}}.
type UserLines struct {
	out  *bufio.Writer
	line []byte
}

// WriteJSON writes a line whose value is encoded already.
func (l *UserLines) WriteJSON(kind string, value []byte) error {
	l.line = input.AppendString(append(l.line[:0], `{"type":`...), kind)
	l.line = input.AppendString(append(l.line, ','), kind)
	l.line = append(append(l.line, ':'), value...)
	_, err := l.out.Write(append(l.line, "}\n"...))
	return err
}

// WriteUserLine writes a line of a user's export.
func WriteUserLine[T any](l *UserLines, kind string, value T) error {
	encoded, err := json.Marshal(value, input.Lenient...)
	if err != nil {
		return err
	}
	return l.WriteJSON(kind, encoded)
}

func (s *Server) addUserExportRoute() {
	op := route.Operation("export-user", "GET "+userPath+"/export", "Export all that is stored about a user")
	op.Description = `Each line has a "type", and a field of that name. Their linked identities' data is there too. ` +
		"If the export cannot be finished, the connection is broken."
	op.Parameters = []*huma.Param{userParam()}
	op.Responses = map[string]*huma.Response{"200": {
		Description: "JSON lines.",
		Content:     route.Content(sink.LinesType, &huma.Schema{Type: huma.TypeObject}),
	}}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsOwn}, s.exportUser)
}

func (s *Server) exportUser(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	return s.serveDownload(w, r, sink.LinesType, func(ctx context.Context, out io.Writer) error {
		if err := s.SharedStage.SyncAll(ctx); err != nil {
			return err
		}
		authors, err := s.Users.Authors(ctx, user)
		if err != nil {
			return err
		}
		lines := &UserLines{out: bufio.NewWriterSize(out, 64<<10)}
		for _, part := range s.userExports {
			if err := part(ctx, authors, lines); err != nil {
				return err
			}
		}
		return lines.out.Flush()
	})
}
