package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// Reason is one way in which a post reached a list.
type Reason struct {
	poststore.Entry
	// Reposter and RepostID are set for a repost.
	Reposter, RepostID string
}

// noHeader stands for that of a filing, whose key is always that of its own time.
var noHeader poststore.Header

// maxReasons are given for one item: the oldest.
const maxReasons = 100

// judge adds the post to the page if key is the oldest of the places in which the reader can see it.
func (w *walk) judge(ctx context.Context, key eventlog.SortKey, c *card) error {
	if c.RepostOf != "" {
		return nil
	}
	start := len(w.reasons)
	shared := c.crowded || len(c.shares) > 0
	// Each of a post's shares is a key that leads here, and must not cost a look at them all.
	if shared {
		if place, known := w.places[c.id]; known && place != key {
			return nil
		}
	}
	if c.key != 0 {
		if shown, err := w.mayShow(ctx, c.id, &c.Header, c.probe); err != nil || !shown {
			return err
		}
		w.addPlaces(c)
	}
	shown := c
	if shared {
		var err error
		if shown, err = w.addShares(ctx, c, start); err != nil {
			return err
		}
	}
	reasons := w.reasons[start:]
	if len(reasons) == 0 || reasons[0].Key != key {
		w.reasons = w.reasons[:start]
		return nil
	}
	body, err := w.bodyOf(ctx, shown)
	w.reasons = w.reasons[:start+min(len(reasons), maxReasons)]
	item := Item{Key: key, Post: body, Reasons: w.reasons[start:], Unavailable: shown.unavailable, archived: shown.archived}
	w.page.Items, w.bytes = append(w.page.Items, item), w.bytes+item.bytes()
	return err
}

// addPlaces adds the post's own places in the list to the reasons.
func (w *walk) addPlaces(c *card) {
	wanted := func(s source) bool {
		options, found := w.sources[s]
		return found && (!c.Reply || options&graph.NoReplies == 0)
	}
	if wanted(c.ownSource) {
		w.reasons = append(w.reasons, Reason{Entry: poststore.Entry{Feed: c.own, Key: c.key}})
	}
	if len(c.Feeds) == 0 && w.list.Feed == "" {
		return // a home has no use for mentions
	}
	for _, s := range c.others {
		entry := poststore.Entry{Feed: s.Value(), Key: c.key}
		if wanted(s) && !w.takenOut(c, entry, "", &c.Header) || w.inWindow(entry.Feed, c.key) {
			w.reasons = append(w.reasons, Reason{Entry: entry})
		}
	}
}

// takenOut reports whether an entry for a post has been taken out of a named feed, alone or with all the others.
// h is the header of the post or the repost that the entry was made for.
func (w *walk) takenOut(c *card, entry poststore.Entry, repostID string, h *poststore.Header) bool {
	if entry.Feed.Kind() != poststore.Named {
		return false
	}
	name := entry.Feed.Name()
	return w.named.AnyEmptied() && w.named.Get(name).Emptied(entry.Key, h) ||
		slices.ContainsFunc(c.removals, func(r feeds.Removal) bool { return r.Covers(name, repostID) })
}

// addShares adds the reposts and filings that the reader can see to the reasons from start on, and puts
// those in order. It returns the card to show: that of a repost which carries the post, if the post is not stored.
func (w *walk) addShares(ctx context.Context, c *card, start int) (shown *card, err error) {
	shares := c.shares
	if c.crowded {
		found, err := w.posts.SharesIn(ctx, c.id, w.feeds)
		if err != nil {
			return nil, err
		}
		shares = withSources(found)
	}
	var shownAt eventlog.SortKey
	for _, share := range shares {
		options, found := w.sources[share.source]
		reason := Reason{Entry: poststore.Entry{Feed: share.Feed, Key: share.Place(c.key)}, RepostID: share.RepostID}
		switch repost := share.Repost; {
		case !found, w.takenOut(c, share.Entry, share.RepostID, cmp.Or(repost, &noHeader)):
			continue
		case repost == nil:
			if c.key == 0 || c.Reply && options&graph.NoReplies != 0 {
				continue
			}
		case c.Private || options&graph.NoReposts != 0:
			continue
		default:
			if visible, err := w.mayShow(ctx, share.RepostID, repost, w.posts.Probe(share.RepostID, repost.Author)); err != nil {
				return nil, err
			} else if reason.Reposter = repost.Author; !visible {
				continue
			}
			if c.key == 0 {
				carrier, err := w.copyIn(ctx, c.id, &share.Share)
				if err != nil {
					return nil, err
				} else if carrier == nil {
					continue
				} else if shown == nil || share.Key < shownAt {
					shown, shownAt = carrier, share.Key
				}
			}
		}
		w.reasons = append(w.reasons, reason)
	}
	reasons := w.reasons[start:]
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(a.Key, b.Key) })
	// A stream may have filed a post under a feed that the post names too.
	w.reasons = w.reasons[:start]
	for _, r := range reasons {
		if kept := w.reasons[start:]; len(kept) == maxReasons {
			break
		} else if r.Feed.Kind() != poststore.Named || !slices.ContainsFunc(kept, func(o Reason) bool {
			return o.Feed == r.Feed && o.RepostID == r.RepostID
		}) {
			w.reasons = append(w.reasons, r)
		}
	}
	if len(shares) > 4 || c.crowded {
		if w.places == nil {
			w.places = map[string]eventlog.SortKey{}
		}
		w.places[c.id] = 0
		if len(reasons) > 0 {
			w.places[c.id] = reasons[0].Key
		}
	}
	return cmp.Or(shown, c), nil
}

