package xapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/store/poststore"
)

// windowParams are those that search and counts share.
func windowParams() []*huma.Param {
	query := route.Param("query", "query", huma.TypeString, "A rule.")
	query.Required = true
	return []*huma.Param{
		query,
		route.Param("query", "start_time", huma.TypeString, "Only posts from this time on, in RFC 3339."),
		route.Param("query", "end_time", huma.TypeString, "Only posts from before this time."),
		route.Param("query", "since_id", huma.TypeString, "Only posts that came after this one."),
		route.Param("query", "until_id", huma.TypeString, "Only posts that came before this one."),
		route.Param("query", "next_token", huma.TypeString, "The next_token of the page before."),
		route.Param("query", "pagination_token", huma.TypeString, "The same as next_token."),
	}
}

// queryOf reads the parameters of windowParams.
func (s *Search) queryOf(r *http.Request, query url.Values, t tier) (q search.Query, err error) {
	q.Caller = search.CallerOf(middleware.KeyOf(r.Context()))
	q.Rule = query.Get("query")
	q.Span, err = s.spanOfTimes(query, t)
	if err != nil {
		return q, err
	}
	if id := query.Get("since_id"); id != "" {
		key, err := s.keyOfID(r.Context(), "since_id", id)
		if err != nil {
			return q, err
		}
		q.Span.After = max(q.Span.After, key)
	}
	if id := query.Get("until_id"); id != "" {
		key, err := s.keyOfID(r.Context(), "until_id", id)
		if err != nil {
			return q, err
		}
		q.Span.Before = min(q.Span.Before, key)
	}
	if token := cmp.Or(query.Get("next_token"), query.Get("pagination_token")); token != "" {
		key, err := s.keyOfToken(token)
		if err != nil {
			return q, err
		}
		q.Span.Before = min(q.Span.Before, key)
	}
	return q, nil
}

func (s *Search) spanOfTimes(query url.Values, t tier) (span eventlog.Span, err error) {
	start, err := timeOf(query, "start_time")
	if err != nil {
		return span, err
	}
	end, err := timeOf(query, "end_time")
	if err != nil {
		return span, err
	}
	if !end.IsZero() && !start.Before(end) {
		return span, badParameter{"start_time", "start_time must be before end_time."}
	}
	if t.reach != 0 {
		// A client works out "seven days ago" once, and sends it with every page.
		const grace = time.Hour
		earliest := s.Now().Add(-t.reach)
		for name, sent := range map[string]time.Time{"start_time": start, "end_time": end} {
			if !sent.IsZero() && sent.Before(earliest.Add(-grace)) {
				return span, badParameter{name, name + " must be within the last 7 days. Use /all for earlier posts."}
			}
		}
		start = cmp.Or(start, earliest)
	}
	return search.Within(eventlog.Span{Before: eventlog.MaxKey}, start, end), nil
}

// timeOf returns the zero time for a parameter that is left out.
func timeOf(query url.Values, name string) (time.Time, error) {
	text := query.Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, badParameter{name, name + " must be a time such as 2026-01-31T09:30:00Z."}
	}
	return t, nil
}

// X's ids hold the milliseconds since snowflakeEpoch, above their lowest snowflakeShift bits. Those under
// firstSnowflake are plain counters.
const (
	snowflakeEpoch = 1288834974657
	snowflakeShift = 22
	firstSnowflake = 1e14
)

// keyOfID returns a post's place in time. Ids have no order here, so it has to be looked up.
func (s *Search) keyOfID(ctx context.Context, parameter, id string) (eventlog.SortKey, error) {
	ids := []string{id, "twitter:" + id} // replies leave that prefix out
	stored, err := s.Posts.Load(ctx, ids)
	if err != nil {
		return 0, err
	}
	for i := range stored {
		author, err := s.Posts.RestrictionOfUser(ctx, stored[i].Author)
		if err != nil {
			return 0, err
		}
		if !stored[i].Private && author&poststore.Protected == 0 {
			return stored[i].Key, nil
		}
	}
	for _, id := range ids {
		if key, found := s.newestIDs.GetIfPresent(id); found {
			return key, nil
		}
	}
	if number, err := strconv.ParseInt(id, 10, 64); err == nil && number >= firstSnowflake {
		return eventlog.KeyAt(time.UnixMilli(snowflakeEpoch + number>>snowflakeShift)), nil
	}
	return 0, badParameter{parameter,
		parameter + " is not the id of a stored public post, so its place is not known. Use start_time or end_time."}
}

// A token is a key in keyDigits hexadecimal digits, and then the log's epoch if the server was restored from a backup.
const keyDigits = 16

func (s *Search) tokenOf(key eventlog.SortKey) string {
	return fmt.Sprintf("%0*x%s", keyDigits, int64(key), s.Log.KeyEpoch())
}

func (s *Search) keyOfToken(token string) (eventlog.SortKey, error) {
	if len(token) >= keyDigits {
		key, err := strconv.ParseUint(token[:keyDigits], 16, 63)
		if err == nil && s.Log.SharesKey(token[keyDigits:], eventlog.SortKey(key)) {
			return eventlog.SortKey(key), nil
		}
	}
	return 0, badParameter{"next_token", "That is not a next_token of this server. Search again without it."}
}
