package api

import (
	"context"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/store/feeds"
)

type feedList struct {
	Feeds []feedSettings `json:"feeds" doc:"By name."`
	Next  string         `json:"next,omitempty" doc:"Absent on the last page."`
}

func (s *Server) listFeeds(_ context.Context, in *struct {
	ID string `query:"id" doc:"Only this feed, which is listed even if it has no settings."`
	Page
}) (*reply[feedList], error) {
	if err := route.CheckID(in.ID); err != nil {
		return nil, err
	}
	if in.ID != "" {
		return &reply[feedList]{feedList{Feeds: []feedSettings{s.describeFeed(s.Feeds.Get(in.ID))}}}, nil
	}
	page, next, err := slicePage(OptionalPage(in.Page), s.Feeds.Declared(), func(f feeds.Feed) string { return f.Name })
	return &reply[feedList]{feedList{wire.Map(page, s.describeFeed), next}}, err
}
