package api

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

// readPage passes a page of a list to use. A feed's secret URL may be given to anyone, so a request that has only that
// is not shown what is labelled "!no-unauthenticated", or is from a Bluesky account that may be.
func (s *Server) readPage(
	r *http.Request, source pageSource, span eventlog.Span, limit int, use func(*timeline.Page) error,
) error {
	ctx := r.Context()
	if middleware.KeyOf(ctx) != middleware.FeedReader {
		return s.readSource(ctx, source, span, limit, use)
	}
	// The page is read again after a lookup, so that its memory is not held while another server is waited for.
	for lookedUp := false; ; lookedUp = true {
		reader := loggedOutReader{server: s, noted: map[string]bool{}}
		answered := false
		err := s.readSource(ctx, source, span, limit, func(page *timeline.Page) error {
			shown, err := reader.filter(page)
			if err != nil || len(reader.unknown) > 0 && !lookedUp {
				return err
			}
			answered = true
			return use(shown)
		})
		if err != nil || answered {
			return err
		}
		s.Sources.Accounts().LookUp(ctx, reader.unknown)
	}
}

// loggedOutReader filters one page, and notes the Bluesky accounts that it had to leave out as unknown.
type loggedOutReader struct {
	server  *Server
	unknown []string
	noted   map[string]bool
}

func (l *loggedOutReader) filter(page *timeline.Page) (*timeline.Page, error) {
	shown := *page
	shown.Items = nil
	for _, item := range page.Items {
		body, err := l.server.Posts.ForLoggedOut([]byte(item.Post), l.needsKey)
		if err != nil {
			return nil, err
		}
		item.Post = string(body)
		for _, other := range []*string{&item.Parent, &item.Quoted} {
			if *other, err = l.filterReference(*other); err != nil {
				return nil, err
			}
		}
		item.Reasons = slices.DeleteFunc(slices.Clone(item.Reasons), func(reason timeline.Reason) bool {
			return l.needsKey(reason.Reposter, reason.RepostID)
		})
		if body != nil && len(item.Reasons) > 0 {
			shown.Items = append(shown.Items, item)
		}
	}
	return &shown, nil
}

// filterReference returns an item's parent or quoted post as it may be shown.
func (l *loggedOutReader) filterReference(body string) (string, error) {
	if native.Member(body, "author") == "" {
		return body, nil // there is none, or it is unavailable already
	}
	shown, err := l.server.Posts.ForLoggedOut([]byte(body), l.needsKey)
	if err != nil || shown != nil {
		return string(shown), err
	}
	return `{"id":` + native.Member(body, "id") + `,"unavailable":true}`, nil
}

// validDID keeps an id that an AppView would refuse from failing the lookup of others.
var validDID = regexp.MustCompile(`^did:[a-z]+:[\w.:%-]*[\w.-]$`)

// needsKey reports whether a post or a repost is withheld on account of its author.
func (l *loggedOutReader) needsKey(author, id string) bool {
	if l.server.Posts.LabelsOf(author)&poststore.NoUnauthenticated != 0 {
		return true
	}
	if !strings.HasPrefix(id, poststore.BlueskyScheme) {
		return false
	}
	open, known := l.server.Sources.Accounts().IsOpen(author)
	if !known && !l.noted[author] && validDID.MatchString(author) {
		l.noted[author] = true
		l.unknown = append(l.unknown, strings.Clone(author))
	}
	return !open
}
