package api

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/codec/atproto"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

type feedSkeleton struct {
	Feed   []skeletonItem `json:"feed" doc:"The pinned posts, and then the others. Empty only at the end."`
	Cursor string         `json:"cursor,omitempty" doc:"Absent at the end."`
}

type skeletonItem struct {
	Post   string          `json:"post" doc:"An at:// address."`
	Reason *skeletonReason `json:"reason,omitempty" doc:"Set for a repost or a pinned post."`
}

type skeletonReason struct {
	Type   string `json:"$type" enum:"app.bsky.feed.defs#skeletonReasonPin,app.bsky.feed.defs#skeletonReasonRepost" doc:"Which of the two it is."`
	Repost string `json:"repost,omitempty" doc:"The repost that brought the post."`
}

const (
	// A cursor is pinsCursor and the number of pins that have been passed, until the page has any other post.
	pinsCursor = "pins-"
	// A page that has any post may end short after skeletonPatience.
	skeletonPatience = time.Second
)

// skeletonBuilder gathers a page. Its Cursor is always where to read on.
type skeletonBuilder struct {
	*Server
	feed  feeds.Feed
	limit int
	page  feedSkeleton
}

// readSkeleton reads on past posts that Bluesky could not show, because it takes an empty page for the feed's end.
func (s *Server) readSkeleton(ctx context.Context, feed feeds.Feed, cursor string, limit int) (feedSkeleton, error) {
	b := skeletonBuilder{Server: s, feed: feed, limit: limit, page: feedSkeleton{Feed: []skeletonItem{}, Cursor: cursor}}
	if passed, isOfPins := strings.CutPrefix(cursor, pinsCursor); isOfPins || cursor == "" {
		first, _ := strconv.ParseUint(passed, 10, 8) // zero at the top
		if err := b.addPins(ctx, int(first)); err != nil || b.isFull() {
			return b.page, err
		}
	}
	for began, count := time.Now(), limit-len(b.page.Feed); ; count = min(2*count, timeline.MaxLimit) {
		err := b.addPosts(ctx, count)
		if err != nil || b.isFull() || b.page.Cursor == "" || len(b.page.Feed) > 0 && time.Since(began) > skeletonPatience {
			return b.page, err
		}
	}
}

func (b *skeletonBuilder) isFull() bool { return len(b.page.Feed) == b.limit }

// addPins adds the pins from an index on. A pinned post need not be known here, as Bluesky has it.
func (b *skeletonBuilder) addPins(ctx context.Context, first int) error {
	public, err := b.Timelines.Viewer(ctx, "")
	if err != nil {
		return err
	}
	headers, err := b.Posts.Headers(ctx, b.feed.Pinned)
	if err != nil {
		return err
	}
	for i := first; i < len(b.feed.Pinned); i++ {
		id := b.feed.Pinned[i]
		author, isPost := atproto.Owner(id, atproto.Posts)
		header, stored := headers[id]
		if !stored || header.Unstored {
			header = poststore.Header{Author: author}
		}
		visible, err := public.MaySee(ctx, id, &header)
		if err != nil {
			return err
		}
		if isPost && visible {
			b.page.Feed = append(b.page.Feed, skeletonItem{id, &skeletonReason{Type: "app.bsky.feed.defs#skeletonReasonPin"}})
		}
		if b.isFull() {
			b.page.Cursor = pinsCursor + strconv.Itoa(i+1)
			return nil
		}
	}
	b.page.Cursor = ""
	return nil
}

// addPosts looks at up to count more of the feed's items.
func (b *skeletonBuilder) addPosts(ctx context.Context, count int) (err error) {
	source := pageSource{List: timeline.List{Feed: poststore.NamedFeed(b.feed.Name), Bare: true}}
	span := eventlog.Span{Before: eventlog.MaxKey}
	// A reader goes on in the order that they began with. A ranking that has been deleted leaves the order of time.
	switch cursor := b.page.Cursor; {
	case strings.Contains(cursor, rankMark):
		source.order, err = b.parseRankCursor(cursor)
	case cursor != "":
		span.Before, _, err = b.parseListCursor(cursor)
	case b.feed.Bluesky.Rank != "":
		source.ranking, err = b.Rankings.Find(ctx, b.feed.Bluesky.Rank)
	}
	if err != nil {
		return err
	}
	if source.order != nil || source.ranking != nil {
		count = b.limit - len(b.page.Feed) // the rest of an order is known only at a page's end
	}
	return b.readSource(ctx, source, span, count, func(page *timeline.Page) error {
		for i := range page.Items {
			if b.isFull() {
				b.page.Cursor = b.listCursor(page.Items[i-1].Key, backward)
				return nil
			}
			b.add(&page.Items[i])
		}
		b.page.Cursor = ""
		if hasNext(page) {
			b.page.Cursor = string(b.appendNext(nil, page, span))
		}
		return nil
	})
}

// add passes over a post that is not Bluesky's, or that the pins have shown.
func (b *skeletonBuilder) add(item *timeline.Item) {
	if !atproto.IsRecord(item.ID, atproto.Posts) || slices.Contains(b.feed.Pinned, item.ID) {
		return
	}
	added := skeletonItem{Post: item.ID}
	if repost := item.Reasons[0].RepostID; atproto.IsRecord(repost, atproto.Reposts) {
		added.Reason = &skeletonReason{Type: "app.bsky.feed.defs#skeletonReasonRepost", Repost: repost}
	}
	b.page.Feed = append(b.page.Feed, added)
}
