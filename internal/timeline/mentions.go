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
func (b *pageBuilder) openMentions(ctx context.Context) error {
	tenures, err := b.users.TenuresOfUser(ctx, b.view.user)
	if err != nil {
		return err
	}
	add := func(name string) { b.sources[unique.Make(poststore.MentionFeed(name))] = 0 }
	for _, author := range b.view.own {
		add(author)
		add(graph.PinnedMention(strings.ToLower(author), author))
	}
	for _, t := range tenures {
		add(graph.PinnedMention(t.Handle, t.User))
		if t.Since == 0 && t.Until == eventlog.MaxKey {
			add(t.Handle)
		} else {
			b.windows = append(b.windows, feedWindow{poststore.MentionFeed(t.Handle), t.Since, t.Until})
		}
	}
	return nil
}

// inWindow reports whether an entry is in one of the list's windows.
func (b *pageBuilder) inWindow(feed poststore.Feed, key eventlog.SortKey) bool {
	return slices.ContainsFunc(b.windows, func(window feedWindow) bool {
		return window.since <= key && key < window.until && window.feed == feed
	})
}
