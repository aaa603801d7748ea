package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *Server) addHealthRoutes() {
	ok := &reply[health]{health{"ok"}}
	handle(s, route{
		Operation: operation("get-health", "GET /healthz", "Check that the process is up"),
		open:      true,
		own:       true,
	},
		func(context.Context, *struct{}) (*reply[health], error) { return ok, nil })

	handle(s, route{
		Operation: operation("get-readiness", "GET /readyz", "Check that the server takes posts"),
		open:      true,
		own:       true,
	},
		func(ctx context.Context, _ *struct{}) (*reply[health], error) {
			switch {
			case s.draining.Err() != nil:
				return nil, eventlog.Stopping()
			case s.Sequencer.DiskSpace() != eventlog.DiskFine:
				return nil, eventlog.NoSpace()
			}
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return ok, s.Barrier.Pass(ctx)
		})
}
