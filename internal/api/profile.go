package api

import (
	"net/http"
	"net/http/pprof"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
)

const maxProfileSeconds = 600

func (s *Server) addProfileRoute() {
	op := route.Operation("get-profile", "GET /debug/pprof/{profile}", "Take a profile, for go tool pprof")
	op.Parameters = []*huma.Param{
		route.Param("path", "profile", huma.TypeString, "profile (CPU), heap, allocs or goroutine."),
		route.Param("query", "seconds", huma.TypeInteger,
			"How long to record the CPU for. The default is 30, and the most 600."),
	}
	op.Responses = map[string]*huma.Response{"200": {Description: "The profile."}}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Admin), Local: true}, getProfile)
}

func getProfile(w http.ResponseWriter, r *http.Request) error {
	if seconds, _ := strconv.ParseFloat(r.URL.Query().Get("seconds"), 64); seconds > maxProfileSeconds {
		return fault.New(fault.Invalid, "invalid_request", "Write seconds as a whole number up to %d.", maxProfileSeconds)
	}
	if name := r.PathValue("profile"); name == "profile" {
		pprof.Profile(w, r)
	} else {
		pprof.Handler(name).ServeHTTP(w, r)
	}
	return nil
}
