package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// Options say how to take the posts of an ingest.
type Options struct {
	Format network.Format
	// ContentType is that of the input, whose charset counts for an XML feed.
	ContentType string
	// Author is given to the posts of Twitter's archive and of Mastodon's outbox.
	Author string
	// Visibility is given to the posts of Twitter's archive.
	Visibility post.Visibility
	// Source is given to posts that name none.
	Source string
	// Import places them by their own time, and keeps them off streams.
	Import bool
	// Follows and Likes take those that a network sends, which are otherwise skipped.
	Follows, Likes bool
	// Keep is how long the posts are stored. Zero is for ever.
	Keep time.Duration
}

// NotStored is the Keep of posts that only go to streams.
const NotStored time.Duration = -1

// bulk is the state of one bulk request.
type bulk struct {
	*packer
	Options
	envelopeMeta map[string]string
	filling      *pendingBatch
	pending      []*pendingBatch
	// private holds the line of each followers-only post in a pending batch, which nothing else knows of yet.
	private map[string]int
	// pendingAliases holds what pending batches do to aliases, and which posts and users they delete.
	pendingAliases map[string]pendingAlias
	// labels holds those that this ingest has given to accounts, which the store may not know yet.
	labels map[string]poststore.AccountLabels
	// storeIsCurrent is set while the store is known to have all the posts of this ingest.
	storeIsCurrent bool
	// assumedPublic is set once the result warns of that.
	assumedPublic bool
	// exported is scratch space for an import.
	exported post.Post
	result   Result
	lastLine int
}

func (in *Intake) newBulk(options Options) *bulk {
	b := &bulk{
		packer:         &packer{Intake: in, importing: options.Import, keep: options.Keep},
		Options:        options,
		filling:        newPendingBatch(),
		private:        map[string]int{},
		pendingAliases: map[string]pendingAlias{},
		result:         Result{Errors: []LineError{}},
	}
	b.inFlight = &inFlight{bulk: b}
	return b
}

// Ingest reads records to the end of r, in constant memory, and returns once they are durable. Any error is an
// *Interrupted.
func (in *Intake) Ingest(ctx context.Context, r io.Reader, options Options) (Result, error) {
	b := in.newBulk(options)
	decoder := network.Decoder{Format: options.Format, Origin: options.Source, Author: options.Author}
	decoder.Visibility = options.Visibility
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
		record, readErr = records.Next()
		if readErr == nil && addErr == nil {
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

// finish waits for all that has been submitted. Unless adding failed, it first submits the rest.
func (b *bulk) finish(ctx context.Context, addErr error) error {
	if addErr == nil {
		addErr = b.submit(ctx)
	}
	collectErr := b.collectAll(ctx)
	if err := cmp.Or(collectErr, addErr); err != nil {
		return &Interrupted{Cause: err, NextLine: b.lastLine + 1}
	}
	b.filling.release()
	b.filling = nil
	return nil
}

func (b *bulk) collectAll(ctx context.Context) error {
	for len(b.pending) > 0 {
		if err := b.collect(ctx); err != nil {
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
	if err := b.collectAll(ctx); err != nil {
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
		return b.addTombstone(ctx, line, eventlog.PostDeleted, deleted.ID)
	case network.Skipped:
		b.filling.skipped++
		return nil
	case network.Posted, network.Edited:
		b.result.warn(line, e.Notice)
		if e.AssumedPublic && !b.assumedPublic {
			b.assumedPublic = true
			b.result.warn(line, network.AssumedPublicWarning)
		}
		if b.Visibility == post.Followers && e.Post.Visibility != post.Followers {
			return fault.New(fault.Invalid, "invalid_post",
				`the visibility of a whole file is only for Twitter's archive; give this post its own "visibility"`)
		}
		if e.Historic && b.Keep == NotStored {
			b.filling.skipped++
			return nil
		}
		return b.addPost(ctx, line, e, nil)
	default:
		return b.addChange(ctx, line, e)
	}
}
