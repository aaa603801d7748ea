package delivery

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/bits"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/highlight"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// limitEvery is the least time between two limit events that have no other event between them.
const limitEvery = time.Second

// Reader is a position in a stream. One loop serves it, for replay and live alike.
type Reader struct {
	*Delivery
	source  matches.Source
	lane    *matches.Lane
	mailbox *matches.Mailbox
	// enrich names the stream's enrichments, and variant is the same as one string.
	enrich  []string
	variant string
	request Request
	// Everything up to at has been dealt with. The reader stops at end.
	at, end eventlog.Position
	place
	lastSent time.Time
	// hasSent is set by the first event that is not a checkpoint.
	hasSent bool
	// overLimit is the newest match that was left out, if the reader has yet to be told. It last was at toldOfLimit.
	overLimit   matches.Hit
	toldOfLimit time.Time

	frame  *eventlog.Frame
	batch  *enrich.Batch
	event  Event
	cursor []byte
	rules  []byte
}

// Close gives up the reader's place among those connected.
func (r *Reader) Close() { r.readers.Add(-1) }

// Cursor returns the reader's position. It is valid until the reader's next use.
func (r *Reader) Cursor() []byte { return r.cursorAt(r.at) }

func (r *Reader) cursorAt(p eventlog.Position) []byte {
	r.cursor = r.log.AppendCursor(r.cursor[:0], p)
	return r.cursor
}

