package intake

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/fault"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/post"
)

const (
	batchBytes = 256 << 10
	// Decoding runs this far ahead of the disk.
	batchesInFlight = 16
	bytesInFlight   = 4 << 20
	// maxErrors lines are listed in a result; the rest are only counted.
	maxErrors = 1000
)

// Result says what became of the lines of a bulk ingest.
type Result struct {
	Accepted int         `json:"accepted" doc:"Lines that are durable, repeats included."`
	Repeats  int         `json:"repeats" doc:"Accepted lines that changed nothing, as the post was known or has been deleted."`
	Rejected int         `json:"rejected"`
	Errors   []LineError `json:"errors" doc:"The first 1,000 rejected lines."`
}

// LineError is a rejected line.
type LineError struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Interrupted ends an ingest early. Every line before NextLine has been dealt with, as the Result says.
type Interrupted struct {
	Cause    error
	NextLine int
	// Reading is set if the input itself failed.
	Reading bool
}

func (e *Interrupted) Error() string { return e.Cause.Error() }
func (e *Interrupted) Unwrap() error { return e.Cause }

// flight is a batch, the line of each of its events, and the lines among them that have none.
type flight struct {
	batch    eventlog.Batch
	lines    []int
	rejected []LineError
	deleted  int
	lastLine int
}

// bulk is one ingest.
type bulk struct {
	*packer
	source       string
	envelopeMeta map[string]string
	filling      *flight
	flying       []*flight
	spare        []*flight
	// private holds the followers-only posts of this ingest that the store may not know yet.
	private  map[string]int
	result   Result
	lastLine int
}

// Options say how to take the posts of an ingest.
type Options struct {
	// Source is given to posts that name none.
	Source string
	// Import places them by their own time, and keeps them off streams.
	Import bool
}

// Ingest reads posts to the end of r, in constant memory, and returns once they are durable. Any error is an *Interrupted.
func (in *Intake) Ingest(ctx context.Context, r io.Reader, options Options) (Result, error) {
	b := &bulk{packer: &packer{Intake: in, importing: options.Import}, source: options.Source, envelopeMeta: receivedAs("native"), filling: new(flight),
		private: map[string]int{}, result: Result{Errors: []LineError{}}}
	var submitErr error
	submit := func() error {
		if submitErr == nil {
			submitErr = b.submit(ctx)
		}
		return submitErr
	}
	var p post.Post
	var addErr, landErr error
	records, readErr := format.NewReader(r, submit)
	for readErr == nil && addErr == nil {
		var record format.Record
		if record, readErr = records.Next(); readErr != nil {
			break
		}
		addErr = b.add(ctx, record, &p)
		if f := b.filling; addErr == nil && (f.batch.Size() >= batchBytes || f.batch.Len()+len(f.rejected) >= eventlog.MaxBatchEvents) {
			addErr = submit()
		}
	}
	addErr = cmp.Or(addErr, submit())
	for len(b.flying) > 0 && landErr == nil {
		landErr = b.land(ctx)
	}
	switch err := cmp.Or(landErr, addErr); {
	case err != nil:
		return b.result, &Interrupted{Cause: err, NextLine: b.lastLine + 1}
	case !errors.Is(readErr, io.EOF):
		return b.result, &Interrupted{Cause: readErr, NextLine: b.lastLine + 1, Reading: true}
	}
	return b.result, nil
}

// add puts a record into the batch that is being filled. It fails only for reasons that are not the record's.
func (b *bulk) add(ctx context.Context, record format.Record, p *post.Post) error {
	f := b.filling
	e, err := b.eventFor(ctx, record, p)
	switch refusal, refused := errors.AsType[*fault.Error](err); {
	case err == nil:
		f.batch.Add(e)
		if f.lines = append(f.lines, record.Line); e.Private {
			b.private[p.ID] = record.Line
		}
	case !refused:
		return err
	case refusal.Kind == fault.Gone:
		f.deleted++
	default:
		f.rejected = append(f.rejected, LineError{record.Line, refusal.Detail})
	}
	f.lastLine = record.Line
	return nil
}

