package source

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/codec/network"
)

func (c *connector) streamBluesky(ctx context.Context) error {
	err := c.readSocket(ctx, c.streaming(), c.jetstreamURL(), func() error { return nil })
	if r, ok := errors.AsType[*refusal](err); ok && r.status == http.StatusBadRequest && c.progress.Seq != 0 &&
		strings.Contains(r.body, "CursorTooOld") {
		// A time is never refused: the server starts from the oldest that it has.
		c.progress.Seq, c.unsaved = 0, true
		c.warn("the server no longer has the events after the cursor, so some have been missed")
	}
	return err
}

// jetstreamURL asks for the collections that are read, unless the operator chose some, from the cursor on.
func (c *connector) jetstreamURL() *url.URL {
	u := c.settings.address()
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/subscribe"
	}
	query := u.Query()
	filter := "wantedCollections"
	cursor := c.progress.Micros
	if strings.HasSuffix(u.Path, ".subscribeEvents") {
		filter = "collections"
		cursor = cmp.Or(c.progress.Seq, cursor)
	}
	if !query.Has(filter) {
		query[filter] = []string{network.BlueskyPosts, network.BlueskyReposts}
	}
	if c.settings.Follows && !slices.Contains(query[filter], network.BlueskyFollows) {
		query.Add(filter, network.BlueskyFollows)
	}
	if cursor != 0 {
		query.Set("cursor", strconv.FormatInt(cursor, 10))
	}
	u.RawQuery = query.Encode()
	return u
}
