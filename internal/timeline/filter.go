package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Reason is one way in which a post reached a list.
type Reason struct {
	poststore.Entry
	// Reposter and RepostID are set for a repost.
	Reposter, RepostID string
	// Profile is that of the author or the reposter, as JSON.
	Profile string
}

// maxReasons is the most that an item lists. They are its oldest.
const maxReasons = 100

// filter adds the post to the page if key is the oldest of those at which it is in the list and the reader may see it.
func (b *pageBuilder) filter(ctx context.Context, key eventlog.SortKey, c *cachedPost) error {
	if c.RepostOf != "" {
		return nil
	}
	start := len(b.reasons)
	shared := c.overflow || len(c.shares) > 0
	// Each repost or filing is a key that leads to this post, so going through them all each time would be quadratic.
	if shared && !b.atAnyKey {
		if at, known := b.keyOf[c.id]; known && at != key {
			return nil
		}
	}
	if c.key != 0 {
		if shown, err := b.mayShow(ctx, c.id, &c.Header, c.probe); err != nil || !shown {
			return err
		}
		b.addOwnEntries(c)
	}
	shown := c
	if shared {
		var err error
		if shown, err = b.addShares(ctx, c, start); err != nil {
			return err
		}
	}
	reasons := b.reasons[start:]
	if len(reasons) == 0 || reasons[0].Key != key && !b.atAnyKey {
		b.reasons = b.reasons[:start]
		return nil
	}
	item, err := b.itemOfCached(ctx, c, shown)
	b.reasons = b.reasons[:start+min(len(reasons), maxReasons)]
	item.Key = reasons[0].Key
	item.Reasons = b.reasons[start:]
	b.page.Items = append(b.page.Items, item)
	b.bytes += item.bytes()
	return err
}

// addOwnEntries adds a reason for each of the list's feeds that the post is in by itself.
func (b *pageBuilder) addOwnEntries(c *cachedPost) {
	wanted := func(s source) bool {
		options, found := b.sources[s]
		return found && (!c.Reply || options&graph.NoReplies == 0)
	}
	if wanted(c.ownSource) {
		b.reasons = append(b.reasons, Reason{Entry: poststore.Entry{Feed: c.own, Key: c.key}})
	}
	if len(c.Feeds) == 0 && b.list.Feed == "" {
		return // the others are mentions, which no home timeline has
	}
	for _, other := range c.others {
		entry := poststore.Entry{Feed: other.feed, Key: c.key}
		if wanted(other.source) && !b.takenOut(c, entry, "", &c.Header) || b.inWindow(entry.Feed, c.key) {
			b.reasons = append(b.reasons, Reason{Entry: entry})
		}
	}
}

// takenOut reports whether an entry for a post has been taken out of a named feed, alone or with all the others.
// h is the header of the post or the repost that the entry was made for.
func (b *pageBuilder) takenOut(c *cachedPost, entry poststore.Entry, repostID string, h *poststore.Header) bool {
	if entry.Feed.Kind() != poststore.Named {
		return false
	}
	name := entry.Feed.Name()
	return b.named.AnyEmptied() && b.named.Get(name).Emptied(entry.Key, h) ||
		slices.ContainsFunc(c.removals, func(r feeds.Removal) bool { return r.Covers(name, repostID) })
}

// addShares adds the reposts and filings that the reader can see to the reasons from start on, and puts
// those in order. It returns the cached post to show: that of a repost which carries the post, if the post is not stored.
func (b *pageBuilder) addShares(ctx context.Context, c *cachedPost, start int) (shown *cachedPost, err error) {
	shares := c.shares
	if c.overflow {
		found, err := b.posts.SharesIn(ctx, c.id, b.feeds)
		if err != nil {
			return nil, err
		}
		shares = withSources(found)
	}
	var shownAt eventlog.SortKey
	for _, share := range shares {
		options, found := b.sources[share.source]
		reason := Reason{Entry: poststore.Entry{Feed: share.Feed, Key: share.Place(c.key)}, RepostID: share.RepostID}
		switch repost := share.Repost; {
		case !found, b.takenOut(c, share.Entry, share.RepostID, &poststore.Header{Backdated: share.Backdated}):
			continue
		case repost == nil:
			if c.key == 0 || c.Reply && options&graph.NoReplies != 0 {
				continue
			}
		case c.Private || options&graph.NoReposts != 0:
			continue
		default:
			visible, err := b.mayShow(ctx, share.RepostID, repost, b.posts.Probe(share.RepostID, repost.Author))
			if err != nil {
				return nil, err
			}
			if !visible {
				continue
			}
			reason.Reposter = repost.Author
			if c.key == 0 {
				carrier, err := b.copyIn(ctx, c.id, &share.Share)
				if err != nil {
					return nil, err
				}
				if carrier == nil {
					continue
				}
				if shown == nil || share.Key < shownAt {
					shown, shownAt = carrier, share.Key
				}
			}
		}
		b.reasons = append(b.reasons, reason)
	}
	reasons := sortReasons(b.reasons[start:])
	b.reasons = b.reasons[:start+len(reasons)]
	if len(shares) > fewShares || c.overflow {
		if b.keyOf == nil {
			b.keyOf = map[string]eventlog.SortKey{}
		}
		b.keyOf[c.id] = 0
		if len(reasons) > 0 {
			b.keyOf[c.id] = reasons[0].Key
		}
	}
	return cmp.Or(shown, c), nil
}

// fewShares are quicker to go through again than to remember the result of.
const fewShares = 4

// sortReasons keeps the oldest maxReasons, in order and in place. It drops repeats, which there are if a stream has
// filed a post under a feed that the post names too.
func sortReasons(all []Reason) []Reason {
	slices.SortStableFunc(all, func(a, b Reason) int { return cmp.Compare(a.Key, b.Key) })
	kept := all[:0]
	for _, r := range all {
		if len(kept) == maxReasons {
			break
		}
		same := func(other Reason) bool { return other.Feed == r.Feed && other.RepostID == r.RepostID }
		if r.Feed.Kind() != poststore.Named || !slices.ContainsFunc(kept, same) {
			kept = append(kept, r)
		}
	}
	return kept
}

// copyIn returns the cached post of a repost if it carries a copy of a post that the reader may be shown.
func (b *pageBuilder) copyIn(ctx context.Context, id string, share *poststore.Share) (*cachedPost, error) {
	if share.Repost.CopyBy == "" {
		return nil, nil
	}
	carrier, err := b.byID.get(ctx, share.RepostID, b.at)
	if err != nil || carrier.CopyBy == "" {
		return nil, err
	}
	shown, err := b.mayShow(ctx, id, &poststore.Header{Author: carrier.CopyBy}, b.posts.Probe(id, carrier.CopyBy))
	if err != nil || !shown {
		return nil, err
	}
	if carrier.unavailable {
		b.byID.forget(carrier.id, carrier)
	}
	return carrier, nil
}

// mayShow reports whether the reader may see a post or a repost, and has not muted its author.
func (b *pageBuilder) mayShow(ctx context.Context, id string, h *poststore.Header, probe poststore.Probe) (bool, error) {
	if b.viewer.Mutes(h.Author) && !slices.Contains(b.profileOwners, h.Author) {
		return false, nil
	}
	return b.viewer.maySee(ctx, id, h, probe)
}