func (b *bulk) eventFor(ctx context.Context, record format.Record, p *post.Post) (*eventlog.Event, error) {
	if record.Err == nil {
		record.Err = b.decoder.Decode(record.Data, p)
	}
	if record.Err != nil {
		return nil, invalid(record.Err)
	}
	if p.RepostOf != nil && b.private[p.RepostOf.ID] != 0 {
		return nil, privateRepost()
	}
	p.Source = cmp.Or(p.Source, b.source)
	envelope := post.Event{Type: post.Created, Post: p, Original: record.Data, Meta: b.envelopeMeta}
	if p.Version > 1 && p.ID != "" {
		// The sequencer knows recent posts; this finds the edits of older ones.
		stored, err := b.store.Find(ctx, p.ID)
		if err != nil {
			return nil, err
		}
		if stored.Version > 0 {
			var old post.Post
			if err := cmp.Or(b.decoder.DecodeStored(stored.Body, &old), checkFixed(&old, p)); err != nil {
				return nil, err
			}
			if envelope.Type = post.Edited; p.CreatedAt.IsZero() {
				p.CreatedAt = old.CreatedAt
			}
		}
	}
	return b.pack(ctx, &envelope)
}

// submit sends the batch that is being filled, and collects the earlier ones that are done or in the way.
func (b *bulk) submit(ctx context.Context) error {
	f := b.filling
	if f.lastLine == 0 {
		return nil
	}
	if f.batch.Len() > 0 {
		if err := b.sequencer.Submit(ctx, &f.batch); err != nil {
			return err
		}
	}
	b.flying = append(b.flying, f)
	for len(b.flying) > 0 {
		size := 0
		for _, f := range b.flying {
			size += f.batch.Size()
		}
		if oldest := &b.flying[0].batch; oldest.Len() > 0 && !oldest.Done() && len(b.flying) < batchesInFlight && size < bytesInFlight {
			break
		}
		if err := b.land(ctx); err != nil {
			return err
		}
	}
	if n := len(b.spare); n > 0 {
		b.filling, b.spare = b.spare[n-1], b.spare[:n-1]
	} else {
		b.filling = new(flight)
	}
	return nil
}

// land waits for the oldest batch in flight, and adds it to the result.
func (b *bulk) land(ctx context.Context) error {
	f := b.flying[0]
	if f.batch.Len() > 0 {
		if err := f.batch.Wait(ctx); err != nil {
			return err
		}
	}
	repeats, accepted := f.deleted, f.deleted+len(f.lines)
	for i, line := range f.lines {
		switch f.batch.Outcome(i) {
		case eventlog.Repeat:
			repeats++
		case eventlog.Clash:
			accepted--
			f.rejected = append(f.rejected, LineError{line, `another post has this id; use a new id, or to edit that post raise "version" and keep its visibility`})
		}
	}
	slices.SortFunc(f.rejected, func(a, b LineError) int { return a.Line - b.Line })
	r := &b.result
	r.Accepted, r.Repeats, r.Rejected = r.Accepted+accepted, r.Repeats+repeats, r.Rejected+len(f.rejected)
	r.Errors = append(r.Errors, f.rejected[:min(len(f.rejected), maxErrors-len(r.Errors))]...)
	b.repeats.Add(uint64(repeats))
	b.rejected.Add(uint64(len(f.rejected)))
	maps.DeleteFunc(b.private, func(_ string, line int) bool { return line <= f.lastLine })

	b.lastLine, b.flying = f.lastLine, b.flying[1:]
	if f.batch.Size() <= 2*batchBytes {
		f.batch.Reset()
		f.lines, f.rejected, f.deleted, f.lastLine = f.lines[:0], f.rejected[:0], 0, 0
		b.spare = append(b.spare, f)
	}
	return nil
}
