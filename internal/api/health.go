package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
)

type health struct {
	Status string `json:"status" enum:"ok" doc:"Any other state is answered with 503 and a problem."`
}

func (s *Server) addHealthRoutes() {
	op := route.Operation("get-health", "GET /healthz", "Check that the process is up")
	router.Handle(s.Router, route.Route{Operation: op, Open: true, Local: true}, getHealth)

	op = route.Operation("get-readiness", "GET /readyz", "Check that the server takes posts")
	router.Handle(s.Router, route.Route{Operation: op, Open: true, Local: true}, s.getReadiness)
}

func getHealth(context.Context, *struct{}) (*reply[health], error) {
	return &reply[health]{health{"ok"}}, nil
}

func (s *Server) getReadiness(ctx context.Context, _ *struct{}) (*reply[health], error) {
	switch {
	case s.Sessions.Draining().Err() != nil:
		return nil, eventlog.Stopping()
	case s.Sequencer.DiskSpace() != eventlog.DiskFine:
		return nil, eventlog.NoSpace()
	case s.Node != nil && s.Node.IsCutOff():
		return nil, fault.New(fault.Unavailable, "database_unavailable",
			"This node cannot reach a database that the others can. Use another node.")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return &reply[health]{health{"ok"}}, s.Barrier.Pass(ctx)
}
