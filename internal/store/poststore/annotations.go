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

// AnnotationKind says what an annotation means. The values are stored.
//
// An annotation is a number that another network has given one of its users or posts, and that changes how posts are
// shown. It is applied when a post is read, as a tombstone is, so it reaches replays, archived posts and the copies
// inside other posts.
type AnnotationKind uint8

// The kinds of annotation. A value of zero is no annotation.
const (
	// PostGeoScrubbed is 1 for a post whose location may not be shown.
	PostGeoScrubbed AnnotationKind = iota + 1
	// UserGeoScrubbed is the number of a user's last tweet whose location may not be shown. It only rises.
	UserGeoScrubbed
	// UserReturned lets an erased user post again. It is the key of its own event: all before that stays erased.
	UserReturned
	// UserLabels is a set of [AccountLabels].
	UserLabels

	annotationKinds
)

// AccountLabels are the labels of an account that Millrace acts on. The values are stored.
type AccountLabels int64

// The labels of an account.
const (
	NoUnauthenticated AccountLabels = 1 << iota
	Bot
)

const annotationVersion = 1

// AnnotationEvent returns the event that sets an annotation.
func AnnotationEvent(kind AnnotationKind, subject string, value int64) *eventlog.Event {
	body := pack.AppendUint([]byte{annotationVersion}, int(kind))
	return &eventlog.Event{Kind: Annotated, ID: []byte(subject), Body: pack.AppendUint(body, uint64(value))}
}

func decodeAnnotation(e *eventlog.Event) (kind AnnotationKind, value int64, err error) {
	r := pack.NewVersionedReader(e.Body, annotationVersion)
	number := r.Uint()
	value = int64(r.Uint())
	switch {
	case r.Err() != nil:
		return 0, 0, fmt.Errorf("reading an annotation: %w", r.Err())
	case number >= uint64(annotationKinds):
		return 0, 0, fmt.Errorf("reading an annotation: %w", pack.ErrNewer)
	case AnnotationKind(number) == UserReturned:
		value = int64(e.Key)
	}
	return AnnotationKind(number), value, nil
}

// annotations holds every annotation in memory, by a hash of its subject.
type annotations struct {
	seed maphash.Seed
	// used says which kinds have ever been set. Most servers have none, and then pay for no lookup.
	used   [annotationKinds]atomic.Bool
	mu     sync.RWMutex
	values [annotationKinds]map[uint64]int64
}

func loadAnnotations(ctx context.Context, db *sqldb.DB) (*annotations, error) {
	m := &annotations{seed: maphash.MakeSeed()}
	for kind := range m.values {
		m.values[kind] = map[uint64]int64{}
	}
	return m, sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var subject sql.RawBytes
		var kind AnnotationKind
		var value int64
		if err := rows.Scan(&subject, &kind, &value); err != nil {
			return err
		}
		if kind >= annotationKinds {
			return pack.ErrNewer
		}
		m.set(kind, subject, value)
		return nil
	}, `SELECT subject, kind, value FROM network_marks WHERE value <> 0`)
}

func (m *annotations) set(kind AnnotationKind, subject []byte, value int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hash := maphash.Bytes(m.seed, subject)
	if kind != UserLabels {
		value = max(value, m.values[kind][hash])
	}
	m.values[kind][hash] = value
	m.used[kind].Store(true)
}

// AnnotationOf returns the value of an annotation, or zero.
func (r *Restrictions) AnnotationOf(kind AnnotationKind, subject string) int64 {
	m := r.annotations
	if !m.used[kind].Load() {
		return 0
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.values[kind][maphash.String(m.seed, subject)]
}

// saveAnnotations stores annotations in the first database, one at a time and in order, as they are rare.
func saveAnnotations(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) error {
	if tx.Partition() != 0 {
		return nil
	}
	for e := range eventlog.EventsOf(frames, Annotated) {
		kind, value, err := decodeAnnotation(e)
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
