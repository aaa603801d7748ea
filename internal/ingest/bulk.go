package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// maxErrors lines are listed in a result; the rest are only counted.
const maxErrors = 1000

// Result says what became of the lines of a bulk ingest. A line that holds several posts counts as that many.
type Result struct {
	Accepted int           `json:"accepted" doc:"Posts and changes that are durable, repeats included."`
	Repeats  int           `json:"repeats" doc:"Accepted ones that changed nothing, as the post was known or has been deleted."`
	Skipped  int           `json:"skipped" doc:"Notices, and kinds of event that are of no use here."`
	Rejected int           `json:"rejected"`
	Errors   []LineError   `json:"errors" doc:"The first 1,000 rejected lines."`
	Warnings []LineError   `json:"warnings,omitempty" doc:"The first 1,000 lines that were taken, but perhaps not as they were meant."`
	Ignored  input.Ignored `json:"ignored_fields,omitempty" doc:"Up to 100 fields of native posts that are unknown, and were not stored."`
}

func (r *Result) warn(line int, warning string) {
	if warning != "" && len(r.Warnings) < maxErrors {
		r.Warnings = append(r.Warnings, LineError{line, warning})
	}
}

// LineError says what is wrong with a line.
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

// Options say how to take the posts of an ingest.
type Options struct {
	Format network.Format
	// ContentType is that of the input, whose charset counts for an XML feed.
	ContentType string
	// Author is given to the posts of Twitter's archive and of Mastodon's outbox.
	Author string
	// Source is given to posts that name none.
	Source string
	// Import places them by their own time, and keeps them off streams.
	Import bool
	// Follows takes the follows that a network sends, which are otherwise skipped.
	Follows bool
	// Keep is how long the posts are stored. Zero is for ever.
	Keep time.Duration
}

// NotStored is the Keep of posts that only go to streams.
const NotStored time.Duration = -1

// bulk is one ingest.
type bulk struct {
	*packer
	Options
	envelopeMeta map[string]string
	filling      *flight
	flying       []*flight
	// private holds the followers-only posts of this ingest that the store may not know yet.
	private map[string]int
	// unlanded holds what the flights do to aliases, and the posts and users that they take away.
	unlanded map[string]unlanded
	// labels holds those that this ingest has given to accounts, which the store may not know yet.
	labels map[string]poststore.AccountLabels
	// storeIsCurrent is set while the store is known to have all the posts of this ingest.
	storeIsCurrent bool
	// exported is scratch space for an import.
	exported post.Post
	result   Result
	lastLine int
}

func (in *Intake) newBulk(options Options) *bulk {
	return &bulk{
		packer:   &packer{Intake: in, importing: options.Import, keep: options.Keep},
		Options:  options,
		filling:  newFlight(),
		private:  map[string]int{},
		unlanded: map[string]unlanded{},
		result:   Result{Errors: []LineError{}},
	}
}

// Ingest reads records to the end of r, in constant memory, and returns once they are durable. Any error is an
// *Interrupted.
func (in *Intake) Ingest(ctx context.Context, r io.Reader, options Options) (Result, error) {
	b := in.newBulk(options)
	decoder := network.Decoder{Format: options.Format, Origin: options.Source, Author: options.Author}
	result, err := b.readAll(ctx, r, func(record recordio.Record) error {
		if !options.Import {
			return b.addLine(ctx, record.Line, decoder.Decode(record))
		}
		events, notes := b.decodeImported(&decoder, record)
		if notes == nil {
			return b.addLine(ctx, record.Line, events)
		}
		return b.count(ctx, record.Line, true, b.addPost(ctx, record.Line, &events[0], notes))
	})
	result.Ignored = decoder.Ignored
	return result, err
}

