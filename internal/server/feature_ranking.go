package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// rankingFeature is rankings and trends.
func rankingFeature() Feature { return Feature{Name: "ranking", Open: openRanking} }

func openRanking(_ context.Context, e *Engine) (_ Hooks, err error) {
	e.Trends = search.NewTrends(e.Search, e.Reactions.Store, e.Intake.Parties(), e.Now)
	e.Rankings, err = ranking.NewCatalog(e.DB, e.Announce)
	return Hooks{
		Invalidate: func(_ context.Context, stale projection.Invalidations) error {
			if stale.Has(ranking.Topic) || MissedAnnouncements(stale) {
				e.Rankings.Invalidate()
			}
			return nil
		},
		Routes: func(s *api.Server) {
			api.RankingRoutes(s)
			api.TrendRoutes(s)
		},
	}, err
}
