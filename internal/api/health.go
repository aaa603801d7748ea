package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/eventlog"
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *Server) addHealthRoutes() {
	ok := &reply[health]{health{"ok"}}
	router.Handle(s.Router, route.Route{
		Operation: route.Operation("get-health", "GET /healthz", "Check that the process is up"),
		Open:      true,
		Local:     true,
	},
		func(context.Context, *struct{}) (*reply[health], error) { return ok, nil })

	router.Handle(s.Router, route.Route{
		Operation: route.Operation("get-readiness", "GET /readyz", "Check that the server takes posts"),
		Open:      true,
		Local:     true,
	},
		func(ctx context.Context, _ *struct{}) (*reply[health], error) {
			switch {
			case s.Sessions.Draining().Err() != nil:
				return nil, eventlog.Stopping()
			case s.Sequencer.DiskSpace() != eventlog.DiskFine:
				return nil, eventlog.NoSpace()
			}
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return ok, s.Barrier.Pass(ctx)
		})
}
