package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// droppedItems is how many items are remembered after they leave a feed, as some come back.
const droppedItems = 200

// seenItem is what is remembered of a feed's item. The JSON is stored.
type seenItem struct {
	// ID is what the feed calls it now, and PostID what it first did, if that was something else.
	ID      string      `json:"id"`
	PostID  string      `json:"post_id,omitzero"`
	Version int         `json:"version"`
	Content itemContent `json:"content"`
}

type itemContent struct {
	Digest  uint64 `json:"digest"`
	Created int64  `json:"created"`
}

func (c *connector) pollFeed(ctx context.Context) error {
	if err := c.polls.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.polls.Release(1)
	p := &c.progress
	response, err := c.get(ctx, c.fetchClient(), c.settings.address(), "If-None-Match", p.ETag, "If-Modified-Since",
		p.Modified,
		"Accept", "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNotModified {
		record, err := readFeed(response)
		if err != nil {
			return err
		}
		events := c.decoder.Decode(record)
		if events[0].Kind == network.Broken && events[0].Format == "" {
			return events[0].Err
		}
		changed, items := whatIsNew(events, p.Items)
		// A new decoder frees the old one's buffers until the next poll.
		c.decoder = network.Decoder{Format: network.Feed, FeedURL: c.settings.identity()}
		if err := c.write(ctx, changed); err != nil {
			return err
		}
		p.Items = items
		p.ETag = response.Header.Get("ETag")
		p.Modified = response.Header.Get("Last-Modified")
	}
	c.connected()
	p.PolledAt = c.Now().UTC()
	c.unsaved = true
	return nil
}

func readFeed(response *http.Response) (recordio.Record, error) {
	records, err := recordio.NewPostReader(response.Body, true, nil)
	if err != nil {
		return recordio.Record{}, err
	}
	records.SetContentType(response.Header.Get("Content-Type"))
	record, err := records.Next()
	if errors.Is(err, io.EOF) {
		return record, errors.New("the feed is empty")
	}
	return record, err
}

// whatIsNew returns the items that are new or have changed, oldest first, and what to remember.
// It goes by their content: feeds change dates without changing a word, and the other way round.
func whatIsNew(events []network.Event, seen []seenItem) (changed []network.Event, items []seenItem) {
	present := map[string]bool{}
	for _, e := range events {
		if e.HasPost() {
			present[e.Post.ID] = true
		}
	}
	// Some sites give every item a new guid at each build.
	byID := map[string]seenItem{}
	vanished := map[itemContent]seenItem{}
	for _, item := range seen {
		byID[item.ID] = item
		if !present[item.ID] {
			vanished[item.Content] = item
		}
	}
	for _, e := range slices.Backward(events) {
		if !e.HasPost() {
			changed = append(changed, e)
			continue
		}
		p := e.Post
		item := seenItem{
			ID:      p.ID,
			Version: max(p.Version, 1),
			Content: itemContent{xxhash.Sum64String(p.URL + "\x00" + p.Title + "\x00" + p.Text), p.CreatedAt.Unix()},
		}
		old, known := byID[p.ID]
		if !known {
			old, known = vanished[item.Content]
			if known {
				delete(vanished, item.Content)
				old.PostID = cmp.Or(old.PostID, old.ID)
				present[old.ID] = true
			}
		}
		item.PostID = old.PostID
		switch {
		case !known:
			changed = append(changed, e)
		case old.Content.Digest == item.Content.Digest:
			item.Version = old.Version
		default:
			item.Version = max(item.Version, old.Version+1)
			e.Kind = network.Edited
			p.ID = cmp.Or(old.PostID, p.ID)
			p.Version = item.Version
			changed = append(changed, e)
		}
		items = append(items, item)
	}
	slices.SortStableFunc(changed, func(a, b network.Event) int { return createdAt(a).Compare(createdAt(b)) })
	dropped := slices.DeleteFunc(slices.Clone(seen), func(item seenItem) bool { return present[item.ID] })
	return changed, append(items, dropped[:min(len(dropped), droppedItems)]...)
}

func createdAt(e network.Event) time.Time {
	if e.Post == nil {
		return time.Time{}
	}
	return e.Post.CreatedAt
}