// Run sends events until the reader's end, or until ctx ends. The last event is always a checkpoint. If a refusal stops
// the reader, or is the cause of ctx's end, it is sent as an error event before that, and returned.
func (r *Reader) Run(ctx context.Context, sink Sink) error {
	r.lastSent = time.Now()
	err := r.follow(ctx, sink)
	for errors.Is(err, eventlog.ErrPurged) && r.startAgain(ctx) {
		err = r.follow(ctx, sink)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, eventlog.ErrPurged) {
		err = eventlog.Expired()
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind != fault.Unavailable {
		_ = r.tellOfLimit(ctx, sink) // fails again below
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

// startAgain moves a reader that asked for the oldest event, and has had none yet, to what is the oldest now.
func (r *Reader) startAgain(ctx context.Context) bool {
	if r.request.Cursor != startCursor || r.hasSent {
		return false
	}
	oldest, err := r.startOf(ctx, r.mailbox.ID, startCursor)
	if err != nil || oldest <= r.at {
		return false
	}
	r.skipTo(oldest)
	r.place = place{}
	return true
}

func (r *Reader) follow(ctx context.Context, sink Sink) error {
	if !r.request.Follow {
		if err := r.awaitEnd(ctx, sink); err != nil {
			return err
		}
	}
	timer := time.NewTimer(r.quiet)
	defer timer.Stop()
	for r.at < r.end && ctx.Err() == nil {
		v, err := r.next(ctx)
		if err == nil {
			err = r.send(ctx, sink, &v)
		}
		if err == nil && r.owesLimit() && time.Since(r.toldOfLimit) >= limitEvery {
			err = r.tellOfLimit(ctx, sink)
		}
		if err == nil && time.Since(r.lastSent) >= r.quiet {
			err = r.checkpoint(ctx, sink)
		}
		if err == nil && (v.Arrived != nil || v.Saved) {
			err = sink.Flush()
		}
		if err != nil {
			return err
		}
		if v.Arrived == nil || r.at >= r.end {
			continue
		}
		r.release()
		wait := r.quiet - time.Since(r.lastSent)
		if r.owesLimit() {
			wait = min(wait, limitEvery-time.Since(r.toldOfLimit))
		}
		timer.Reset(wait)
		select {
		case <-v.Arrived:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// awaitEnd waits for the matcher to reach the reader's end. The hub would wake the reader only for a hit.
func (r *Reader) awaitEnd(ctx context.Context, sink Sink) error {
	for {
		wait, cancel := context.WithTimeout(ctx, r.quiet)
		err := r.source.Matched.Wait(wait, r.end)
		cancel()
		if err == nil || ctx.Err() != nil {
			return nil //nolint:nilerr // the caller sees that ctx has ended
		}
		if err := r.checkpoint(ctx, sink); err != nil {
			return err
		}
	}
}

// release lets go of the last event, so that a sleeping reader holds no part of the log.
func (r *Reader) release() {
	r.frame = nil
	r.batch = nil
	r.rules = nil
	r.event = Event{delivery: r.Delivery}
}

// send sends the hits of a view that follow the reader's position, up to any that says that the stream was throttled.
func (r *Reader) send(ctx context.Context, sink Sink, v *matches.View) error {
	var sent int64
	defer func() { r.countSent(sent) }()
	for i := v.Hits.After(r.at); i < len(v.Hits.List); i++ {
		hit := v.Hits.List[i]
		if hit.Kind == matches.Throttled {
			r.skipTo(hit.Since())
			return nil
		}
		if hit.Position > r.end {
			break
		}
		if hit.Kind == matches.OverLimit {
			r.overLimit = hit
		}
		if hit.Kind != matches.Matched {
			r.at = hit.Position
			continue
		}
		if err := r.tellOfLimit(ctx, sink); err != nil {
			return err
		}
		wasSent, err := r.sendHit(ctx, sink, &v.Hits, i)
		if err != nil {
			return err
		}
		if wasSent {
			sent++
		}
		r.at = hit.Position
	}
	r.skipTo(v.Through)
	return nil
}

func (r *Reader) sendHit(ctx context.Context, sink Sink, hits *matches.Hits, i int) (sent bool, err error) {
	hit := hits.List[i]
	wanted, err := r.read(ctx, hit.Position)
	if !wanted || err != nil {
		return false, err
	}
	// The rules come first: resolving them may wait, and a post must be screened just before it is sent.
	rules := hits.RulesOf(i)
	if hits.ByReference {
		var release func()
		rules, release, err = r.resolve(ctx, rules, hit.Position)
		defer release()
		defer func() { r.event.Rules = nil }()
		if err != nil {
			return false, err
		}
	}
	var parsed []*rule.Rule
	if r.request.Highlight {
		if parsed, err = r.rulesToHighlight(ctx, rules, hit.Position); err != nil {
			return false, err
		}
	}
	shown, err := r.prepare(ctx, rules, hit.Batch())
	if shown && err == nil && r.request.Highlight && r.event.Post != nil {
		r.event.Highlights, err = highlight.Encode(r.event.Post, parsed...)
	}
	if !shown || err != nil {
		return false, err
	}
	return r.emit(ctx, sink, hit.Position)
}

func (r *Reader) countSent(events int64) {
	if events > 0 {
		r.hasSent = true
		r.sent.Add(events)
		r.matches.CountDeliveries(r.mailbox.ID, events)
		r.lastSent = time.Now()
	}
}

func (r *Reader) owesLimit() bool { return r.overLimit.Position != 0 }

// tellOfLimit sends the limit event that the reader is owed, if any. Its count takes in all before it on that day, so
// one event stands for a run of matches that were left out.
func (r *Reader) tellOfLimit(ctx context.Context, sink Sink) error {
	if !r.owesLimit() {
		return nil
	}
	hit := r.overLimit
	r.overLimit = matches.Hit{}
	r.toldOfLimit = time.Now()
	r.event = Event{Head: output.Head{Type: native.LimitEvent}, LeftOut: hit.LeftOut(), delivery: r.Delivery}
	sent, err := r.emit(ctx, sink, hit.Position)
	if sent {
		r.hasSent = true
		r.lastSent = time.Now()
	}
	return err
}

// read loads the event at p, and reports whether it is in the reader's partition.
func (r *Reader) read(ctx context.Context, p eventlog.Position) (wanted bool, err error) {
	err = ctx.Err()
	if err == nil && r.matches.Cluster() != nil {
		// Hits may come before the deletes and revocations that went ahead of them.
		err = cmp.Or(r.matches.Cluster().Barrier.Cover(ctx, p), ctx.Err())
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
	// The operator sample: uses the hash's remainder, so partitions use its high bits, and divide a sample evenly.
	partition, _ := bits.Mul64(xxhash.Sum64(r.event.logged.ID), r.request.Partitions)
	return partition == r.request.Partition%r.request.Partitions, nil
}

// prepare completes the event that has been read, and reports whether it may be shown.
func (r *Reader) prepare(ctx context.Context, rules []byte, batch uint64) (shown bool, err error) {
	e := &r.event
	e.Head = output.Head{Type: typeOf(e.logged.Kind), ID: e.logged.ID, Rules: rules}
	e.Backfill = e.logged.Kind == eventlog.PostBackfilled
	e.Post = nil
	if e.logged.Kind.IsUserNotice() {
		return r.screen.Announces(ctx, &e.logged)
	}
	if !e.logged.Kind.HasPost() && !e.Backfill {
		kept, err := r.screen.KeepsFromStreams(ctx, e.logged.ID)
		return !kept && err == nil, err
	}
	if e.Post, err = r.screen.ForStream(ctx, &e.logged); e.Post == nil || err != nil {
		return false, err
	}
	e.key = encodingKey{position: e.logged.Position}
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
		if r.batch, err = r.results.Batch(ctx, seq); err != nil {
			return err
		}
	}
	e := &r.event
	e.key.variant = r.variant
	s, err := e.sharePost(string(output.Native), func(p *post.Post, s *encoding) (err error) {
		if s.enrichments, err = r.results.Decorate(p, r.batch.At(e.key.position), r.enrich); err == nil {
			s.data, err = new(native.Encoder).Append(nil, p)
		}
		return err
	})
	e.Post = s.data
	e.Enrichments = s.enrichments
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
	if err := r.tellOfLimit(ctx, sink); err != nil {
		return err
	}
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
		eventlog.UserProtected: post.UserHidden, eventlog.UserUnprotected: post.UserUnhidden,
		eventlog.PostBackfilled: post.Created,
	}[kind]
}
