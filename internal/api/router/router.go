// Package router serves declared routes. It puts each behind the checks that it declares, and describes it in the
// OpenAPI document.
package router

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
)

// Config is what the checks before a handler need.
type Config struct {
	Version string
	Logger  *slog.Logger
	Now     func() time.Time
	Keys    *auth.Keyring
	// DiskSpace says which writes there is room for.
	DiskSpace func() eventlog.DiskSpace
	// Node and Barrier are nil on a standalone server.
	Node    *cluster.Node
	Barrier *cluster.Barrier
}

// Router is the handler for all routes.
type Router struct {
	Sessions *middleware.Sessions
	Bodies   *middleware.Bodies
	Metrics  *middleware.Metrics
	// OwnEventTypes are those of the server's own events, for the OpenAPI document.
	OwnEventTypes []string
	// CheckUser refuses the user of a token, if they were erased. Whatever adds the route that makes tokens sets it.
	CheckUser func(ctx context.Context, user string) error

	config    Config
	customers middleware.Customers
	mux       *http.ServeMux
	huma      huma.API
	routes    map[string]*route.Route // by pattern
}

// New returns a router whose only route is the OpenAPI document.
func New(config Config) *Router {
	s := &Router{
		Sessions: middleware.NewSessions(config.Logger, config.Now),
		Bodies:   middleware.NewBodies(config.Now),
		Metrics:  middleware.NewMetrics(),
		config:   config,
		mux:      http.NewServeMux(),
		routes:   map[string]*route.Route{},
	}
	respond.ConfigureHuma()
	s.huma = humago.New(guardedMux{s}, humaConfig(config.Version))
	s.OpenAPI().OnAddOperation = []huma.AddOpFunc{s.noteParameters}
	s.mux.HandleFunc("/", s.noRoute)
	s.addOpenAPIRoute()
	return s
}

func (s *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if middleware.IsCrowded(r) {
		if _, pattern := s.mux.Handler(r); s.routes[pattern] == nil || s.routes[pattern].EffectOf == nil {
			respond.Send(w, middleware.RefuseCrowded(w))
			return
		}
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Router) declare(rt *route.Route) (pattern string) {
	pattern = rt.Method + " " + rt.Path
	if rt.Open == (len(rt.Scopes) > 0) {
		panic("api: " + pattern + " must be open or have scopes")
	}
	rt.Security = rt.SecurityRequirements()
	// ReadJSON applies these limits, so huma must not.
	rt.MaxBodyBytes = -1
	rt.BodyReadTimeout = -1
	s.routes[pattern] = rt
	return pattern
}

// noteParameters gives a route the parameters that huma has found in the tags of its handler's input.
func (s *Router) noteParameters(_ *huma.OpenAPI, op *huma.Operation) {
	if rt := s.routes[op.Method+" "+op.Path]; rt != nil {
		rt.Parameters = op.Parameters
	}
}

// Handle adds a route whose input and output huma maps to structs.
func Handle[In, Out any](s *Router, rt route.Route, handler func(context.Context, *In) (*Out, error)) {
	s.declare(&rt)
	if len(rt.Responses) > 1 {
		s.describeErrors(&rt.Operation) // huma takes a second reply for an error, and then describes none
	}
	huma.Register(s.huma, rt.Operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, respond.ProblemFor(ctx, s.config.Logger, err)
		}
		return out, nil
	})
}

// HandleRaw adds a route that does its own reading and writing. It returns an error only if it has written nothing.
func (s *Router) HandleRaw(rt route.Route, handler func(http.ResponseWriter, *http.Request) error) {
	pattern := s.declare(&rt)
	s.document(&rt.Operation)
	guardedMux{s}.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := handler(w, r); err != nil {
			s.writeProblem(w, r, err)
		}
	})
}

// HandleUndeclared adds a handler that makes its own checks, and that the OpenAPI document leaves out.
func (s *Router) HandleUndeclared(pattern string, handler http.HandlerFunc) {
	s.mux.HandleFunc(pattern, handler)
}

