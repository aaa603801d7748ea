package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/ops/backup"
)

const bytesType = "application/octet-stream"

// BackupParts are what backups read.
type BackupParts struct {
	Backups *backup.Taker
}

func (s *Server) addBackupRoutes() {
	op := route.Operation("get-backup", "GET /v1/backup", "Take a backup")
	op.Description = "One file for millrace restore, with all that was acknowledged before the request. " +
		"It holds secrets. If it cannot be finished, the connection is broken."
	op.Parameters = []*huma.Param{route.Param("query", "skip_archive", huma.TypeBoolean, "Leave out the archive's files.")}
	op.Responses = map[string]*huma.Response{"200": {
		Description: "The backup.",
		Content:     route.Content(bytesType, &huma.Schema{Type: huma.TypeString, Format: "binary"}),
	}}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Admin)}, s.getBackup)
}

func (s *Server) getBackup(w http.ResponseWriter, r *http.Request) error {
	skipArchive, err := route.BoolQuery(r, "skip_archive", false)
	if err != nil {
		return err
	}
	return s.serveDownload(w, r, bytesType, func(ctx context.Context, out io.Writer) error {
		return s.Backups.Take(ctx, out, skipArchive)
	})
}

// serveDownload sends a reply of any length. If write fails once part of it has
// gone, the connection is broken, so that no client takes that part for the whole.
func (s *Server) serveDownload(
	w http.ResponseWriter, r *http.Request, contentType string, write func(context.Context, io.Writer) error,
) error {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	if r.Method == http.MethodHead {
		return nil
	}
	ctx, end := s.Sessions.Begin(r.Context())
	defer end()
	control := http.NewResponseController(w)
	begun := false
	stop := middleware.AfterFunc(ctx, func() { _ = control.SetWriteDeadline(time.Now().Add(middleware.CloseTimeout)) })
	defer stop()
	err := write(ctx, writerFunc(func(p []byte) (int, error) {
		_ = control.SetWriteDeadline(time.Now().Add(middleware.ReplyTimeout))
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		begun = true
		n, err := w.Write(p)
		return n, sink.BlameClient(err)
	}))
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil || !begun {
		return err
	}
	if _, gone := errors.AsType[sink.ClientError](err); !gone && r.Context().Err() == nil {
		s.Logger.ErrorContext(ctx, "a download was broken off", "path", r.URL.Path, "error", err)
	}
	_ = control.Flush() // without the headers, a client could only say that there was no answer
	panic(http.ErrAbortHandler)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
