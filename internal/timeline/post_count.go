package timeline

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/store/poststore"
)

// A user's count of posts is the length of their list, which depends on the viewer and on what has become of the posts
// that they reposted. So none is stored. A tally sorts the list's items by who may see them, and serves every viewer.

const (
	// A tally that had to read more than manyRead posts is kept for tallyAge. Any other is made anew each time.
	manyRead = 200
	tallyAge = time.Second
	// mostTallied bounds the audiences in all the tallies that are kept.
	mostTallied = 100_000
)

// audience is what decides who may see a post, once it is known to be neither deleted nor hidden.
type audience struct {
	author  string
	private bool
	// feeds are joined by a control character, which no name has.
	feeds string
}

func audienceOf(h *poststore.Header) audience {
	return audience{h.Author, h.Private, strings.Join(h.Feeds, "\n")}
}

func (a audience) header() *poststore.Header {
	h := &poststore.Header{Author: a.author, Private: a.private}
	if a.feeds != "" {
		h.Feeds = strings.Split(a.feeds, "\n")
	}
	return h
}

// itemAudience is an item's own, and for a repost that of the original too.
type itemAudience struct{ own, original audience }

type tally struct {
	items map[itemAudience]int
	read  int
}

// PostCounter counts users' posts. Its methods may be called from any goroutine.
type PostCounter struct{ tallies caching.Cache[string, *tally] }

// NewPostCounter returns one that has kept no tally yet.
func NewPostCounter() *PostCounter {
	return &PostCounter{caching.New(&otter.Options[string, *tally]{
		MaximumWeight: mostTallied,
		Weigher:       func(_ string, t *tally) uint32 { return uint32(1 + len(t.items)) },
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[string, *tally]) time.Duration {
			if e.Value.read > manyRead {
				return tallyAge
			}
			return time.Nanosecond
		}),
	})}
}

// Count returns the length of a user's list of posts, as it would be without the viewer's own blocks and mutes.
// Unless exact is set, it may be a second late.
func (c *PostCounter) Count(ctx context.Context, v *Viewer, user string, exact bool) (count int, err error) {
	s := v.service
	var t *tally
	if exact {
		t, err = s.tally(ctx, user)
	} else {
		// Others may come to wait for the same tally.
		t, err = c.tallies.Get(context.WithoutCancel(ctx), user, otter.LoaderFunc[string, *tally](s.tally))
	}
	if err != nil {
		return 0, err
	}
	anyone := &Viewer{service: s, view: &public}
	counts := func(a audience) (bool, error) {
		if a.author == "" {
			return true, nil
		}
		visible, err := v.MaySee(ctx, "", a.header())
		if err != nil || visible || !v.Blocks(a.author) {
			return visible, err
		}
		return anyone.MaySee(ctx, "", a.header())
	}
	for item, items := range t.items {
		visible, err := counts(item.own)
		if visible {
			visible, err = counts(item.original)
		}
		if err != nil {
			return 0, err
		}
		if visible {
			count += items
		}
	}
	return count, nil
}

func (s *Service) tally(ctx context.Context, user string) (*tally, error) {
	authors, err := s.users.Authors(ctx, user)
	if err != nil {
		return nil, err
	}
	t := &tally{items: map[itemAudience]int{}}
	// A post is one item, however often the user and their identities have reposted it.
	reposts := map[string]*poststore.Header{}
	for _, author := range authors {
		plain, others, err := s.posts.CountPlain(ctx, author)
		if err != nil {
			return nil, err
		}
		t.items[itemAudience{own: audience{author: author}}] += plain
		t.read += len(others)
		for i := range others {
			h := &others[i].Header
			switch withheld, err := s.isGone(ctx, others[i].ID); {
			case err != nil:
				return nil, err
			case withheld, h.Unstored:
			case h.RepostOf == "":
				t.items[itemAudience{own: audienceOf(h)}]++
			case reposts[h.RepostOf] == nil || reposts[h.RepostOf].Private && !h.Private:
				reposts[h.RepostOf] = h
			}
		}
	}
	return t, s.tallyReposts(ctx, t, reposts, authors)
}

// tallyReposts adds the reposts, given by their originals, that are items of their own in the list of some authors.
func (s *Service) tallyReposts(ctx context.Context, t *tally, reposts map[string]*poststore.Header, authors []string) error {
	const step = 1000
	for ids := range slices.Chunk(slices.Collect(maps.Keys(reposts)), step) {
		originals, err := s.posts.Headers(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			original, stored := originals[id]
			stored = stored && !original.Unstored
			if !stored {
				original = poststore.Header{Author: reposts[id].CopyBy}
			}
			withheld, err := s.isGone(ctx, id)
			if err != nil {
				return err
			}
			listed := stored && slices.Contains(authors, original.Author)
			if !withheld && !listed && original.Author != "" && !original.Private && original.RepostOf == "" {
				t.items[itemAudience{audienceOf(reposts[id]), audienceOf(&original)}]++
			}
		}
	}
	return nil
}

func (s *Service) isGone(ctx context.Context, id string) (bool, error) {
	restriction, err := s.posts.RestrictionOf(ctx, []byte(id))
	return restriction&gone != 0, err
}
