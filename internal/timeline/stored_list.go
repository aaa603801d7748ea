package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// In some lists every post is an item of its own, even a repost: a post's reposts and quotes, the hidden posts, and a
// search. They are seldom read twice, so they come from the store and not through the cache of posts.

func (l *List) isOfStoredPosts() bool {
	_, isOfActs := l.Feed.ActKind()
	return isOfActs || l.Hidden || l.Searched
}

// openStored prepares such a list.
func (b *pageBuilder) openStored(ctx context.Context) error {
	b.page.Tier = FromStore
	if _, isOfActs := b.list.Feed.ActKind(); !isOfActs {
		return nil
	}
	author, err := b.posts.AuthorOf(ctx, b.list.Feed.Name())
	if err != nil {
		return err
	}
	b.targetParty, err = b.parties.Of(ctx, author)
	return err
}

// fillStored is fill for such a list.
func (b *pageBuilder) fillStored(ctx context.Context, span eventlog.Span, limit int) (err error) {
	const mostAtOnce = 512
	for examined := 0; ; {
		count := min(limit+1+examined-2*len(b.page.Items), mostAtOnce)
		var keys []eventlog.SortKey
		if b.list.Hidden {
			keys, err = b.posts.SuspectKeys(ctx, span, count)
		} else {
			keys, err = b.posts.Keys(ctx, []poststore.Feed{b.list.Feed}, span, count)
		}
		if err != nil {
			return err
		}
		if err := b.addStored(ctx, keys); err != nil {
			return err
		}
		if len(b.page.Items) > limit {
			clear(b.page.Items[limit:])
			b.page.Items = b.page.Items[:limit]
			b.page.Next = b.page.Items[limit-1].Key
			return nil
		}
		if len(keys) < count {
			return nil
		}
		span = span.Past(keys[count-1])
		examined += count
		if examined >= b.config.MostLooks || b.bytes >= fullPageBytes {
			b.page.Next = keys[count-1]
			return nil
		}
	}
}

// addStored adds to the page those of the posts at some keys that belong in the list.
func (b *pageBuilder) addStored(ctx context.Context, keys []eventlog.SortKey) error {
	posts, err := b.posts.PostsAt(ctx, keys)
	if err != nil {
		return err
	}
	start := len(b.page.Items)
	for i := range posts {
		p := &posts[i]
		listed, err := b.listsStored(ctx, p)
		if err != nil {
			return err
		}
		if !listed {
			continue
		}
		item, err := b.itemOfStored(ctx, p)
		if err != nil {
			return err
		}
		reason := Reason{Entry: poststore.Entry{Feed: poststore.UserFeed(p.Author), Key: p.Key}}
		if kind, isOfActs := b.list.Feed.ActKind(); isOfActs && kind == poststore.Repost {
			reason.Reposter = p.Author
			reason.RepostID = p.ID
		}
		b.reasons = append(b.reasons, reason)
		item.Reasons = slices.Clip(b.reasons[len(b.reasons)-1:])
		b.page.Items = append(b.page.Items, item)
		b.bytes += item.bytes()
	}
	return b.LayProfilesOver(ctx, b.page.Items[start:])
}

func (b *pageBuilder) listsStored(ctx context.Context, p *poststore.Stored) (bool, error) {
	if b.list.Hidden {
		return b.isHidden(ctx, p)
	}
	kind, isOfActs := b.list.Feed.ActKind()
	if isOfActs && !isActOn(b.list.Feed.Name(), b.targetParty, kind, p.Key, &p.Header) {
		return false, nil
	}
	if isOfActs && kind == poststore.Repost {
		// The original was asked for by its id, so a mute of its author does not empty the list.
		visible, err := b.viewer.MaySee(ctx, p.ID, &p.Header)
		return visible && !b.viewer.Mutes(p.Author), err
	}
	if b.list.Searched && !b.list.WithPrivate {
		anyone := Viewer{service: b.Service, view: &public}
		if visible, err := anyone.MaySee(ctx, p.ID, &p.Header); err != nil || !visible {
			return false, err
		}
	}
	return (&Reader{&b.viewer}).MayList(ctx, p.ID, &p.Header)
}

// isHidden reports whether a post or its author is hidden, and neither is deleted.
func (b *pageBuilder) isHidden(ctx context.Context, p *poststore.Stored) (bool, error) {
	ofPost, postErr := b.posts.RestrictionOf(ctx, []byte(p.ID))
	ofAuthor, authorErr := b.viewer.restrictionOf(ctx, p.Author)
	return (ofPost|ofAuthor)&gone == poststore.Hidden, cmp.Or(postErr, authorErr)
}

// HiddenItem returns the item of a post that is hidden, or whose author is, for a moderator.
func (s *Service) HiddenItem(ctx context.Context, p *poststore.Stored) (item Item, hidden bool, err error) {
	b, err := s.newBuilder(ctx, List{Hidden: true})
	if err != nil {
		return item, false, err
	}
	defer b.release()
	if err := b.addStored(ctx, []eventlog.SortKey{p.Key}); err != nil || len(b.page.Items) == 0 {
		return item, false, err
	}
	b.page.Items[0].Reasons = nil
	err = b.complete(ctx, b.page.Items)
	return b.page.Items[0], true, err
}

// isActOn reports whether a post belongs under a target, whose author is of a party.
func isActOn(target string, party *graph.Party, kind poststore.ActKind, key eventlog.SortKey, h *poststore.Header) bool {
	return h.Targets[kind].ID == target && !party.Refused(h.Author, key, h.Targets[kind])
}

// itemOfStored returns the item of a post, as the viewer may see it, without its author's profile.
func (b *pageBuilder) itemOfStored(ctx context.Context, p *poststore.Stored) (_ Item, err error) {
	if p.Unavailable != nil {
		p.Body = stub(p.ID, p.Author, p)
	} else if p.Body, err = b.viewer.Redact(ctx, &p.Header, p.Body); err != nil {
		return Item{}, err
	}
	return ItemOf(p), nil
}
