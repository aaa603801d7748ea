package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/poststore"
)

// replyTimeout bounds how long a client may take to receive a reply, or one write of a stream.
const replyTimeout = 5 * time.Minute

// route declares an operation.
type route struct {
	huma.Operation
	// scopes lists those of which a key needs one. Only an open route has none.
	scopes []auth.Scope
	open   bool
	// own marks a route about this process alone. Any node answers it, even one that is cut off from the others.
	own bool
	// forUser also opens the route to a token of the user in its path, from any web page.
	forUser bool
	// secretOf, if set, names the feed whose secret opens the route.
	secretOf func(*http.Request) (poststore.Feed, error)
	// bodyLimit, if set, has the body read and checked as JSON text before the handler runs.
	bodyLimit int64
}

func operation(id, pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary}
}

func scopes(s ...auth.Scope) []auth.Scope { return s }

func (rt *route) security() (ways []map[string][]string) {
	for _, scope := range rt.scopes {
		ways = append(ways, map[string][]string{"bearer": {string(scope)}}, map[string][]string{"basic": {string(scope)}})
	}
	if rt.forUser {
		ways = append(ways, map[string][]string{"token": {}})
	}
	return ways
}

func (s *Server) declare(rt *route) (pattern string) {
	pattern = rt.Method + " " + rt.Path
	if rt.open == (len(rt.scopes) > 0) {
		panic("api: " + pattern + " must be open or have scopes")
	}
	rt.Security = rt.security()
	if rt.forUser {
		s.mux.HandleFunc(http.MethodOptions+" "+rt.Path, preflight)
	}
	rt.MaxBodyBytes, rt.BodyReadTimeout = -1, -1 // readBody has seen to both
	s.routes[pattern] = rt
	return pattern
}

// handle adds a route whose input and output huma maps to structs.
func handle[In, Out any](s *Server, rt route, handler func(context.Context, *In) (*Out, error)) {
	s.declare(&rt)
	huma.Register(s.huma, rt.Operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, s.problemFor(ctx, err)
		}
		return out, nil
	})
}

// handleRaw adds a route that does its own reading and writing. It returns an error only if it has written nothing.
func (s *Server) handleRaw(rt route, handler func(http.ResponseWriter, *http.Request) error) {
	pattern := s.declare(&rt)
	s.document(&rt.Operation)
	guardedMux{s}.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := handler(w, r); err != nil {
			s.writeProblem(w, r, err)
		}
	})
}

// guardedMux puts each handler behind what its route declares.
type guardedMux struct{ *Server }

func (m guardedMux) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	rt := m.routes[pattern]
	m.mux.HandleFunc(pattern, func(inner http.ResponseWriter, r *http.Request) {
		w := &statusWriter{ResponseWriter: inner}
		defer m.metrics.observe(rt.OperationID, w, time.Now())
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if rt.forUser {
			allowAnyOrigin(w.Header())
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(bodyTimeout + replyTimeout))

		err := m.joinIn(rt, r)
		if err == nil {
			r, err = m.authorise(rt, r)
		}
		if err == nil && rt.bodyLimit > 0 {
			var release func()
			release, err = m.readBody(w, r, rt.bodyLimit)
			defer release()
		}
		if err != nil {
			m.writeProblem(w, r, err)
			return
		}
		handler(w, r)
	})
}

// noRoute answers for the mux, whose own refusals are not problems.
func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); s.routes[pattern] != nil {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		s.writeProblem(w, r, fault.New(fault.NotFound, "route_not_found",
			"There is no such route. GET /openapi.json lists them."))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.writeProblem(w, r, newProblem(http.StatusMethodNotAllowed, "method_not_allowed",
		"This path takes "+strings.Join(allowed, ", ")+"."))
}
