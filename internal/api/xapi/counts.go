package xapi

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/search"
)

const (
	day = 24 * time.Hour
	// daysPerPage of minutes are fewer than search.MaxBuckets.
	daysPerPage = 31
	countTime   = "2006-01-02T15:04:05.000Z"
)

// xCounts has each number under two names, as X's specification is renaming tweets to posts.
type xCounts struct {
	Data []xCount `json:"data,omitempty" doc:"One for each interval."`
	Meta struct {
		Tweets    int    `json:"total_tweet_count" doc:"The sum of this page's counts."`
		Posts     int    `json:"total_post_count" doc:"The same, under X's newer name."`
		NextToken string `json:"next_token,omitempty" doc:"Send it as next_token for earlier intervals."`
	} `json:"meta" doc:"Totals and paging."`
}

type xCount struct {
	Start  string `json:"start" doc:"The start of the interval."`
	End    string `json:"end" doc:"Its end, which is left out."`
	Tweets int    `json:"tweet_count" doc:"The posts that match in it."`
	Posts  int    `json:"post_count" doc:"The same, under X's newer name."`
}

// count serves the newest 31 days of the window, or as much of them as there was time for.
func (s *Search) count(w http.ResponseWriter, r *http.Request, t tier) error {
	query := r.URL.Query()
	interval, err := search.ParseInterval(query.Get("granularity"))
	if err != nil {
		return badParameter{"granularity", "granularity must be minute, hour or day."}
	}
	q, err := s.queryOf(r, query, t)
	if err != nil {
		return err
	}
	newest, err := s.Service.Newest(r.Context())
	if err != nil {
		return err
	}
	window := q.Span
	window.Before = min(window.Before, max(eventlog.KeyAt(s.Now().Add(time.Millisecond)), newest+1))
	last := time.UnixMilli((window.Before - 1).UnixMilli())
	q.Span = search.Within(window, last.Truncate(day).Add(-(daysPerPage-1)*day), time.Time{})
	counts, err := s.Service.Count(r.Context(), q, interval)
	if err != nil {
		return err
	}
	counted := search.Within(q.Span, counts.CompleteSince, time.Time{})

	var body xCounts
	body.Meta.Tweets = counts.Total
	body.Meta.Posts = counts.Total
	if counted.After+1 < counted.Before {
		start := time.UnixMilli((counted.After + 1).UnixMilli())
		body.Data = everyBucket(counts.Buckets, start, last.Add(time.Millisecond), interval)
	}
	q.Span = eventlog.Span{After: window.After, Before: counted.After + 1}
	more, err := s.hasMore(r.Context(), q)
	if err != nil {
		return err
	}
	if more {
		body.Meta.NextToken = s.tokenOf(q.Span.Before)
	}
	w.Header().Set("Cache-Control", "no-store")
	respond.JSON(w, body)
	return nil
}

// hasMore reports whether the rest of a window needs a page. A window with no start ends with its oldest match.
func (s *Search) hasMore(ctx context.Context, rest search.Query) (bool, error) {
	if rest.Span.After != 0 {
		return rest.Span.After+1 < rest.Span.Before, nil
	}
	page, err := s.Service.Page(ctx, rest, "", 1)
	return err == nil && (len(page.Items) > 0 || page.Next != 0), err
}

// everyBucket adds the empty buckets. As at X, the first and the last are cut to the window.
func everyBucket(filled []search.Bucket, start, end time.Time, interval time.Duration) (all []xCount) {
	for from := start; from.Before(end); {
		to := from.Truncate(interval).Add(interval)
		if to.After(end) {
			to = end
		}
		count := 0
		if len(filled) > 0 && filled[0].Start.Before(to) {
			count = filled[0].Count
			filled = filled[1:]
		}
		all = append(all, xCount{from.UTC().Format(countTime), to.UTC().Format(countTime), count, count})
		from = to
	}
	return all
}
