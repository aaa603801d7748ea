package stream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/post"
)

// MaxReaders may be connected at once.
const MaxReaders = 50_000

// Screen says what may be shown at this moment.
type Screen interface {
	// ForStream returns what may be shown of an event's post. Nil means nothing.
	ForStream(context.Context, *eventlog.Event) ([]byte, error)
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
	matches *Matches
	screen  Screen
	// quiet is how long a reader goes without an event before it gets a checkpoint.
	quiet  time.Duration
	recent recent
	// looking is held while recent posts are sampled.
	looking *semaphore.Weighted

	readers, sent atomic.Int64
}

// NewDelivery returns a delivery.
func NewDelivery(matches *Matches, screen Screen, quiet time.Duration) *Delivery {
	return &Delivery{matches: matches, screen: screen, quiet: quiet, looking: semaphore.NewWeighted(1)}
}

// Counts returns the readers that are connected, and the events sent since the start, without checkpoints.
func (d *Delivery) Counts() (readers, sent int64) { return d.readers.Load(), d.sent.Load() }

// Request says what a reader wants.
type Request struct {
	// Cursor is an event's, "start", or empty for now.
	Cursor string
	// Follow is false to end with what has been acknowledged so far.
	Follow bool
	// The reader gets the posts whose id hashes to Partition, modulo Partitions.
	Partition, Partitions uint64
	// Render, if set, takes the place of the stream's format.
	Render Render
}

// Reader is a position in a stream. One loop serves it, for replay and live alike.
type Reader struct {
	*Delivery
	log *eventlog.Log
	outlet
	journals *journals
	mailbox  *mailbox
	// enrich names the stream's enrichments, and variant is the same as one string.
	enrich  []string
	variant string
	request Request
	// Everything up to at has been dealt with. The reader stops at end.
	at, end eventlog.Position
	// nextSegment is the sequence to read in the journal, if the last step read there too.
	nextSegment uint64
	lastSent    time.Time

	frame  *eventlog.Frame
	batch  *enrich.Batch
	event  Event
	cursor []byte
}

