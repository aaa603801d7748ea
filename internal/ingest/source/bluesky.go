package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/network"
)

// Jetstream's sequence numbers belong to one instance, and start again when it is rebuilt, so a source resumes by
// time. Each instance stamps an event when it sees it, so the source also rewinds, and ingest drops the repeats.
const (
	// sameHostRewind covers instances that share a name.
	sameHostRewind = 30 * time.Second
	// otherHostRewind is how far the last host may have lagged behind the next one.
	otherHostRewind = 10 * time.Minute
	// jetstreamRetention is how far back a server replays by default.
	jetstreamRetention = 36 * time.Hour
	// longestLull is more than ever passes between two events of the whole network.
	longestLull = time.Minute
	// leastTimeCursor is the lowest cursor that a server takes for a time.
	leastTimeCursor = 1e15
)

// jetstreamState is what a Bluesky source knows beside its saved progress.
type jetstreamState struct {
	// host is that of the current connection, and newest the time of the latest event of any.
	host   string
	newest int64
	// rewound is set while the source is reading again what it has had. If the connection breaks meanwhile, the next
	// does not rewind further, or a server that hangs up often would never let it catch up.
	rewound bool
	// heard is set once the current connection has brought an event.
	heard bool
}

// streamBluesky tries each host in turn, from the one that the cursor came from.
func (c *connector) streamBluesky(ctx context.Context) error {
	hosts := c.settings.hosts()
	first := max(0, slices.IndexFunc(hosts, func(u *url.URL) bool { return u.Host == c.progress.Host }))
	var err error
	for i := range hosts {
		host := hosts[(first+i)%len(hosts)]
		if i > 0 {
			c.setNotice(fmt.Sprintf("failed over from %s to %s: %v", c.jetstream.host, host.Host, outbound.Cause(err)))
			c.setState(Connecting, time.Time{})
		}
		cursor := c.progress.Micros
		err = c.readJetstream(ctx, host)
		// A host that was working gets another try first.
		wasWorking := c.jetstream.heard && c.progress.Micros != cursor && !errors.Is(err, outbound.ErrSilent)
		if wasWorking || ctx.Err() != nil {
			break
		}
	}
	return err
}

func (c *connector) readJetstream(ctx context.Context, host *url.URL) error {
	c.jetstream.host = host.Host
	c.jetstream.heard = false
	u := c.jetstreamURL(host)
	var connectedAt time.Time
	err := c.readSocket(ctx, c.streamClient(), u, func() error {
		connectedAt = c.Now()
		if at := c.progress.Micros; at != 0 && isQuiet(u) && connectedAt.Sub(time.UnixMicro(at)) > jetstreamRetention {
			c.setNotice("the last event is older than a server keeps by default, so some may have been missed")
		}
		return nil
	})
	// A quiet source may have had no event yet, and must not miss those that come while it reconnects.
	if c.progress.Micros == 0 && !connectedAt.IsZero() && !c.jetstream.heard && !u.Query().Has("cursor") {
		c.progress.Micros = connectedAt.UnixMicro()
		c.progress.Host = host.Host
		c.unsaved = true
	}
	return err
}

// jetstreamURL asks for the collections that are read, unless the operator chose some, from the cursor on.
func (c *connector) jetstreamURL(host *url.URL) *url.URL {
	u := c.settings.address()
	isFallback := u.Host != host.Host
	u.Scheme = host.Scheme
	u.Host = host.Host
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/subscribe"
	}
	query := u.Query()
	require := func(parameter, value string) {
		if !slices.Contains(query[parameter], value) {
			query.Add(parameter, value)
		}
	}
	collections := "wantedCollections"
	if strings.HasSuffix(u.Path, ".subscribeEvents") {
		collections = "collections"
	}
	if !query.Has(collections) {
		query[collections] = []string{network.BlueskyPosts, network.BlueskyReposts}
	}
	if c.settings.Follows {
		require(collections, network.BlueskyFollows)
	}
	if c.settings.Likes {
		require(collections, network.BlueskyLikes)
	}
	require(collections, network.BlueskyProfiles) // they say who asks not to be shown to logged-out readers
	if query.Has("kinds") {
		require("kinds", "sync") // without it, a resync looks like new posts
	}

	given, _ := strconv.ParseInt(query.Get("cursor"), 10, 64)
	switch {
	case c.progress.Micros != 0:
		query.Set("cursor", strconv.FormatInt(c.progress.Micros-c.rewind().Microseconds(), 10))
	case isFallback && given > 0 && given < leastTimeCursor:
		query.Del("cursor")
		c.setNotice("the cursor in the URL holds only on its own host, so " + host.Host + " is read from now on")
	}
	u.RawQuery = query.Encode()
	return u
}

func (c *connector) rewind() time.Duration {
	switch {
	case c.progress.Host != c.jetstream.host:
		return otherHostRewind
	case c.jetstream.rewound:
		return 0
	}
	return sameHostRewind
}

// isQuiet reports whether a Jetstream URL asks only for some accounts, which may be silent for days.
func isQuiet(u *url.URL) bool {
	query := u.Query()
	return query.Has("wantedDids") || query.Has("dids")
}

// noteFirstEvent warns if a connection starts later than was asked, as v1 does without a word when it has no more.
func (c *connector) noteFirstEvent(events []network.Event) {
	first := slices.IndexFunc(events, func(e network.Event) bool { return e.Micros > 0 })
	if c.jetstream.heard || first < 0 {
		return
	}
	c.jetstream.heard = true
	from := time.UnixMicro(c.progress.Micros).UTC()
	to := time.UnixMicro(events[first].Micros).UTC()
	if c.progress.Micros != 0 && to.Sub(from) > longestLull && !isQuiet(c.settings.address()) {
		c.setNotice(fmt.Sprintf("the server no longer has the events from %s to %s, so they have been missed",
			from.Format(time.RFC3339), to.Format(time.RFC3339)))
	}
}

// advanceJetstream moves the cursor to the last of some events that are durable.
func (c *connector) advanceJetstream(events []network.Event) {
	for i := range events {
		at := events[i].Micros
		if at == 0 {
			continue
		}
		if at != c.jetstream.newest || c.progress.Micros != at {
			c.jetstream.rewound = at <= c.jetstream.newest
		}
		c.jetstream.newest = max(c.jetstream.newest, at)
		c.progress.Micros = at
		c.progress.Host = c.jetstream.host
		c.unsaved = true
	}
}
