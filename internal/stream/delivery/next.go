package delivery

import (
	"context"
	"errors"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/matches"
)

// place is where a reader looks for its next hits.
type place struct {
	// nextSegment and nextOwnSegment are the sequences to read in the shard's journal and in the stream's own, or zero
	// if a search is needed.
	nextSegment, nextOwnSegment uint64
	// The hits up to throttledUntil are in the stream's own journal.
	throttledUntil eventlog.Position
}

func streamDeleted() error {
	return fault.New(fault.Gone, "stream_deleted", "The stream has been deleted.")
}

// next finds the hits that follow the reader's position. If it has to wait for a journal, it returns none.
func (r *Reader) next(ctx context.Context) (matches.View, error) {
	v := r.source.Hub.Look(r.mailbox, r.at)
	switch {
	case v.Closed:
		return v, streamDeleted()
	case r.at < r.throttledUntil:
		return r.nextInOwnJournal(ctx)
	case v.Saved:
		return r.nextInShardJournal(ctx)
	}
	i := v.Hits.After(r.at)
	if i == len(v.Hits.List) || v.Hits.List[i].Kind != matches.Throttled {
		r.nextSegment = 0
		return v, nil
	}
	// Only a saved segment can say that the stream was throttled. A matcher may crash before it saves that, and its
	// successor decide otherwise.
	r.skipTo(v.Hits.List[i].Since())
	if r.lane.Saved.Position() <= r.at {
		return r.awaitThrottled(ctx)
	}
	return r.nextInShardJournal(ctx)
}

// skipTo moves the reader over a stretch that has no hits.
func (r *Reader) skipTo(p eventlog.Position) { r.at = max(r.at, min(p, r.end)) }

func (r *Reader) nextInShardJournal(ctx context.Context) (matches.View, error) {
	v := matches.View{Saved: true}
	var entry eventlog.Entry
	var err error
	if r.nextSegment != 0 {
		entry, err = r.lane.From(ctx, r.mailbox.Shard, r.nextSegment)
	} else {
		entry, err = r.lane.FirstPast(ctx, r.mailbox.Shard, r.at)
		if err == nil && r.matches.Cluster() != nil {
			err = r.log.CheckFloor(ctx)
		}
	}
	switch {
	case r.at < r.log.Floor():
		// Checked after the read: the floor rises before segments go, so none can have been missed.
		return v, eventlog.ErrPurged
	case errors.Is(err, eventlog.ErrPurged):
		r.nextSegment = 0
		return v, nil
	case errors.Is(err, eventlog.ErrEnd):
		return v, retry.Pause(ctx, matches.GenerationAge/5) // a mirror has missed hits that are yet to be saved
	case err != nil:
		return v, err
	}
	segment, err := matches.OpenSegment(entry)
	if err != nil {
		return v, err
	}
	if v.Hits, err = segment.HitsOf(r.mailbox.ID); err != nil {
		return v, err
	}
	v.Through = segment.Through
	r.nextSegment = entry.Seq + 1
	for i := v.Hits.After(r.at); i < len(v.Hits.List); i++ {
		hit := v.Hits.List[i]
		if hit.Kind != matches.Throttled {
			continue
		}
		// The reader goes as far as where the stream was throttled, and comes back for whatever is after that stretch.
		if hit.Since() <= r.at {
			r.throttledUntil = hit.Position
		}
		if hit.Position < segment.Through || hit.Since() > r.at {
			r.nextSegment = entry.Seq
		}
		break
	}
	return v, nil
}

func (r *Reader) nextInOwnJournal(ctx context.Context) (matches.View, error) {
	v := matches.View{Saved: true}
	journal, err := r.matches.JournalOf(ctx, r.mailbox)
	if err != nil {
		return v, err
	}
	segment, err := journal.Next(ctx, r.at, &r.nextOwnSegment)
	switch {
	case r.at < r.log.Floor():
		return v, eventlog.ErrPurged
	case errors.Is(err, eventlog.ErrEnd):
		return r.awaitThrottled(ctx)
	case err != nil:
		return v, err
	case segment.After > r.at:
		return v, eventlog.ErrPurged
	}
	v.Through = segment.Through
	v.Hits, err = segment.HitsOf(r.mailbox.ID)
	return v, err
}

// awaitThrottled pauses a reader that has all that its throttled stream has matched so far.
func (r *Reader) awaitThrottled(ctx context.Context) (matches.View, error) {
	if r.request.EndAtLag {
		r.end = r.at
		return matches.View{Saved: true}, nil
	}
	r.release()
	return matches.View{Saved: true}, retry.Pause(ctx, matches.PollEvery)
}
