package api

import (
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/base/fault"
)

// startupPatience is how long a request waits for the server to open its data. It is less than the time that a client
// has to send a request.
const startupPatience = 5 * time.Second

// Startup answers for a server from the moment that it listens. While the server opens its data, which an upgrade can
// make slow, it says that the process is alive and holds or refuses all else.
type Startup struct {
	logger *slog.Logger
	once   sync.Once
	ended  chan struct{}
	routes http.Handler
}

// NewStartup returns the handler of a server that is not open yet.
func NewStartup(logger *slog.Logger) *Startup {
	return &Startup{logger: logger, ended: make(chan struct{})}
}

// End passes all requests on to routes, those that are waiting too. With nil, they are refused. Only the first call
// counts.
func (s *Startup) End(routes http.Handler) {
	s.once.Do(func() {
		s.routes = routes
		close(s.ended)
	})
}

func (s *Startup) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if routes := s.open(); routes != nil {
		routes.ServeHTTP(w, r)
		return
	}
	if r.URL.Path == "/healthz" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"status":"ok"}`) // the client has gone
		return
	}
	if r.URL.Path != "/readyz" {
		select {
		case <-s.ended:
		case <-time.After(startupPatience):
		case <-r.Context().Done():
		}
	}
	if routes := s.open(); routes != nil {
		routes.ServeHTTP(w, r)
		return
	}
	respond.Send(w, respond.ProblemFor(r.Context(), s.logger, fault.New(fault.Unavailable, "starting",
		"The server is still opening its data, and has done nothing with this request. Send it again shortly.")))
}

// open returns nil until End has been given the routes.
func (s *Startup) open() http.Handler {
	select {
	case <-s.ended:
		return s.routes
	default:
		return nil
	}
}
