package timeline

import (
	"context"
	"slices"
	"strings"
	"unique"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// openMentions makes the list that of the reader's mentions: all those of their ids, and those of each handle for as
// long as they held it.
func (w *walk) openMentions(ctx context.Context) error {
	tenures, err := w.users.TenuresOfUser(ctx, w.view.user)
	if err != nil {
		return err
	}
	add := func(name string) { w.sources[unique.Make(poststore.MentionFeed(name))] = 0 }
	for _, author := range w.view.own {
		add(author)
		add(graph.PinnedMention(strings.ToLower(author), author))
	}
	for _, t := range tenures {
		add(graph.PinnedMention(t.Handle, t.User))
		if t.Since == 0 && t.Until == eventlog.MaxKey {
			add(t.Handle)
		} else {
			w.windows = append(w.windows, feedWindow{poststore.MentionFeed(t.Handle), t.Since, t.Until})
		}
	}
	return nil
}

// inWindow reports whether an entry is in one of the list's windows.
func (w *walk) inWindow(feed poststore.Feed, key eventlog.SortKey) bool {
	return slices.ContainsFunc(w.windows, func(window feedWindow) bool {
		return window.since <= key && key < window.until && window.feed == feed
	})
}
