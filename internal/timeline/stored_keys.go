package timeline

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// FeedWindow is a part of a feed: its keys from since until before until.
type FeedWindow struct {
	Feed         poststore.Feed
	since, until eventlog.SortKey
}

// storedKeys returns the first count distinct keys of some feeds and windows together, within a span and in its order.
// It reads none of the keys that an emptied feed once had.
func (s *Service) storedKeys(
	ctx context.Context, whole []poststore.Feed, windows []FeedWindow, span eventlog.Span, count int,
) ([]eventlog.SortKey, error) {
	if s.named.AnyEmptied() {
		whole, windows = s.aboveFloors(whole, slices.Clone(windows))
	}
	keys, err := s.posts.Keys(ctx, whole, span, count)
	if err != nil {
		return nil, err
	}
	for _, window := range windows {
		within := span
		within.After = max(span.After, window.since-1)
		within.Before = min(span.Before, window.until)
		if within.After+1 >= within.Before {
			continue
		}
		more, err := s.posts.Keys(ctx, []poststore.Feed{window.Feed}, within, count)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	if len(windows) == 0 {
		return keys, nil
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	if !span.Forward {
		slices.Reverse(keys)
	}
	return keys[:min(len(keys), count)], nil
}

// aboveFloors replaces each emptied feed by a window above its floor, and by its index of backdated posts.
func (s *Service) aboveFloors(all []poststore.Feed, windows []FeedWindow) ([]poststore.Feed, []FeedWindow) {
	whole := slices.Clone(all)
	for i, feed := range whole {
		if feed.Kind() != poststore.Named {
			continue
		}
		if state := s.named.Get(feed.Name()); state.Floor != 0 {
			windows = append(windows, FeedWindow{feed, state.Floor, eventlog.MaxKey})
			whole[i] = state.Backdated()
		}
	}
	return whole, windows
}
