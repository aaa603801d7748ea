package timeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// fillKeys is the least that a queue is extended by. More would slow a cold page for the sake of pages that few read.
const fillKeys = 32

// nextKeys returns up to count candidates from the start of a span, and at least one unless they are its last.
func (w *walk) nextKeys(
	ctx context.Context, span eventlog.Span, count int,
) (keys []eventlog.SortKey, last bool, err error) {
	if w.queues != nil {
		if keys, last, err = w.fromQueues(ctx, span, count); err != nil || last || len(keys) > 0 {
			return keys, last, err
		}
	}
	w.page.Tier = max(w.page.Tier, FromStore)
	// Those who share a load must all need no more than was stored when it began.
	shared, err, _ := w.flights.Do(fmt.Sprintf("%p %d %v %d %s", w.view, w.at, span, count,
		w.list.Feed), func() (any, error) {
		w.keyLoads.Add(1)
		return w.storedKeys(ctx, w.feeds, w.windows, span, count)
	})
	keys = shared.([]eventlog.SortKey)
	return keys, len(keys) < count, err
}

// fromQueues merges a home's queues as far as all of them reach. It returns nothing if the store must answer.
func (w *walk) fromQueues(
	ctx context.Context, span eventlog.Span, count int,
) (keys []eventlog.SortKey, last bool, err error) {
	keys = w.keys[:0]
	var floor eventlog.SortKey
	for _, name := range w.queues.names {
		shard := w.state.Shards[queue.IDOf(name).Shard()]
		if shard == nil {
			return nil, false, nil
		}
		window, unreachable := shard.Read(ctx, name, span, count, keys)
		short := func() bool {
			return window.Floor > span.After+1 && (span.Forward || len(window.Keys)-len(keys) < count)
		}
		// A queue is one unbroken window, so it grows only for a read that starts within it, or for the first.
		if unreachable == nil && short() && window.Ticket != 0 &&
			(window.Floor == eventlog.MaxKey || !span.Forward && window.Floor <= span.Before) {
			if err := w.extend(ctx, shard, name, window, max(count, fillKeys)); err != nil {
				return nil, false, err
			}
			window, unreachable = shard.Read(ctx, name, span, count, keys)
		}
		if unreachable != nil {
			w.complain.Do(func() { w.logger.Warn("a queue cannot be read, so the store answers for it", "error", unreachable) })
			w.queues = nil
			return nil, false, nil //nolint:nilerr // not the reader's concern
		}
		if short() {
			floor = max(floor, window.Floor)
		}
		keys = window.Keys
	}
	w.keys = keys
	if span.Forward && floor > 0 {
		return nil, false, nil
	}
	if len(w.queues.names) > 1 {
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
func (w *walk) extend(ctx context.Context, shard queue.Reader, name string, window queue.Window, count int) error {
	w.page.Tier = max(w.page.Tier, FromStore)
	_, err, _ := w.flights.Do(fmt.Sprintf("%p %d %d %s", shard, window.Ticket, window.Floor, name), func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		// One who has just done this leaves nothing to do for those who saw the queue before.
		if now, err := shard.Read(ctx, name, eventlog.Span{}, 0,
			nil); err != nil || now.Floor != window.Floor || now.Ticket != window.Ticket {
			return nil, nil //nolint:nilerr // the read after this one meets the error again
		}
		feeds := []poststore.Feed{poststore.Feed(name)}
		if name == w.queues.names[0] {
			v, err := w.latestView(ctx)
			if err != nil {
				return nil, err
			}
			feeds = v.feeds
		}
		w.keyLoads.Add(1)
		keys, err := w.storedKeys(ctx, feeds, nil, eventlog.Span{Before: window.Floor}, count)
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

// latestView gives the reader's feeds as they are now that the queue exists: any later change drops it.
func (w *walk) latestView(ctx context.Context) (*view, error) {
	if !w.front.DropsEarly() {
		return w.views.get(ctx, w.view.user, w.stamps.now.Load())
	}
	views, err := w.loadViews(ctx, []string{w.view.user})
	return views[w.view.user], err
}
