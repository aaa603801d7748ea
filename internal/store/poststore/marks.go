package poststore

import (
	"context"
	"database/sql"
	"fmt"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Marked is the kind of event that sets a mark: a number that another network has given one of its users or posts,
// and that changes how posts are shown. Marks are applied when a post is read, as tombstones are, so they reach
// replays, archived posts and the copies inside other posts.
const Marked eventlog.Kind = 23

// MarkedSpec declares [Marked].
func MarkedSpec() eventlog.KindSpec {
	return eventlog.KindSpec{Kind: Marked, Name: "marked by a network", Admission: eventlog.Removal}
}

// MarkKind says what a mark means. The values are stored.
type MarkKind uint8

// The kinds of mark. A value of zero is no mark.
const (
	// PostGeoScrubbed is 1 for a post whose location may not be shown.
	PostGeoScrubbed MarkKind = iota + 1
	// UserGeoScrubbed is the number of a user's last tweet whose location may not be shown. It only rises.
	UserGeoScrubbed
	// UserReturned lets an erased user post again. It is the key of its own event: all before that stays erased.
	UserReturned
	// UserLabels is a set of [AccountLabels].
	UserLabels

	markKinds
)

// AccountLabels are the labels of an account that Millrace acts on. The values are stored.
type AccountLabels int64

// The labels of an account.
const (
	NoUnauthenticated AccountLabels = 1 << iota
	Bot
)

const markVersion = 1

// MarkEvent returns the event that sets a mark.
func MarkEvent(kind MarkKind, subject string, value int64) *eventlog.Event {
	body := pack.AppendUint([]byte{markVersion}, int(kind))
	return &eventlog.Event{Kind: Marked, ID: []byte(subject), Body: pack.AppendUint(body, uint64(value))}
}

func decodeMark(e *eventlog.Event) (kind MarkKind, value int64, err error) {
	r := pack.NewVersionedReader(e.Body, markVersion)
	number := r.Uint()
	value = int64(r.Uint())
	switch {
	case r.Err() != nil:
		return 0, 0, fmt.Errorf("reading a mark: %w", r.Err())
	case number >= uint64(markKinds):
		return 0, 0, fmt.Errorf("reading a mark: %w", pack.ErrNewer)
	case MarkKind(number) == UserReturned:
		value = int64(e.Key)
	}
	return MarkKind(number), value, nil
}

// marks holds every mark in memory, by a hash of its subject.
type marks struct {
	seed maphash.Seed
	// used says which kinds have ever been set. Most servers have none, and then pay for no lookup.
	used   [markKinds]atomic.Bool
	mu     sync.RWMutex
	values [markKinds]map[uint64]int64
}

func loadMarks(ctx context.Context, db *sqldb.DB) (*marks, error) {
	m := &marks{seed: maphash.MakeSeed()}
	for kind := range m.values {
		m.values[kind] = map[uint64]int64{}
	}
	return m, sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var subject sql.RawBytes
		var kind MarkKind
		var value int64
		if err := rows.Scan(&subject, &kind, &value); err != nil {
			return err
		}
		if kind >= markKinds {
			return pack.ErrNewer
		}
		m.set(kind, subject, value)
		return nil
	}, `SELECT subject, kind, value FROM network_marks WHERE value <> 0`)
}

func (m *marks) set(kind MarkKind, subject []byte, value int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hash := maphash.Bytes(m.seed, subject)
	if kind != UserLabels {
		value = max(value, m.values[kind][hash])
	}
	m.values[kind][hash] = value
	m.used[kind].Store(true)
}

// MarkOf returns the value of a mark, or zero.
func (r *Restrictions) MarkOf(kind MarkKind, subject string) int64 {
	m := r.marks
	if !m.used[kind].Load() {
		return 0
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.values[kind][maphash.String(m.seed, subject)]
}

// saveNetworkMarks stores marks one at a time, in order, as they are rare.
func saveNetworkMarks(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	for e := range eventlog.Events(frames...) {
		if e.Kind != Marked {
			continue
		}
		kind, value, err := decodeMark(e)
		if err != nil {
			return err
		}
		if kind == UserLabels && value == 0 {
			const remove = `DELETE FROM network_marks WHERE subject = $1 AND kind = $2`
			if _, err := tx.ExecContext(ctx, remove, string(e.ID), int64(kind)); err != nil {
				return err
			}
			continue
		}
		upsert := `INSERT INTO network_marks (subject, kind, value) VALUES ($1, $2, $3)
			ON CONFLICT (subject, kind) DO UPDATE SET value = excluded.value`
		if kind != UserLabels {
			upsert += ` WHERE excluded.value > network_marks.value`
		}
		if _, err := tx.ExecContext(ctx, upsert, string(e.ID), int64(kind), value); err != nil {
			return err
		}
	}
	return nil
}
