package api

import (
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
)

// Insight is what an operator asks about a running server. Each answer is sampled, or worked out
// when it is asked for, so that matching and delivery do nothing for it.
func insightRoute(id, method, path, summary, description string) route.Route {
	rt := route.Route{Operation: route.Operation(id, method+" /v1/insight"+path, summary), Scopes: route.Scopes(auth.Admin)}
	rt.Description = description
	return rt
}

func (s *Server) addInsightRoutes() {
	router.Handle(s.Router, insightRoute("list-nodes", "GET", "/nodes", "List the nodes, and the shards that each holds",
		""), s.listNodes)
	s.addHistoryRoute()
	s.addRuleInsightRoutes()
	s.addSpotlightInsightRoutes()
}
