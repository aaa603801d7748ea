package timeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

type share struct {
	source source
	poststore.Share
}

// cachedPost is all that timelines need of one post, for any reader. Only counts and written ever change.
//
// The time that a page of cached posts takes goes in misses of the CPU's cache, so all that most posts need lies in this
// struct and in one string.
type cachedPost struct {
	stamp
	// key is zero for a post that is not stored, which may still have shares.
	key   eventlog.SortKey
	probe poststore.Probe
	// body is ready to send, with its author's profile. That of a repost is its copy of the original.
	body string
	// own is the author's feed, whose bytes follow those of body in memory.
	own       poststore.Feed
	ownSource source
	// counts are the last that were found for the post. They may be stale.
	counts atomic.Pointer[Counts]
	// written is zero until [writtenAt] has found it.
	written atomic.Int64
	about
	// byline is the author's part of body.
	byline string
	// unavailable marks a body that has only the id and the author, as the archive could not be read.
	unavailable, archived bool
	// overflow is set, and shares left out, if the post has too many of them to cache.
	overflow bool
	shares   []share
	// removals keep the post, or some of its reposts, out of feeds.
	removals []feeds.Removal
	// carried are the posts inside body.
	carried []poststore.Probe
	// hasBareRepost is set if one of them is a repost with content and only the id of its original.
	hasBareRepost bool
	// Only RepostOf is set in the cached post at the key of a repost or a filing.
	poststore.Header
	// others are the feeds that the post names, and then its mentions.
	others []place
	// id's bytes come before those of body in memory, if the post is stored.
	id string
}

func (c *cachedPost) weight() int {
	return 768 + len(c.body) + 2*len(c.id) + len(c.RepostOf) + 64*len(c.others) + 320*len(c.shares) +
		48*len(c.carried) + 128*len(c.removals)
}

// loadAt returns the cached post of the post at each key, or one that only names the post that the key stands for.
func (s *Service) loadAt(ctx context.Context, keys []eventlog.SortKey) (map[eventlog.SortKey]*cachedPost, error) {
	stored, standIns, err := s.posts.LoadAt(ctx, keys)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(stored))
	for i := range stored {
		ids[i] = stored[i].ID
	}
	byID, err := s.cachePosts(ctx, ids, stored)
	posts := make(map[eventlog.SortKey]*cachedPost, len(keys))
	for _, c := range byID {
		posts[c.key] = c
	}
	for _, key := range keys {
		if posts[key] == nil {
			reuse := stripeOf(s.stamps, keyTopic, key)
			posts[key] = &cachedPost{
				stamp:  stamp{from: [3]stripe{reuse, reuse}},
				Header: poststore.Header{RepostOf: standIns[key]},
			}
		}
	}
	return posts, err
}

func (s *Service) loadByID(ctx context.Context, ids []string) (map[string]*cachedPost, error) {
	stored, err := s.posts.Load(ctx, ids)
	if err != nil {
		return nil, err
	}
	return s.cachePosts(ctx, ids, stored)
}

