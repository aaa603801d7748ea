package delivery

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matcher"
)

// MaxReaders may be connected at once.
const MaxReaders = 50_000

// Screen says what may be shown at this moment.
type Screen interface {
	// ForStream returns what may be shown of an event's post. Nil means nothing.
	ForStream(context.Context, *eventlog.Event) ([]byte, error)
	// KeepsFromStreams reports whether not even a post's id may be sent.
	KeepsFromStreams(ctx context.Context, id []byte) (bool, error)
	// Announces reports whether a notice about a user is to be sent.
	Announces(context.Context, *eventlog.Event) (bool, error)
	// Withholds reports whether any of some posts or users may not be shown.
	Withholds(ctx context.Context, posts, users []string) (bool, error)
}

// Sink carries events to one reader. A call may block for as long as that reader is slow.
type Sink interface {
	// Send takes one event, which add appends as JSON. It may hold it back until Flush.
	Send(cursor []byte, add func([]byte) []byte) error
	Flush() error
}

// Delivery opens readers.
type Delivery struct {
	matches *matcher.Service
	log     *eventlog.Log
	catalog *catalog.Catalog
	results *enrich.Results
	screen  Screen
	// quiet is how long a reader goes without an event before it gets a checkpoint.
	quiet       time.Duration
	encodings   encodingCache
	tags        caching.Cache[tagKey, cachedTag]
	parsedRules caching.Cache[tagKey, cachedRule]
	// sampling is held while recent posts are sampled.
	sampling *semaphore.Weighted

	readers, sent atomic.Int64
}

// New returns the delivery of a service's matches.
func New(service *matcher.Service, screen Screen, quiet time.Duration) *Delivery {
	config := service.Config()
	return &Delivery{
		matches:     service,
		log:         config.Log,
		catalog:     config.Catalog,
		results:     config.Results,
		screen:      screen,
		quiet:       quiet,
		tags:        newTagCache(),
		parsedRules: newRuleCache(),
		sampling:    semaphore.NewWeighted(1),
	}
}

// Counts returns the readers that are connected, and the events sent since the start, without checkpoints.
func (d *Delivery) Counts() (readers, sent int64) { return d.readers.Load(), d.sent.Load() }

// startCursor asks for the oldest event that is kept.
const startCursor = "start"

// Request says what a reader wants.
type Request struct {
	// Cursor is an event's, "start", or empty for now.
	Cursor string
	// Follow is false to end with what has been acknowledged so far.
	Follow bool
	// EndAtLag ends a reader of a throttled stream where that has got to, instead of waiting for it.
	EndAtLag bool
	// The reader gets the posts whose id hashes to Partition, modulo Partitions.
	Partition, Partitions uint64
	// Highlight adds to each post where its rules matched.
	Highlight bool
	// Render, if set, takes the place of the stream's format.
	Render Render
}

// Open checks a request, and fixes where it starts. The reader must be closed.
func (d *Delivery) Open(ctx context.Context, name string, request Request) (*Reader, error) {
	r := &Reader{Delivery: d, request: request, at: d.log.Head(), end: math.MaxUint64}
	if !request.Follow {
		r.end = r.at
	}
	s, err := d.catalog.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if request.Cursor != "" {
		if r.at, err = d.startOf(ctx, s.ID, request.Cursor); err != nil {
			return nil, err
		}
	}
	r.at = max(r.at, s.ID)
	if r.source, r.mailbox, err = d.matches.Subscribe(ctx, s); err != nil {
		return nil, err
	}
	if r.mailbox == nil {
		return nil, stream.NotFound(name)
	}
	r.lane = d.matches.Lane(s.Enriched())
	r.enrich = s.Enrich
	r.variant = strings.Join(s.Enrich, ",")
	r.event.delivery = d
	if request.Render == nil {
		r.request.Render = renderAs(s.Format, &r.event)
	}
	if d.readers.Add(1) > MaxReaders {
		r.Close()
		return nil, fault.New(fault.Busy, "too_many_readers",
			"The limit of %d connected readers has been reached. Close one, or try again shortly.", MaxReaders)
	}
	return r, nil
}

// startOf returns the position that a cursor stands for, if the stream has all its matches after it.
func (d *Delivery) startOf(ctx context.Context, id stream.ID, cursor string) (eventlog.Position, error) {
	floor, err := d.catalog.Floor(ctx, id)
	if err != nil {
		return 0, err
	}
	if cursor == startCursor {
		return max(floor, d.log.Floor()), nil
	}
	at, err := d.log.ParseCursor(cursor)
	if err == nil && at < floor {
		err = eventlog.Expired()
	}
	return at, err
}
