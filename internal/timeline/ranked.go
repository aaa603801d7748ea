package timeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/ranking"
	"github.com/millrace/millrace/post"
)

// Ranked returns the best of a list's newest posts.
func (s *Service) Ranked(ctx context.Context, list List, r *ranking.Ranking, now time.Time) (order ranking.Order, err error) {
	list.Bare = true
	err = s.Read(ctx, list, eventlog.Span{Before: eventlog.MaxKey}, ranking.MaxCandidates, func(page *Page) (err error) {
		order, err = s.Rank(ctx, list.Viewer, page.Items, r, now)
		return err
	})
	return order, err
}

// Rank returns the best of some items.
func (s *Service) Rank(
	ctx context.Context, viewer string, items []Item, r *ranking.Ranking, now time.Time,
) (ranking.Order, error) {
	b, err := s.newBuilder(ctx, List{Viewer: viewer})
	if err != nil {
		return nil, err
	}
	defer b.release()
	if err := b.addCounts(ctx, items); err != nil {
		return nil, err
	}
	b.candidates = resized(b.candidates, len(items))
	candidates := b.candidates
	defer clear(candidates)
	for i := range items {
		if candidates[i], err = b.candidateOf(ctx, &items[i], r.Needs, now); err != nil {
			return nil, err
		}
	}
	if r.Needs.Author {
		if err := b.describeAuthors(ctx, items, candidates, r.Needs); err != nil {
			return nil, err
		}
	}
	return r.Order(candidates), nil
}

func (b *pageBuilder) candidateOf(
	ctx context.Context, item *Item, needs ranking.Needs, now time.Time,
) (ranking.Candidate, error) {
	user, err := b.parties.UserOf(ctx, item.author)
	if err != nil {
		return ranking.Candidate{}, err
	}
	c := ranking.Candidate{
		Key:       item.Key,
		Replies:   item.Counts.Replies,
		Reposts:   item.Counts.Reposts,
		Quotes:    item.Counts.Quotes,
		Reactions: item.Counts.Reactions,
		Author:    ranking.Author{ID: user},
	}
	// A post's own key goes on finding it when the repost that brought it is undone.
	if item.cached != nil {
		c.Key = cmp.Or(item.cached.key, item.Key)
	}
	c.Age = max(0, now.Sub(time.UnixMilli(writtenAt(item, c.Key))))
	if needs.Meta {
		c.Meta = native.Member(item.Post, "meta")
	}
	if needs.Following {
		c.Following = b.viewer.Follows(item.author) && !b.viewer.Owns(item.author)
	}
	return c, nil
}

// writtenAt returns the Unix millisecond of a post's key, or of its created_at if that is earlier. A stored post
// remembers it, since finding that member takes longer than scoring.
func writtenAt(item *Item, key eventlog.SortKey) int64 {
	remembers := item.cached != nil && item.cached.key != 0
	if remembers {
		if written := item.cached.written.Load(); written != 0 {
			return written
		}
	}
	written := key.UnixMilli()
	claimed, err := time.Parse(time.RFC3339, strings.Trim(native.Member(item.Post, "created_at"), `"`))
	if err == nil {
		written = min(written, claimed.UnixMilli())
	}
	if remembers {
		item.cached.written.Store(written)
	}
	return written
}

// describeAuthors gives each author the counts that their post or profile states, as another network's do, and
// otherwise this server's own.
func (b *pageBuilder) describeAuthors(
	ctx context.Context, items []Item, candidates []ranking.Candidate, needs ranking.Needs,
) (err error) {
	distinct := map[string]bool{}
	authors := make([]string, len(items))
	for i := range candidates {
		authors[i] = items[i].author
		distinct[candidates[i].Author.ID] = true
	}
	users := slices.Collect(maps.Keys(distinct))
	follows, err := b.users.Counts(ctx, users)
	if err != nil {
		return err
	}
	var posts map[string]int
	if needs.AuthorPosts {
		load := otter.BulkLoaderFunc[string, int](b.posts.CountStored)
		if posts, err = b.postTotals.BulkGet(context.WithoutCancel(ctx), users, load); err != nil {
			return err
		}
	}
	bylines := make([]*byline, len(items))
	if err := b.bylines.getAll(ctx, authors, bylines, b.at); err != nil {
		return err
	}
	for i := range candidates {
		var author post.Author
		// A post that is only a copy inside a repost may describe no author.
		_ = native.DecodeProfile([]byte(native.Member(items[i].Post, "author")), &author)
		bylines[i].profile.LayOver(&author)
		a := &candidates[i].Author
		a.Followers = statedOr(author.FollowersCount, follows[a.ID].Followers)
		a.Following = statedOr(author.FollowingCount, follows[a.ID].Following)
		a.Posts = statedOr(author.PostsCount, posts[a.ID])
		a.Verified = author.Verified
	}
	return nil
}

func statedOr(stated *int64, own int) float64 {
	if stated != nil {
		return float64(*stated)
	}
	return float64(own)
}

// newPostTotals returns a cache of how many posts users have. No change is announced by author, and for a score a
// minute's delay does no harm.
func newPostTotals() caching.Cache[string, int] {
	return caching.New(&otter.Options[string, int]{
		MaximumSize:      50_000,
		ExpiryCalculator: otter.ExpiryWriting[string, int](time.Minute),
	})
}

// ReadRanked passes to use, which must not keep it, a page of the first posts in an order that are still in the list,
// as the viewer may see it now. The page's Rest is what is left of the order.
func (s *Service) ReadRanked(ctx context.Context, list List, order ranking.Order, limit int, use func(*Page) error) error {
	b, err := s.newBuilder(ctx, list)
	if err != nil {
		return err
	}
	defer b.release()
	if err := b.open(ctx); err != nil {
		return err
	}
	b.atAnyKey = true
	for len(order) > 0 && len(b.page.Items) < limit && b.bytes < fullPageBytes {
		count := min(limit-len(b.page.Items), len(order))
		if err := b.addRanked(ctx, order[:count]); err != nil {
			return err
		}
		order = order[count:]
	}
	b.page.Rest = order
	b.page.Newest = b.state.Newest
	return b.finish(ctx, use)
}

func (b *pageBuilder) addRanked(ctx context.Context, order ranking.Order) error {
	keys := make([]eventlog.SortKey, len(order))
	for i, place := range order {
		keys[i] = place.Key
	}
	start := len(b.page.Items)
	if b.list.isOfStoredPosts() {
		err := b.addStored(ctx, keys)
		for i := range b.page.Items[start:] {
			item := &b.page.Items[start+i]
			item.Score = &order[slices.Index(keys, item.Key)].Score
		}
		return err
	}
	if err := b.loadAll(ctx, keys); err != nil {
		return err
	}
	for i, key := range keys {
		if err := b.filter(ctx, key, b.loaded[i]); err != nil {
			return err
		}
		if len(b.page.Items) > start {
			b.page.Items[start].Score = &order[i].Score
			start++
		}
	}
	return nil
}