// cachePosts returns a cached post for each id, of which some are stored.
func (s *Service) cachePosts(ctx context.Context, ids []string, stored []poststore.Stored) (map[string]*cachedPost, error) {
	shares, tooMany, err := s.posts.Shares(ctx, ids, s.config.CachedShares)
	if err != nil {
		return nil, err
	}
	removals, err := s.named.Removals(ctx, ids)
	if err != nil {
		return nil, err
	}
	authors := make([]string, len(stored))
	for i := range stored {
		authors[i] = shownAuthor(&stored[i].Header)
	}
	profiles, err := s.users.Bylines(ctx, slices.Compact(slices.Sorted(slices.Values(authors))))
	if err != nil {
		return nil, err
	}

	posts := make(map[string]*cachedPost, len(ids))
	for _, id := range ids {
		c := &cachedPost{
			id:       id,
			removals: removals[id],
			stamp:    stamp{from: [3]stripe{stripeOf(s.stamps, postTopic, id), stripeOf(s.stamps, arrivalTopic, "")}},
		}
		posts[id], c.overflow = c, tooMany[id]
		if !c.overflow {
			c.shares = withSources(shares[id])
		}
	}
	var failure error
	for i, p := range stored {
		c := posts[p.ID]
		places := p.Places()
		c.key = p.Key
		c.Header = p.Header
		c.about = aboutOf(&p.Header)
		c.archived = p.Archived()
		c.ownSource = sourceOf(places[0])
		c.probe = s.posts.Probe(p.ID, p.Author)
		c.from[1] = stripeOf(s.stamps, profileTopic, authors[i])
		for _, feed := range places[1:] {
			c.others = append(c.others, place{feed, sourceOf(feed)})
		}
		if p.Unavailable == nil {
			p.Body, p.Unavailable = s.prepare(c, p.Body, profiles[authors[i]])
		}
		if p.Unavailable != nil {
			failure = p.Unavailable
			c.unavailable = true
			p.Body = stub(cmp.Or(p.RepostOf, p.ID), authors[i], &p)
		}
		text := p.ID + string(p.Body) + string(places[0])
		c.id, text = text[:len(p.ID)], text[len(p.ID):]
		c.body = text[:len(p.Body)]
		c.own = poststore.Feed(text[len(p.Body):])
		c.Author = c.own.Name()
		c.byline = native.Member(c.body, "author")
	}
	if failure != nil {
		s.logLimit.Do(func() { s.logger.Error("some posts cannot be read, and are served as unavailable", "error", failure) })
	}
	return posts, nil
}

func withSources(plain []poststore.Share) (shares []share) {
	for _, s := range plain {
		shares = append(shares, share{sourceOf(s.Feed), s})
	}
	return shares
}

func shownAuthor(h *poststore.Header) string {
	if h.RepostOf != "" {
		return h.CopyBy
	}
	return h.Author
}

// prepare returns a cached post's body, and notes the posts inside it.
func (s *Service) prepare(c *cachedPost, body []byte, profile *graph.Profile) ([]byte, error) {
	if profile == nil && c.CopyBy == "" && !poststore.MayCarry(body) {
		return body, nil
	}
	return native.Rewrite(body, func(p *post.Post) *post.Post {
		if original := poststore.Original(p); original != nil && original.Post != nil {
			// A copy may lack what every post that is served has. It was written by the time of its repost.
			if original.Post.CreatedAt.IsZero() {
				original.Post.CreatedAt = p.CreatedAt
			}
			p = original.Post
			p.Version = max(p.Version, 1)
			c.about = aboutOf(new(poststore.HeaderOf(p)))
		} else if original != nil {
			c.CopyBy = "" // its copy has been stripped since
		}
		profile.LayOver(&p.Author)
		for _, inner := range poststore.Carried(p) {
			c.carried = append(c.carried, s.posts.Probe(inner.ID, inner.Author.ID))
			// It may hold the text of an original whose author is not known here.
			c.hasBareRepost = c.hasBareRepost || inner.RepostOf != nil && inner.RepostOf.Post == nil && native.HasContent(inner)
		}
		return p
	})
}

// stub stands for a body that the archive could not give. It has the fields that every post has, with the time of the
// post's place in lists for the time at which it was written.
func stub(id, author string, p *poststore.Stored) []byte {
	body := input.AppendString([]byte(`{"id":`), id)
	body = input.AppendString(append(body, `,"author":{"id":`...), author)
	stored := p.Key.Time().Format(time.RFC3339Nano)
	return fmt.Appendf(body, `},"text":"","created_at":%q,"version":%d}`, stored, p.Version)
}

// warm reads the memory that filtering and sending the cached posts will. In loops as tight as these the misses
// overlap, where later each would wait for the one before. The result only keeps the reads from being compiled away.
func (s *Service) warm(posts []*cachedPost) (sum int) {
	for _, c := range posts {
		sum += len(c.body) + len(c.shares) + len(c.RepostOf) + len(c.Feeds)
	}
	for _, c := range posts {
		prefetch.String(c.id)
		prefetch.String(c.body)
		if counts := c.counts.Load(); counts != nil {
			sum += len(counts.JSON)
		}
	}
	for _, c := range posts {
		ofPost, ofAuthor := s.posts.Suspects(c.probe)
		sum += int(ofPost + ofAuthor)
		if counts := c.counts.Load(); counts != nil {
			prefetch.String(counts.JSON)
		}
	}
	return sum
}
