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
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/post"
)

// Reader is a position in a stream. One loop serves it, for replay and live alike.
type Reader struct {
	*Delivery
	matches.Source
	journals *matches.Journals
	mailbox  *matches.Mailbox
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
			err := r.Matched.Wait(wait, r.end)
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
		if err == nil && (v.Arrived != nil || v.Saved) {
			err = sink.Flush()
		}
		if err != nil {
			return err
		}
		if v.Arrived != nil && r.at < r.end {
			r.frame = nil
			r.batch = nil
			r.event = Event{delivery: r.Delivery} // a sleeping reader holds no part of the log
			timer.Reset(r.quiet - time.Since(r.lastSent))
			select {
			case <-v.Arrived:
			case <-timer.C:
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err()
}

// look finds the next hits, in memory or else in the journal.
func (r *Reader) look(ctx context.Context) (v matches.View, err error) {
	v = r.Hub.Look(r.mailbox, r.at)
	if v.Closed {
		return v, fault.New(fault.Gone, "stream_deleted", "The stream has been deleted.")
	} else if !v.Saved {
		r.nextSegment = 0
		return v, nil
	}
	var entry eventlog.Entry
	if r.nextSegment != 0 {
		entry, err = r.journals[r.mailbox.Shard].From(ctx, r.nextSegment)
	} else if entry, err = r.journals.FirstPast(ctx, r.mailbox.Shard, r.at); err == nil && r.matches.Cluster() != nil {
		err = r.log.CheckFloor(ctx)
	}
	// Checked after the read: the floor rises before segments go, so none can have been missed.
	if r.at < r.log.Floor() {
		return v, eventlog.ErrPurged
	} else if errors.Is(err, eventlog.ErrPurged) {
		r.nextSegment = 0
		return v, nil
	} else if errors.Is(err, eventlog.ErrEnd) {
		return v, retry.Pause(ctx, matches.GenerationAge/5) // a mirror has missed hits that are yet to be saved
	} else if err != nil {
		return v, err
	}
	r.nextSegment = entry.Seq + 1
	v.Through, v.Hits, err = matches.DecodeSegment(entry, r.mailbox.ID)
	return v, err
}

func (r *Reader) send(ctx context.Context, sink Sink, v *matches.View) error {
	var sent int64
	defer func() {
		if sent > 0 {
			r.sent.Add(sent)
			r.lastSent = time.Now()
		}
	}()
	for i := v.Hits.After(r.at); i < len(v.Hits.List) && v.Hits.List[i].Position <= r.end; i++ {
		p := v.Hits.List[i].Position
		wanted, err := r.read(ctx, p)
		if err == nil && wanted {
			wanted, err = r.prepare(ctx, v.Hits.RulesOf(i), v.Hits.List[i].Batch)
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
	r.at = max(r.at, min(v.Through, r.end))
	return nil
}

// read loads the event at p, and reports whether it is in the reader's partition.
func (r *Reader) read(ctx context.Context, p eventlog.Position) (wanted bool, err error) {
	if err = ctx.Err(); err == nil && r.matches.Cluster() != nil {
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
	e.key = (encodingKey{position: e.logged.Position})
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
