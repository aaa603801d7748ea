package api

import (
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
)

// insightRoute declares a route that tells an operator about the running server. Each answer is sampled or computed on
// request, so that matching and delivery do no work for it.
func insightRoute(id, method, path, summary, description string) route.Route {
	rt := adminRoute(id, method+" /v1/insight"+path, summary, 0)
	rt.Description = description
	return rt
}

func (s *Server) addInsightRoutes() {
	rt := insightRoute("list-nodes", "GET", "/nodes", "List the nodes, and the shards that each holds", "")
	router.Handle(s.Router, rt, s.listNodes)
	s.addHistoryRoute()
	s.addPostTotalRoute()
	s.addRuleInsightRoutes()
	s.addSpotlightInsightRoutes()
}
