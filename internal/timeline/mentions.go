package timeline

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Mentions returns where the posts that mention the viewer are listed: all those of their ids, and those of each handle
// for as long as they held it.
func (v *Viewer) Mentions(ctx context.Context) (windows []FeedWindow, err error) {
	tenures, err := v.service.users.TenuresOfUser(ctx, v.view.user)
	if err != nil {
		return nil, err
	}
	add := func(name string) {
		windows = append(windows, FeedWindow{poststore.MentionFeed(name), 0, eventlog.MaxKey})
	}
	for _, author := range v.view.own {
		add(author)
		add(graph.PinnedMention(strings.ToLower(author), author))
	}
	for _, t := range tenures {
		add(graph.PinnedMention(t.Handle, t.User))
		windows = append(windows, FeedWindow{poststore.MentionFeed(t.Handle), t.Since, t.Until})
	}
	return windows, nil
}

// Lists reports whether a post is in a window of [Viewer.Mentions].
func (w FeedWindow) Lists(p *poststore.Stored) bool {
	return w.since <= p.Key && p.Key < w.until && slices.Contains(p.Mentions, w.Feed.Name())
}

// openMentions makes the list that of the reader's mentions.
func (b *pageBuilder) openMentions(ctx context.Context) error {
	windows, err := b.viewer.Mentions(ctx)
	for _, window := range windows {
		if window.since == 0 && window.until == eventlog.MaxKey {
			b.addFeed(window.Feed)
		} else {
			b.windows = append(b.windows, window)
		}
	}
	return err
}

// inWindow reports whether an entry is in one of the list's windows.
func (b *pageBuilder) inWindow(feed poststore.Feed, key eventlog.SortKey) bool {
	return slices.ContainsFunc(b.windows, func(window FeedWindow) bool {
		return window.since <= key && key < window.until && window.Feed == feed
	})
}
