package poststore

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// An imported post gets a key at its own time, after any that were imported there before. Those may be in other
// partitions. So when the store is divided, every import in the log takes the next key in its millisecond, whether or
// not it is stored, and every partition keeps a reservation of the last. They then agree without asking each other.

// placeImport gives an imported post its key.
func (w *writer) placeImport(ctx context.Context, r *record) (err error) {
	r.ImportedAt = importTime(r.ImportedAt, r.Key)
	if w.store.isDivided() {
		r.Key = w.others.importKeys[w.others.at]
	} else {
		r.Key, err = w.nextImportKey(ctx, r.ImportedAt)
	}
	w.changes.Keys = append(w.changes.Keys, r.Key)
	return err
}

// importTime keeps history behind every reader who polls, whatever time it claims.
func importTime(claimed int64, event eventlog.SortKey) int64 {
	return max(0, min(claimed, event.UnixMilli()-1))
}

func (w *writer) nextImportKey(ctx context.Context, unixMilli int64) (eventlog.SortKey, error) {
	for at := unixMilli; ; at++ {
		first, last := eventlog.ImportKeys(at)
		used, err := w.lastImport(ctx, at)
		if err != nil || used < last {
			return max(first, used+1), err
		}
	}
}

// lastImport returns the highest key in use in a millisecond's range for history, or zero.
func (w *writer) lastImport(ctx context.Context, unixMilli int64) (used eventlog.SortKey, err error) {
	if reserved, found := w.reserved[unixMilli]; found {
		return reserved, nil
	}
	for _, r := range slices.Backward(w.imports[unixMilli]) {
		if r.removed {
			continue
		}
		used = max(used, r.Key)
		if r.placedLast {
			return used, nil
		}
	}
	term := appendTimeTerm(nil, importedAt, unixMilli)
	if !w.index.MayHave(term) {
		return used, nil
	}
	for scan := w.index.Scan(segment.Term(term), eventlog.Span{After: used, Before: eventlog.MaxKey}); !scan.Done(); {
		hit, found, err := scan.Step(ctx)
		if err != nil || found && !w.index.Deleted(hit) {
			return hit.Key, err
		}
	}
	return used, nil
}

// reserveKey takes the key of an import, in whichever partition that belongs.
func (w *writer) reserveKey(ctx context.Context, e *eventlog.Event) error {
	header, err := DecodeHeader(e.Header)
	if err != nil {
		return err
	}
	key, err := w.nextImportKey(ctx, importTime(header.ImportedAt, e.Key))
	if err != nil {
		return err
	}
	w.reserved[key.UnixMilli()] = key
	if w.others.importKeys == nil {
		w.others.importKeys = map[eventlog.Position]eventlog.SortKey{}
	}
	w.others.importKeys[e.Position] = key
	return nil
}

func newReservation(key eventlog.SortKey) *record {
	return &record{kind: reservationRecord, Stored: Stored{Key: key}}
}

func (x *indexer) indexReservation(r *record) {
	x.addFlag(notAPost)
	x.addFlag(isPointer)
	x.addTime(importedAt, r.Key.UnixMilli())
}

// reserveStoredKeys has every partition reserve the keys of the imports that any holds. No runner may be at work.
func (s *Store) reserveStoredKeys(ctx context.Context) error {
	const step = 30_000
	snapshot, err := s.index.Snapshot(ctx)
	if err != nil {
		return err
	}
	var reservations []*record
	var last eventlog.SortKey
	// Newest first, so each millisecond's first key is its highest.
	for scan := snapshot.Scan(segment.And(), eventlog.Span{After: -1, Before: eventlog.MaxKey}); !scan.Done(); {
		hit, found, err := scan.Step(ctx)
		if err != nil {
			return err
		}
		if found && hit.Key.IsImported() && (last == 0 || hit.Key.UnixMilli() != last.UnixMilli()) {
			last = hit.Key
			reservations = append(reservations, newReservation(hit.Key))
		}
		if len(reservations) == step {
			if err := s.addToAll(ctx, reservations); err != nil {
				return err
			}
			reservations = reservations[:0]
		}
	}
	return s.addToAll(ctx, reservations)
}

func (s *Store) addToAll(ctx context.Context, records []*record) error {
	for _, p := range s.partitions {
		err := p.index.Update(ctx, func(w *segment.Writer) error { return w.Add(ctx, documentsOf(records)) })
		if err != nil {
			return fmt.Errorf("database %d: %w", p.db.Partition()+1, err)
		}
	}
	return nil
}
