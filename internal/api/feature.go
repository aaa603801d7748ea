package api

import (
	"context"
	"net/http"
)

// Export declares GET /v1/export/{Name}, by which an admin downloads a feature's data as JSON lines.
type Export struct {
	Name, Summary, Description string
	// Write passes each line to emit, without its ending. The required projections have caught up by then, and it
	// must itself wait for any other that it reads.
	Write func(ctx context.Context, emit func(line []byte) error) error
}

// AddExport adds an export's route.
func (s *Server) AddExport(e Export) {
	s.addExport(e.Name, e.Summary, e.Description, func(ctx context.Context, _ http.Header, emit func([]byte) error) error {
		return e.Write(ctx, emit)
	})
}
