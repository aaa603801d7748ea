package server

import (
	"context"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/search"
)

func searchFeature() Feature { return Feature{Name: "search", Open: openSearch} }

func openSearch(_ context.Context, e *Engine) (Hooks, error) {
	e.Search = search.New(e.Posts, e.Timelines, e.config.SearchTime)
	return Hooks{Routes: api.SearchRoutes}, nil
}