// Open checks a request, and fixes where it starts. The reader must be closed.
func (d *Delivery) Open(ctx context.Context, name string, request Request) (*Reader, error) {
	log := d.matches.log
	r := &Reader{Delivery: d, log: log, request: request, at: log.Head(), end: math.MaxUint64}
	if !request.Follow {
		r.end = r.at
	}
	s, err := d.matches.catalog.Get(ctx, name)
	switch {
	case err != nil, request.Cursor == "":
	case request.Cursor == "start":
		r.at = log.Floor()
	default:
		r.at, err = log.ParseCursor(request.Cursor)
	}
	if err == nil {
		r.enrich, r.variant = s.Enrich, strings.Join(s.Enrich, ",")
		err = r.attach(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	r.at = max(r.at, s.ID)
	if r.mailbox == nil {
		return nil, notFound(name)
	}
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

// attach finds a stream's mailbox, unless it has been deleted.
func (r *Reader) attach(ctx context.Context, s *Stream) error {
	side := r.matches.side(s.enriched())
	shard := shardOf(s.Name)
	r.outlet, r.journals = side.outlets[shard], &side.journals
	if r.matches.mirror != nil {
		r.mailbox = r.matches.mirror.mailbox(r.hub, s.ID, shard)
		return nil
	}
	err := r.matched.Wait(ctx, s.ID)
	r.mailbox = r.hub.find(s.ID)
	return err
}

// Close gives up the reader's place among those connected.
func (r *Reader) Close() { r.readers.Add(-1) }

// Cursor returns the reader's position. It is valid until the reader's next use.
func (r *Reader) Cursor() []byte { return r.cursorAt(r.at) }

func (r *Reader) cursorAt(p eventlog.Position) []byte {
	r.cursor = r.log.AppendCursor(r.cursor[:0], p)
	return r.cursor
}

// Run sends events until the reader's end, or until ctx ends. A checkpoint comes last of all, after
// an error event if a refusal (also as the cause of ctx's end) is why it stops; that is then returned.
func (r *Reader) Run(ctx context.Context, sink Sink) error {
	r.lastSent = time.Now()
	err := r.follow(ctx, sink)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, eventlog.ErrPurged) {
		err = eventlog.Expired()
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind != fault.Unavailable {
		r.event = Event{
			Head:     output.Head{Type: native.ErrorEvent},
			Code:     refusal.Code,
			Detail:   refusal.Detail,
			delivery: r.Delivery,
		}
		_, _ = r.emit(ctx, sink, r.at) // fails again below
	}
	last := r.checkpoint(ctx, sink)
	if err == nil {
		return last
	}
	return err
}

func (r *Reader) follow(ctx context.Context, sink Sink) error {
	if !r.request.Follow {
		// The matcher wakes only streams that have hits, so wait for it here.
		for {
			wait, cancel := context.WithTimeout(ctx, r.quiet)
			err := r.matched.Wait(wait, r.end)
			cancel()
			if err == nil || ctx.Err() != nil {
				break
			}
			if err := r.checkpoint(ctx, sink); err != nil {
				return err
			}
		}
	}
	timer := time.NewTimer(r.quiet)
	defer timer.Stop()
	for r.at < r.end && ctx.Err() == nil {
		v, err := r.look(ctx)
		if err == nil {
			err = r.send(ctx, sink, &v)
		}
		if err == nil && time.Since(r.lastSent) >= r.quiet {
			err = r.checkpoint(ctx, sink)
		}
		if err == nil && (v.arrived != nil || v.saved) {
			err = sink.Flush()
		}
		if err != nil {
			return err
		}
		if v.arrived != nil && r.at < r.end {
			r.frame = nil
			r.batch = nil
			r.event = Event{delivery: r.Delivery} // a sleeping reader holds no part of the log
			timer.Reset(r.quiet - time.Since(r.lastSent))
			select {
			case <-v.arrived:
			case <-timer.C:
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err()
}

// look finds the next hits, in memory or else in the journal.
func (r *Reader) look(ctx context.Context) (v view, err error) {
	v = r.hub.look(r.mailbox, r.at)
	if v.closed {
		return v, fault.New(fault.Gone, "stream_deleted", "The stream has been deleted.")
	} else if !v.saved {
		r.nextSegment = 0
		return v, nil
	}
	var entry eventlog.Entry
	if r.nextSegment != 0 {
		entry, err = r.journals[r.mailbox.shard].From(ctx, r.nextSegment)
	} else if entry, err = r.journals.firstPast(ctx, r.mailbox.shard, r.at); err == nil && r.matches.mirror != nil {
		err = r.log.CheckFloor(ctx)
	}
	// Checked after the read: the floor rises before segments go, so none can have been missed.
	if r.at < r.log.Floor() {
		return v, eventlog.ErrPurged
	} else if errors.Is(err, eventlog.ErrPurged) {
		r.nextSegment = 0
		return v, nil
	} else if errors.Is(err, eventlog.ErrEnd) {
		return v, retry.Pause(ctx, generationAge/5) // a mirror has missed hits that are yet to be saved
	} else if err != nil {
		return v, err
	}
	r.nextSegment = entry.Seq + 1
	v.through, v.hits, err = decodeSegment(entry, r.mailbox.id)
	return v, err
}

func (r *Reader) send(ctx context.Context, sink Sink, v *view) error {
	var sent int64
	defer func() {
		if sent > 0 {
			r.sent.Add(sent)
			r.lastSent = time.Now()
		}
	}()
	for i := v.hits.after(r.at); i < len(v.hits.list) && v.hits.list[i].position <= r.end; i++ {
		p := v.hits.list[i].position
		wanted, err := r.read(ctx, p)
		if err == nil && wanted {
			wanted, err = r.prepare(ctx, v.hits.rulesOf(i), v.hits.list[i].batch)
		}
		if err == nil && wanted {
			wanted, err = r.emit(ctx, sink, p)
		}
		if err != nil {
			return err
		} else if wanted {
			sent++
		}
		r.at = p
	}
	r.at = max(r.at, min(v.through, r.end))
	return nil
}

// read loads the event at p, and reports whether it is in the reader's partition.
func (r *Reader) read(ctx context.Context, p eventlog.Position) (wanted bool, err error) {
	if err = ctx.Err(); err == nil && r.matches.mirror != nil {
		// Hits may come before the deletes and revocations that went ahead of them.
		err = cmp.Or(r.matches.mirror.Barrier.Cover(ctx, p), ctx.Err())
	}
	if err == nil && (r.frame == nil || !r.frame.Holds(p)) {
		r.frame, err = r.log.After(ctx, p-1)
	}
	if err != nil {
		return false, err
	}
	r.frame.Read(p, &r.event.logged)
	if r.request.Partitions <= 1 || r.event.logged.Kind.IsUserNotice() {
		return true, nil
	}
	// sample: uses the hash's remainder; its high bits divide a sample evenly too.
	partition, _ := bits.Mul64(xxhash.Sum64(r.event.logged.ID), r.request.Partitions)
	return partition == r.request.Partition%r.request.Partitions, nil
}

// prepare completes the event that has been read, and reports whether it may be shown.
func (r *Reader) prepare(ctx context.Context, rules []byte, batch uint64) (shown bool, err error) {
	e := &r.event
	e.Head = output.Head{Type: typeOf(e.logged.Kind), ID: e.logged.ID, Rules: rules}
	e.Post = nil
	if !e.logged.Kind.HasPost() {
		return true, nil
	}
	if e.Post, err = r.screen.ForStream(ctx, &e.logged); e.Post == nil || err != nil {
		return false, err
	}
	e.key = (sharedKey{position: e.logged.Position})
	if e.logged.Carries && !bytes.Equal(e.Post, e.logged.Body) {
		e.key.redacted = xxhash.Sum64(e.Post) | 1
	}
	if batch != 0 {
		err = r.decorate(ctx, batch)
	}
	return true, err
}

// decorate puts the stream's enrichments into the event.
func (r *Reader) decorate(ctx context.Context, seq uint64) (err error) {
	if r.batch == nil || r.batch.Seq != seq {
		if r.batch, err = r.matches.results.Batch(ctx, seq); err != nil {
			return err
		}
	}
	e := &r.event
	e.key.variant = r.variant
	s, err := e.sharePost(string(output.Native), func(p *post.Post, s *shared) (err error) {
		if s.enrichments, err = r.matches.results.Decorate(p, r.batch.At(e.key.position), r.enrich); err == nil {
			s.data, err = new(native.Encoder).Append(nil, p)
		}
		return err
	})
	e.Post, e.Enrichments = s.data, s.enrichments
	return err
}

// emit renders the reader's event, with the cursor for p, and reports whether there was anything to send.
func (r *Reader) emit(ctx context.Context, sink Sink, p eventlog.Position) (sent bool, err error) {
	r.event.Cursor = r.cursorAt(p)
	add, err := r.request.Render(ctx, &r.event)
	if add == nil || err != nil {
		return false, err
	}
	return true, sink.Send(r.cursor, add)
}

func (r *Reader) checkpoint(ctx context.Context, sink Sink) error {
	r.lastSent = time.Now()
	r.event = Event{Head: output.Head{Type: native.CheckpointEvent}, delivery: r.Delivery}
	if _, err := r.emit(ctx, sink, r.at); err != nil {
		return err
	}
	return sink.Flush()
}

func typeOf(kind eventlog.Kind) post.EventType {
	return [...]post.EventType{
		eventlog.PostCreated: post.Created, eventlog.PostEdited: post.Edited, eventlog.PostDeleted: post.Deleted,
		eventlog.PostHidden: post.Hidden, eventlog.PostUnhidden: post.Unhidden,
		eventlog.UserHidden: post.UserHidden, eventlog.UserUnhidden: post.UserUnhidden, eventlog.UserErased: post.UserErased,
	}[kind]
}
