package search

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/stream/highlight"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/rule"
)

// fullPageBytes ends a page early: it has the item that takes it to this size, and no more.
const fullPageBytes = 16 << 20

// Page returns the first results in a query's span that a viewer may see, or that anyone may if viewer is empty. A
// repost is an item of its own. The page may be short, or empty, and still have a Next.
func (s *Service) Page(ctx context.Context, q Query, viewer string, limit int) (*timeline.Page, error) {
	if err := s.posts.AwaitEdits(ctx); err != nil {
		return nil, err
	}
	newest, err := s.Newest(ctx)
	if err != nil {
		return nil, err
	}
	q.Span.Before = min(q.Span.Before, newest+1)
	reader, err := s.timelines.Reader(ctx, viewer)
	if err != nil {
		return nil, err
	}
	b := pageBuilder{limit: limit}
	err = s.run(ctx, q, func(search poststore.Search) error {
		if viewer != "" {
			search.Reader = reader
			search.WithPrivate = q.WithPrivate
		}
		search.TrustPostings = true
		if q.Highlight && !q.ToRank {
			b.highlighted = search.Rule
		}
		return b.fill(ctx, s.posts, search)
	})
	if err != nil {
		return nil, err
	}
	if !q.ToRank {
		if err := s.timelines.LayProfilesOver(ctx, b.page.Items); err != nil {
			return nil, err
		}
	}
	s.pages.Add(1)
	return b.finish(q.Span), nil
}

// AddHighlights gives the items of a ranked page theirs, if the query asks for them.
func (s *Service) AddHighlights(ctx context.Context, q Query, items []timeline.Item) error {
	if !q.Highlight {
		return nil
	}
	return s.run(ctx, q, func(search poststore.Search) error {
		for i := range items {
			highlights, err := highlight.Encode([]byte(items[i].Post), search.Rule)
			if err != nil {
				return err
			}
			items[i].Highlights = string(highlights)
		}
		return nil
	})
}

type pageBuilder struct {
	page  timeline.Page
	limit int
	bytes int
	// highlighted is nil unless the items get highlights.
	highlighted *rule.Rule
	// reasons holds the one reason of each item.
	reasons []timeline.Reason
}

// fill looks for one item more than the limit, to know whether the page is the last.
func (b *pageBuilder) fill(ctx context.Context, posts *poststore.Store, search poststore.Search) error {
	search.Expected = b.limit + 1
	rest, unfinished, err := posts.Search(ctx, search, b.add)
	if err != nil || !unfinished || b.page.Next != 0 {
		return err
	}
	b.page.Next = rest.Before
	if rest.Forward {
		b.page.Next = rest.After
	}
	return nil
}

func (b *pageBuilder) add(r *poststore.Result) error {
	count := len(b.page.Items)
	if count == b.limit || b.bytes >= fullPageBytes {
		b.page.Next = b.page.Items[count-1].Key
		return poststore.ErrEnough
	}
	if count == 0 {
		b.page.Items = make([]timeline.Item, 0, b.limit)
		b.reasons = make([]timeline.Reason, b.limit)
	}
	b.reasons[count].Entry = poststore.Entry{Feed: poststore.UserFeed(r.Author), Key: r.Key}
	item := timeline.ItemOf(&r.Stored)
	item.Reasons = b.reasons[count : count+1]
	b.page.Items = append(b.page.Items, item)
	b.bytes += len(r.Body)
	if r.Archived() {
		b.page.Tier = timeline.FromArchive
	}
	if b.highlighted == nil {
		return nil
	}
	highlights, err := highlight.Encode(r.Body, b.highlighted)
	b.page.Items[count].Highlights = string(highlights)
	return err
}

func (b *pageBuilder) finish(span eventlog.Span) *timeline.Page {
	page := &b.page
	page.Tier = max(page.Tier, timeline.FromStore)
	page.Newest = max(span.After, span.Before-1)
	if span.Forward {
		slices.Reverse(page.Items)
		if page.Next != 0 {
			page.Newest = page.Next
		}
	}
	return page
}
