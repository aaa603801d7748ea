package api

import "github.com/millrace/millrace/internal/auth"

// Insight is what an operator asks about a running server. Each answer is sampled, or worked out
// when it is asked for, so that matching and delivery do nothing for it.
func insightRoute(id, method, path, summary, description string) route {
	rt := route{Operation: operation(id, method+" /v1/insight"+path, summary), scopes: scopes(auth.Admin)}
	rt.Description = description
	return rt
}

func (s *Server) addInsightRoutes() {
	handle(s, insightRoute("list-nodes", "GET", "/nodes", "List the nodes, and the shards that each holds", ""), s.listNodes)
	s.addHistoryRoute()
	s.addRuleInsightRoutes()
	s.addSpotlightInsightRoutes()
}