// AwaitCluster has a request wait until this node has applied every change that another has acknowledged.
func (s *Router) AwaitCluster(rt *route.Route, r *http.Request) error {
	if rt.Local || s.config.Node == nil {
		return nil
	}
	if !s.config.Node.Has(cluster.Web) {
		return fault.New(fault.NotFound, "route_not_found",
			"This node lacks the role web, so it serves only its health and metrics. Ask a node that has it.")
	}
	return s.config.Barrier.Pass(r.Context())
}

func (s *Router) writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	respond.Send(w, respond.ProblemFor(r.Context(), s.config.Logger, err))
}

// guardedMux puts each handler behind what its route declares.
type guardedMux struct{ *Router }

func (m guardedMux) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	rt := m.routes[pattern]
	m.mux.HandleFunc(pattern, func(inner http.ResponseWriter, r *http.Request) {
		w := &middleware.StatusWriter{ResponseWriter: inner}
		defer m.Metrics.Observe(rt.OperationID, w, time.Now())
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if rt.TakesTokens() {
			middleware.AllowAnyOrigin(w.Header())
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(middleware.BodyTimeout + middleware.ReplyTimeout))

		if err := m.serve(rt, handler, w, r); err != nil {
			m.writeProblem(w, r, err)
		}
	})
}

// serve makes the checks that a route declares, in order, and then calls its handler.
func (s *Router) serve(rt *route.Route, handler http.HandlerFunc, w *middleware.StatusWriter, r *http.Request) error {
	if err := s.AwaitCluster(rt, r); err != nil {
		return err
	}
	r, err := middleware.Authorize(s.config.Keys, rt, r)
	if err != nil {
		return err
	}
	if err := middleware.CheckQuery(rt, r.URL.RawQuery); err != nil {
		return err
	}
	if user := middleware.ScopedUser(r); user != "" {
		if err := s.CheckUser(r.Context(), user); err != nil {
			return err
		}
		middleware.FixViewer(r, user)
	}
	// Many routes write straight to SQL, which on a full disk takes a small write or not, by chance.
	if s.config.DiskSpace() == eventlog.DiskFull && rt.NeedsRoom() {
		return eventlog.NoSpace()
	}
	if err := middleware.ChargeUser(s.config.Keys, rt, w, r); err != nil {
		return err
	}
	// Past a limit on open requests, one that may be a removal is refused only once its body has shown that it is none.
	leave, tooMany := s.customers.Admit(r)
	if tooMany != nil && rt.EffectOf != nil {
		leave = s.customers.AdmitRemoval(r)
	}
	if tooMany != nil && leave == nil {
		return tooMany
	}
	if leave != nil {
		defer leave()
	}
	if rt.BodyLimit > 0 {
		release, err := s.Bodies.ReadJSON(w, r, rt.BodyLimit)
		defer release()
		if err != nil {
			return err
		}
	}
	if rt.EffectOf != nil && (tooMany != nil || middleware.IsCrowded(r)) && rt.EffectOf(r, middleware.BodyOf(r)) != route.Removes {
		if tooMany != nil {
			return tooMany
		}
		return middleware.RefuseCrowded(w)
	}
	refund, err := middleware.Charge(s.config.Keys, rt, w, r)
	if err != nil {
		return err
	}
	handler(w, r)
	if refund != nil && w.Refused() {
		refund()
	}
	return nil
}

// noRoute replaces the mux's own 404 and 405, which are plain text. It also answers browsers' preflights.
func (s *Router) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	takesTokens := false
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); s.routes[pattern] != nil {
			allowed = append(allowed, method)
			takesTokens = takesTokens || s.routes[pattern].TakesTokens()
		}
	}
	if takesTokens && r.Method == http.MethodOptions {
		middleware.Preflight(w, r)
		return
	}
	if len(allowed) == 0 {
		s.writeProblem(w, r, fault.New(fault.NotFound, "route_not_found",
			"There is no such route. GET /openapi.json lists them."))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.writeProblem(w, r, respond.NewProblem(http.StatusMethodNotAllowed, "method_not_allowed",
		"This path takes "+strings.Join(allowed, ", ")+"."))
}
