package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Query selects stored posts.
type Query struct {
	// Rule is in the language of streams' rules.
	Rule string
	// Since and Until, if set, bound the posts' places in timelines. Since is included, and Until is not.
	Since, Until time.Time
	// Highlight asks a search for each item's Highlights.
	Highlight bool
}

func (q Query) addTo(query url.Values) url.Values {
	query.Set("q", q.Rule)
	for name, bound := range map[string]time.Time{"since": q.Since, "until": q.Until} {
		if !bound.IsZero() {
			query.Set(name, bound.UTC().Format(time.RFC3339Nano))
		}
	}
	return query
}

// Search returns a page of the posts that match, newest first. A repost is an item of its own. A costly search may
// return a short or empty page that has a Next.
func (c Client) Search(ctx context.Context, q Query, o PageOptions) (Page, error) {
	query := q.addTo(o.query())
	if q.Highlight {
		query.Set("highlight", "true")
	}
	return Call[Page](ctx, c, http.MethodGet, Path("search")+"?"+query.Encode(), nil)
}

// SearchAll yields the items of the page that Search returns, and of all the pages after it. It ends after an error.
func (c Client) SearchAll(ctx context.Context, q Query, o PageOptions) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for next := o; ; next.Wait = false {
			page, err := c.Search(ctx, q, next)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			next.Cursor = page.Next
		}
	}
}

// CountOptions say how posts are counted.
type CountOptions struct {
	// Interval is "minute", "hour" (the default) or "day", in UTC.
	Interval string
	// Wait first waits for all that has been acknowledged, such as an ingest.
	Wait bool
}

// Counts says how many public posts match.
type Counts struct {
	Total int `json:"total"`
	// Buckets are oldest first, and leave out those that are empty.
	Buckets []Bucket `json:"buckets"`
}

// Bucket is the count of one interval.
type Bucket struct {
	Start time.Time `json:"start"`
	Count int       `json:"count"`
}

// Count counts the public posts that match. If the server ends a count early, it asks for the rest, so the result is
// always complete. Use ctx to bound the time.
func (c Client) Count(ctx context.Context, q Query, o CountOptions) (Counts, error) {
	type part struct {
		Counts
		CompleteSince time.Time `json:"complete_since"`
	}
	var all Counts
	for {
		query := q.addTo(url.Values{"interval": {o.Interval}, "wait": {strconv.FormatBool(o.Wait)}})
		earlier, err := Call[part](ctx, c, http.MethodGet, Path("search", "counts")+"?"+query.Encode(), nil)
		if err != nil {
			return Counts{}, err
		}
		all.prepend(earlier.Counts)
		if earlier.CompleteSince.IsZero() {
			return all, nil
		}
		q.Until = earlier.CompleteSince
		o.Wait = false
	}
}

// prepend adds the counts of an earlier time. The two may each have a part of one bucket.
func (c *Counts) prepend(earlier Counts) {
	later := c.Buckets
	if last := len(earlier.Buckets) - 1; last >= 0 && len(later) > 0 && earlier.Buckets[last].Start.Equal(later[0].Start) {
		earlier.Buckets[last].Count += later[0].Count
		later = later[1:]
	}
	c.Buckets = earlier.Buckets
	c.Buckets = append(c.Buckets, later...)
	c.Total += earlier.Total
}

// Backfill is the progress of a stream's backfill.
type Backfill struct {
	// It covers the posts from Since and before Until, and has looked as far as Through.
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	Through time.Time `json:"through"`
	// Posts have been found so far.
	Posts int64 `json:"posts"`
	// Paused, if set, is the code of what holds it up, such as "budget_exceeded". It goes on by itself.
	Paused string `json:"paused,omitempty"`
	// Queued counts the stream's later backfills.
	Queued int `json:"queued"`
}
