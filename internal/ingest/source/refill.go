package source

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// Mastodon's stream has no cursor, so the statuses of a break are fetched from the timeline that holds the same ones.
// That may take longer than the server's rate limit allows at once. The gap is therefore saved with the progress, and
// filled a few pages at a time between reads of the stream, which the server would close if it went unread.

// refillPages are fetched at a time, of up to 40 statuses each.
const refillPages = 10

// refillState is how a Mastodon source is getting on with its gap.
type refillState struct {
	// stream is the URL of the current connection, and until the first status that it brought, which ends the gap.
	stream   *url.URL
	until    string
	retryAt  time.Time
	failures int
}

// beginRefill opens a gap after the last status seen, unless an earlier one is still open.
func (c *connector) beginRefill(ctx context.Context, stream *url.URL) error {
	c.refill.stream = stream
	c.refill.until = ""
	if path, _ := timelineOf(stream); path != "" && c.progress.GapAfter == "" {
		c.progress.GapAfter = c.progress.LastID
	}
	return c.continueRefill(ctx)
}

// continueRefill fetches some more of the gap, if there is one and the server may be asked. It fails only if ctx ends.
func (c *connector) continueRefill(ctx context.Context) error {
	if c.progress.GapAfter == "" || c.Now().Before(c.refill.retryAt) {
		return nil
	}
	var err error
	for page := 0; page < refillPages && err == nil && c.progress.GapAfter != ""; page++ {
		err = c.refillPage(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		if c.refill.failures > 0 {
			c.setNotice("")
		}
		c.refill.failures = 0
	case isLasting(err):
		c.progress.GapAfter = ""
		c.unsaved = true
		c.setNotice("statuses may have been missed while the stream was down: " + outbound.Cause(err).Error())
	default:
		c.refill.retryAt = c.Now().Add(c.settings.backoff(err, c.refill.failures))
		c.refill.failures++
		c.setNotice("waiting until " + c.refill.retryAt.UTC().Format(time.RFC3339) +
			" to fetch more of the statuses from when the stream was down: " + outbound.Cause(err).Error())
	}
	return nil
}

// isLasting reports whether asking again would get the same answer.
func isLasting(err error) bool {
	if r, refused := errors.AsType[*statusError](err); refused {
		return r.status < http.StatusInternalServerError && r.status != http.StatusTooManyRequests
	}
	return errors.Is(err, errNotMastodon) || errors.Is(err, outbound.ErrTooLarge)
}

// refillPage ingests the oldest statuses of the gap, and closes it if they were the last.
func (c *connector) refillPage(ctx context.Context) error {
	path, query := timelineOf(c.refill.stream)
	query.Set("min_id", c.progress.GapAfter)
	statuses, err := fetchJSON[[]jsontext.Value](ctx, c, path, query)
	if err != nil {
		return err
	}
	var page []message
	newest := c.progress.GapAfter
	for _, status := range slices.Backward(statuses) {
		page = append(page, message{Record: recordio.Record{Data: status}})
		// The id is read here, since a status that ingest skips must be paged past too.
		var head struct {
			ID jsontext.Value `json:"id"`
		}
		_ = json.Unmarshal(status, &head, lenient) // ingest reports what is wrong with it
		if id := strings.Trim(string(head.ID), `"`); isLater(id, newest) {
			newest = id
		}
	}
	if err := c.write(ctx, c.decodeAll(page)); err != nil {
		return err
	}
	if isLater(newest, c.progress.LastID) {
		c.progress.LastID = newest
	}
	if newest == c.progress.GapAfter || c.refill.until != "" && !isLater(c.refill.until, newest) {
		newest = ""
	}
	c.progress.GapAfter = newest
	c.unsaved = true
	return nil
}

// timelineOf returns the route that pages through the same statuses as a stream, if there is one.
func timelineOf(stream *url.URL) (path string, query url.Values) {
	given := stream.Query()
	name := cmp.Or(given.Get("stream"), strings.TrimPrefix(stream.Path, streamingPath))
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == ':' })
	query = url.Values{"limit": {"40"}}
	for part, parameter := range map[string]string{"local": "local", "remote": "remote", "media": "only_media"} {
		if slices.Contains(parts, part) || given.Get(parameter) == "true" {
			query.Set(parameter, "true")
		}
	}
	switch {
	case slices.Contains(parts, "public"):
		path = "/api/v1/timelines/public"
	case slices.Contains(parts, "hashtag"):
		path = "/api/v1/timelines/tag/" + given.Get("tag")
	case slices.Contains(parts, "list"):
		path = "/api/v1/timelines/list/" + given.Get("list")
	case slices.Equal(parts, []string{"user"}):
		path = "/api/v1/timelines/home"
	}
	return path, query
}

// isLater orders ids as Mastodon says to: by length, and then by their characters.
func isLater(id, than string) bool { return cmp.Or(len(id)-len(than), strings.Compare(id, than)) > 0 }