// readAll passes each record to add, and returns once all that this added is durable.
func (b *bulk) readAll(ctx context.Context, r io.Reader, add func(recordio.Record) error) (Result, error) {
	var addErr error
	records, readErr := recordio.NewPostReader(r, b.Format == network.Feed, func() error {
		if addErr == nil {
			addErr = b.submit(ctx)
		}
		return addErr
	})
	if readErr == nil {
		defer records.Release()
		records.SetContentType(b.ContentType)
		if b.Import {
			records.AllowExports()
		}
	}
	for readErr == nil && addErr == nil {
		var record recordio.Record
		if record, readErr = records.Next(); readErr == nil && addErr == nil {
			addErr = add(record)
		}
	}
	if err := b.finish(ctx, addErr); err != nil {
		return b.result, err
	}
	if !errors.Is(readErr, io.EOF) {
		return b.result, &Interrupted{Cause: readErr, NextLine: b.lastLine + 1, Reading: true}
	}
	return b.result, nil
}

// decodeImported is decoder.Decode for an import. For a post that was exported as it is stored, it returns one event
// and the export's notes.
func (b *bulk) decodeImported(decoder *network.Decoder, record recordio.Record) ([]network.Event, *native.AsStored) {
	if record.Err == nil && !record.Whole {
		notes, err := b.decoder.DecodeAsStored(record.Data, &b.exported)
		switch {
		case err != nil:
			record.Err = err
		case notes != nil:
			return []network.Event{{Kind: network.Posted, Format: network.Native, Post: &b.exported}}, notes
		case len(record.Data) > input.MaxLineBytes:
			record.Err = &input.LimitError{What: "the line", Limit: "4 MiB"}
		}
	}
	return decoder.Decode(record), nil
}

// Write is Ingest for events that have been decoded. Each is a line.
func (in *Intake) Write(ctx context.Context, events []network.Event, options Options) (Result, error) {
	b := in.newBulk(options)
	var err error
	for i := 0; i < len(events) && err == nil; i++ {
		err = b.addLine(ctx, i+1, events[i:i+1])
	}
	err = b.finish(ctx, err)
	return b.result, err
}

// finish sees through all that has been submitted, and the rest too unless adding failed.
func (b *bulk) finish(ctx context.Context, addErr error) error {
	if addErr == nil {
		addErr = b.submit(ctx)
	}
	landErr := b.landAll(ctx)
	if err := cmp.Or(landErr, addErr); err != nil {
		return &Interrupted{Cause: err, NextLine: b.lastLine + 1}
	}
	b.filling.release()
	b.filling = nil
	return nil
}

