package api

import (
	"net/http"
	"slices"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

// readPage passes a page of a list to use. A feed's secret URL may be given to anyone, so a request that has only that
// is not shown what is labelled "!no-unauthenticated".
func (s *Server) readPage(
	r *http.Request, source pageSource, span eventlog.Span, limit int, use func(*timeline.Page) error,
) error {
	if source.search != nil {
		return s.readSearchPage(r.Context(), source, span, limit, use)
	}
	list := source.List
	if middleware.KeyOf(r.Context()) != middleware.FeedReader {
		return s.Timelines.Read(r.Context(), list, span, limit, use)
	}
	return s.Timelines.Read(r.Context(), list, span, limit, func(page *timeline.Page) error {
		shown := *page
		shown.Items = nil
		for _, item := range page.Items {
			body, err := s.Posts.ForLoggedOut([]byte(item.Post))
			if err != nil {
				return err
			}
			item.Post = string(body)
			item.Reasons = slices.DeleteFunc(slices.Clone(item.Reasons), func(reason timeline.Reason) bool {
				return s.Posts.LabelsOf(reason.Reposter)&poststore.NoUnauthenticated != 0
			})
			if body != nil && len(item.Reasons) > 0 {
				shown.Items = append(shown.Items, item)
			}
		}
		return use(&shown)
	})
}
