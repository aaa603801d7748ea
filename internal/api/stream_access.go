package api

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/stream"
)

// keepOperatorSettings is for a PUT by a tied key. Settings that only an untied key may choose stay as they are if the
// request leaves them out or repeats them, and any other value is refused.
func (s *Server) keepOperatorSettings(
	ctx context.Context, key *auth.Key, name string, sent *streamRequest, next *stream.Settings,
) error {
	old, err := s.Streams.SettingsForTiedKey(ctx, name)
	if err != nil {
		return err
	}
	next.IfFeed = old.IfFeed

	if sent.Enrich != nil && !slices.Equal(slices.Compact(slices.Sorted(slices.Values(sent.Enrich))), old.Enrich) {
		return settingForbidden("enrich")
	}
	next.Enrich = old.Enrich

	if sent.Limits != nil && next.Limits != old.Limits {
		return settingForbidden("limits")
	}
	next.Limits = old.Limits

	operatorsFeed := old.Feed != "" && !key.HasFeed(old.Feed)
	switch {
	case operatorsFeed && (sent.Feed == nil || *sent.Feed == old.Feed):
		next.Feed = old.Feed
	case next.Feed != "" && !key.HasFeed(next.Feed):
		return middleware.FeedForbidden(next.Feed)
	case operatorsFeed:
		return settingForbidden("feed")
	}
	return nil
}

func settingForbidden(field string) error {
	return fault.New(fault.Forbidden, "setting_forbidden",
		"Only the server's operator can change this stream's %q. Leave it out, and it stays as it is.", field)
}
