package api

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// pageSource is a list, or a search if that is set. The list then has only its viewer.
type pageSource struct {
	timeline.List
	search *search.Query
	// ranking is set for the first page of a ranked list, and order for a later one.
	ranking *ranking.Ranking
	order   ranking.Order
}

// openSource is openPage for a list that may be ranked.
func (s *Server) openSource(
	r *http.Request, query url.Values, source *pageSource, limit int,
) (span eventlog.Span, _ int, err error) {
	name := query.Get("rank")
	cursor := query.Get("cursor")
	if name == "" && !strings.Contains(cursor, rankMark) {
		return s.openPage(r, query, limit)
	}
	switch {
	case query.Get("after") != "":
		err = fault.New(fault.Malformed, "invalid_request",
			"A ranked list is not in order of time, so it takes no after. Read its first page again, or leave out rank.")
	case cursor == "":
		source.ranking, err = s.Rankings.Get(r.Context(), name)
	default:
		source.order, err = s.parseRankCursor(cursor)
	}
	if err != nil {
		return span, 0, err
	}
	query = maps.Clone(query)
	query.Del("cursor")
	return s.openPage(r, query, limit)
}

func (s *Server) parseRankCursor(cursor string) (ranking.Order, error) {
	data, err := s.parseLongCursor(cursor, rankMark)
	if err != nil {
		return nil, err
	}
	order, ok := ranking.ParseOrder(data)
	if !ok || len(order) == 0 {
		return nil, errInvalidNext()
	}
	return order, nil
}

func hasNext(page *timeline.Page) bool { return page.Next != 0 || len(page.Rest) > 0 }

// appendNext appends the cursor of the page after one that hasNext.
func (s *Server) appendNext(dst []byte, page *timeline.Page, span eventlog.Span) []byte {
	if len(page.Rest) > 0 {
		return s.appendLongCursor(dst, page.Newest, rankMark, page.Rest.Append(nil))
	}
	return s.appendListCursor(dst, page.Next, directionOf(span))
}

// readSource passes a page to use, which must not keep it.
func (s *Server) readSource(
	ctx context.Context, source pageSource, span eventlog.Span, limit int, use func(*timeline.Page) error,
) (err error) {
	if source.ranking != nil {
		if source.order, err = s.rank(ctx, source); err != nil {
			return err
		}
	}
	switch {
	case source.ranking != nil || source.order != nil:
		return s.readRanked(ctx, source, limit, use)
	case source.search == nil:
		return s.Timelines.Read(ctx, source.List, span, limit, use)
	}
	return s.readSearchPage(ctx, source, span, limit, func(page *timeline.Page) error {
		if !source.Bare {
			if err := s.Timelines.Complete(ctx, source.Viewer, page.Items); err != nil {
				return err
			}
		}
		return use(page)
	})
}

func (s *Server) readRanked(ctx context.Context, source pageSource, limit int, use func(*timeline.Page) error) error {
	q := source.search
	if q == nil {
		return s.Timelines.ReadRanked(ctx, source.List, source.order, limit, use)
	}
	source.Searched = true
	source.WithPrivate = q.WithPrivate
	return s.Timelines.ReadRanked(ctx, source.List, source.order, limit, func(page *timeline.Page) error {
		if err := s.Search.AddHighlights(ctx, *q, page.Items); err != nil {
			return refusalOf(*q, err)
		}
		return use(page)
	})
}

func (s *Server) rank(ctx context.Context, source pageSource) (order ranking.Order, err error) {
	if source.search == nil {
		return s.Timelines.Ranked(ctx, source.List, source.ranking, s.Now())
	}
	candidates := *source.search
	candidates.ToRank = true
	source.search = &candidates
	all := eventlog.Span{Before: eventlog.MaxKey}
	err = s.readSearchPage(ctx, source, all, ranking.MaxCandidates, func(page *timeline.Page) (err error) {
		order, err = s.Timelines.Rank(ctx, source.Viewer, page.Items, source.ranking, s.Now())
		return err
	})
	return order, err
}