func (b *bulk) landAll(ctx context.Context) error {
	for len(b.flying) > 0 {
		if err := b.land(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitStore returns once the store has all that was added so far, here or by any request that has been answered.
func (b *bulk) awaitStore(ctx context.Context) error {
	if err := b.submit(ctx); err != nil {
		return err
	}
	if err := b.landAll(ctx); err != nil {
		return err
	}
	return b.stage.SyncAll(ctx)
}

// addLine puts a record's events into batches. It fails only for reasons that are not the record's.
func (b *bulk) addLine(ctx context.Context, line int, events []network.Event) error {
	for i := range events {
		if err := b.count(ctx, line, i == len(events)-1, b.add(ctx, line, &events[i])); err != nil {
			return err
		}
	}
	return nil
}

// count takes note of an event, given the result of adding it, and submits the batch if that is full.
// It returns an error that is no fault of the event's.
func (b *bulk) count(ctx context.Context, line int, endsLine bool, addErr error) error {
	f := b.filling
	if addErr != nil {
		switch refusal, refused := errors.AsType[*fault.Error](addErr); {
		case !refused || refusal.Kind == fault.Unavailable || refusal.Kind == fault.Busy:
			return addErr
		case refusal.Kind == fault.Gone:
			f.repeats++
		default:
			f.rejected = append(f.rejected, LineError{line, refusal.Detail})
		}
	}
	f.events++
	if endsLine {
		f.lastLine = line
	}
	if f.batch.Size() >= batchBytes || max(f.events, f.batch.Len()) >= batchEvents {
		return b.submit(ctx)
	}
	return nil
}

func (b *bulk) add(ctx context.Context, line int, e *network.Event) error {
	switch e.Kind {
	case network.Broken:
		deleted, isDeleted := errors.AsType[*native.DeletedError](e.Err)
		if !isDeleted {
			return invalid(e.Err)
		}
		if deleted.ID == "" {
			b.filling.skipped++
			return nil
		}
		return b.takeAway(ctx, line, eventlog.PostDeleted, deleted.ID)
	case network.Skipped:
		b.filling.skipped++
		return nil
	case network.Posted, network.Edited:
		b.result.warn(line, e.Notice)
		if e.Historic && b.Keep == NotStored {
			b.filling.skipped++
			return nil
		}
		return b.addPost(ctx, line, e, nil)
	default:
		return b.addChange(ctx, line, e)
	}
}

// addPost adds a new post or an edit. notes are nil unless it was exported as it is stored.
func (b *bulk) addPost(ctx context.Context, line int, e *network.Event, notes *native.AsStored) error {
	p, foreign := e.Post, e.Format != network.Native
	if p.RepostOf != nil && b.private[p.RepostOf.ID] != 0 && notes == nil {
		return privateRepost()
	}
	if foreign {
		if err := b.prepareForeign(ctx, e); err != nil {
			return err
		}
	}
	b.importing = b.Import || e.Historic
	b.storeIsCurrent = false
	if e.Alias != "" {
		if deleted, err := b.resolveAliases(ctx, e); err != nil {
			return err
		} else if deleted {
			return b.takeAway(ctx, line, eventlog.PostDeleted, p.ID)
		}
	}
	if e.Format == network.Feed && p.URL != "" && len(p.URL) <= MaxPageURLBytes && b.Keep != NotStored {
		if _, err := b.remember(ctx, pageAlias(p.URL), p.ID); err != nil {
			return err
		}
	}
	if err := b.rememberCarried(ctx, line, e.Carried); err != nil {
		return err
	}
	if b.envelopeMeta["format"] != string(e.Format) {
		b.envelopeMeta = receivedAs(string(e.Format))
	}
	p.Source = cmp.Or(p.Source, b.Source)
	in := envelope{post: p, edited: e.Kind == network.Edited, asStored: notes, original: e.Original, meta: b.envelopeMeta}
	if p.Version > 1 && p.ID != "" {
		// The sequencer knows recent posts; this finds the edits of older ones.
		stored, err := b.findEdited(ctx, p)
		if err != nil {
			return err
		} else if foreign && stored.Version >= p.Version {
			b.filling.repeats++
			return nil
		} else if err := b.asEditOf(stored, &in); err != nil {
			return err
		}
	}
	packed, err := b.pack(ctx, &in)
	if err != nil {
		return err
	}
	b.filling.add(packed, line, foreign)
	if packed.Private {
		b.private[p.ID] = line
	}
	if notes != nil {
		b.addRemovals(p.ID, notes.RemovedFrom)
	}
	return nil
}

// findEdited returns the stored post that p may be an edit of. The dedup window does not know a post's feeds, so where
// those are its audience, an earlier version that is still on its way is waited for.
func (b *bulk) findEdited(ctx context.Context, p *post.Post) (poststore.Stored, error) {
	stored, err := b.store.Find(ctx, p.ID)
	if err != nil || stored.Version != 0 || !b.mayBePrivate(p) {
		return stored, err
	}
	if b.private[p.ID] != 0 {
		err = b.awaitStore(ctx)
	} else {
		err = b.stage.SyncAll(ctx)
	}
	if err != nil {
		return stored, err
	}
	return b.store.Find(ctx, p.ID)
}

// addRemovals keeps the post that was just packed out of some of the feeds that it names.
func (b *bulk) addRemovals(id string, from []string) {
	for _, name := range b.filedAs.Feeds {
		if slices.Contains(from, name) {
			b.filling.addUncounted(feeds.RemovalOf(name, id, &b.filedAs).Event())
		}
	}
}

// asEditOf makes an envelope an edit of the stored post, if there is one.
func (b *bulk) asEditOf(stored poststore.Stored, in *envelope) error {
	if stored.Version == 0 {
		return nil
	}
	var old post.Post
	if err := cmp.Or(b.decoder.DecodeStored(stored.Body, &old), checkFixed(&old, in.post)); err != nil {
		return err
	}
	in.edited = true
	in.earlier = &version{stored, old}
	if in.post.CreatedAt.IsZero() {
		in.post.CreatedAt = old.CreatedAt
	}
	return nil
}
