package timeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// fillKeys is the least that a queue is extended by. More would slow a first page, for later ones that few read.
const fillKeys = 32

// nextKeys returns up to count candidates from the start of a span. Unless they are its last, there is at least one.
func (b *pageBuilder) nextKeys(
	ctx context.Context, span eventlog.Span, count int,
) (keys []eventlog.SortKey, last bool, err error) {
	if b.queues != nil {
		if keys, last, err = b.fromQueues(ctx, span, count); err != nil || last || len(keys) > 0 {
			return keys, last, err
		}
	}
	b.page.Tier = max(b.page.Tier, FromStore)
	// The time is in the name, so that no reader joins a load that began before a change which they must see.
	name := fmt.Sprintf("%p %d %v %d %s", b.view, b.at, span, count, b.list.Feed)
	shared, err, _ := b.sharedLoads.Do(name, func() (any, error) {
		b.keyLoads.Add(1)
		return b.storedKeys(ctx, b.feeds, b.windows, span, count)
	})
	keys = shared.([]eventlog.SortKey)
	return keys, len(keys) < count, err
}

// fromQueues merges a home timeline's queues, as far back as they all go. It returns nothing if the store must answer.
func (b *pageBuilder) fromQueues(
	ctx context.Context, span eventlog.Span, count int,
) (keys []eventlog.SortKey, last bool, err error) {
	keys = b.keys[:0]
	var floor eventlog.SortKey
	for _, name := range b.queues.names {
		shard := b.state.Shards[queue.IDOf(name).Shard()]
		if shard == nil {
			return nil, false, nil
		}
		window, unreachable := shard.Read(ctx, name, span, count, keys)
		// short reports whether the span needs keys from below the queue's floor.
		short := func() bool {
			return window.Floor > span.After+1 && (span.Forward || len(window.Keys)-len(keys) < count)
		}
		// A queue is one unbroken window, so it grows only for a read that starts within it, or for the first.
		if unreachable == nil && short() && window.Ticket != 0 &&
			(window.Floor == eventlog.MaxKey || !span.Forward && window.Floor <= span.Before) {
			if err := b.extend(ctx, shard, name, window, max(count, fillKeys)); err != nil {
				return nil, false, err
			}
			window, unreachable = shard.Read(ctx, name, span, count, keys)
		}
		if unreachable != nil {
			b.logLimit.Do(func() { b.logger.Warn("a queue cannot be read, so the store answers for it", "error", unreachable) })
			b.queues = nil
			return nil, false, nil //nolint:nilerr // not the reader's concern
		}
		if short() {
			floor = max(floor, window.Floor)
		}
		keys = window.Keys
	}
	b.keys = keys
	if span.Forward && floor > 0 {
		return nil, false, nil
	}
	if len(b.queues.names) > 1 {
		slices.Sort(keys)
		keys = slices.Compact(keys)
		below, _ := slices.BinarySearch(keys, floor)
		keys = keys[below:]
		if !span.Forward {
			slices.Reverse(keys)
		}
	}
	return keys[:min(len(keys), count)], floor == 0 && len(keys) < count, nil
}

// extend reads the keys below a queue's floor from the store, and adds them to it.
func (b *pageBuilder) extend(ctx context.Context, shard queue.Reader, name string, window queue.Window, count int) error {
	b.page.Tier = max(b.page.Tier, FromStore)
	_, err, _ := b.sharedLoads.Do(fmt.Sprintf("%p %d %d %s", shard, window.Ticket, window.Floor, name), func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		// Another reader may have extended the queue since this one saw it.
		now, err := shard.Read(ctx, name, eventlog.Span{}, 0, nil)
		if err != nil || now.Floor != window.Floor || now.Ticket != window.Ticket {
			return nil, nil //nolint:nilerr // the read after this one meets the error again
		}
		if !b.front.AwaitStore(ctx, now) {
			return nil, nil // the store answers instead
		}
		feeds := []poststore.Feed{poststore.Feed(name)}
		if name == b.queues.names[0] {
			// These are the relations as of a time after the queue was made. Any later change drops the queue.
			v, err := b.views.get(ctx, b.view.user, b.stamps.now.Load())
			if err != nil {
				return nil, err
			}
			feeds = v.feeds
		}
		b.keyLoads.Add(1)
		keys, err := b.storedKeys(ctx, feeds, nil, eventlog.Span{Before: window.Floor}, count)
		if err != nil {
			return nil, err
		}
		var floor eventlog.SortKey
		if len(keys) == count {
			floor = keys[count-1]
		}
		_ = shard.Extend(ctx, name, window.Ticket, keys, floor) // the read after this one shows whether it worked
		return nil, nil
	})
	return err
}