// copyIn returns the card of a repost if it carries a copy of a post that the reader may be shown.
func (w *walk) copyIn(ctx context.Context, id string, share *poststore.Share) (*card, error) {
	if share.Repost.CopyBy == "" {
		return nil, nil
	}
	carrier, err := w.byID.get(ctx, share.RepostID, w.at)
	if err != nil || carrier.CopyBy == "" {
		return nil, err
	}
	if shown, err := w.mayShow(ctx, id, &poststore.Header{Author: carrier.CopyBy},
		w.posts.Probe(id, carrier.CopyBy)); err != nil || !shown {
		return nil, err
	}
	if carrier.unavailable {
		w.byID.forget(carrier.id, carrier)
	}
	return carrier, nil
}

// mayShow reports whether nothing about a post or repost itself, or about its author, keeps it from the reader.
// Deletes and hides are asked about here, and never cached, so they count from their acknowledgement.
func (w *walk) mayShow(ctx context.Context, id string, h *poststore.Header, probe poststore.Probe) (bool, error) {
	if shun := w.view.shunned[h.Author]; shun == graph.Block ||
		shun == graph.Mute && !slices.Contains(w.visited, h.Author) || !w.view.mayRead(h, w.named) {
		return false, nil
	}
	const withheld = poststore.Deleted | poststore.Hidden
	ofPost, ofAuthor := w.posts.Suspects(probe)
	var err error
	if ofAuthor&withheld != 0 {
		var known bool
		ofAuthor, known = w.authors[h.Author]
		if !known {
			ofAuthor, err = w.posts.OfUser(ctx, h.Author)
			if w.authors == nil {
				w.authors = map[string]poststore.Restriction{}
			}
			w.authors[h.Author] = ofAuthor
		}
	}
	if err == nil && ofAuthor&withheld == 0 && ofPost&withheld != 0 {
		ofPost, err = w.posts.Of(ctx, []byte(id))
	}
	return (ofPost|ofAuthor)&withheld == 0, err
}

// bodyOf reduces the posts inside a card's body to their ids, where anyone or this reader may not see them.
func (w *walk) bodyOf(ctx context.Context, c *card) (string, error) {
	suspect := func(p poststore.Probe) bool {
		ofPost, ofAuthor := w.posts.Suspects(p)
		return ofPost|ofAuthor != 0
	}
	blocked := func(user string) bool { return w.view.shunned[user] == graph.Block }
	carriesNothingWithheld := len(c.carried) == 0 ||
		!c.hasBareRepost && !slices.ContainsFunc(c.carried, suspect) && !slices.ContainsFunc(c.Carried, blocked)
	if carriesNothingWithheld && (!w.posts.ScrubsGeo() || !w.posts.MayScrub([]byte(c.body))) {
		return c.body, nil
	}
	body, err := w.posts.Redact(ctx, &c.Header, []byte(c.body))
	if err != nil {
		return "", err
	}
	body, err = w.withoutBlocked(ctx, w.view, &c.Header, body)
	return string(body), err
}

// withoutBlocked reduces to their ids the posts inside a body whose authors block the reader, or are blocked by them.
func (j *Joiner) withoutBlocked(ctx context.Context, v *view, h *poststore.Header, body []byte) ([]byte, error) {
	var failure error
	authorOf := func(outer *post.Post, ref *post.Ref) string {
		if ref.Post != nil {
			return ref.Post.Author.ID
		}
		if ref != outer.RepostOf || len(v.shunned) == 0 || !native.HasContent(outer) {
			return ""
		}
		author, err := j.posts.AuthorOf(ctx, ref.ID)
		failure = cmp.Or(failure, err)
		return author
	}
	body, err := native.Rewrite(body, func(p *post.Post) *post.Post {
		for _, outer := range append(poststore.Carried(p), p) {
			for _, ref := range outer.Refs() {
				if ref != nil && v.shunned[authorOf(outer, ref)] == graph.Block {
					poststore.Withdraw(outer, ref, outer == p && h.OwnWords)
				}
			}
		}
		return p
	})
	return body, cmp.Or(failure, err)
}
