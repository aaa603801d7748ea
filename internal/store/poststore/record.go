package poststore

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// recordKind says what a record is. The values are stored.
type recordKind uint8

const (
	postRecord recordKind = iota + 1
	// A filingRecord puts a post in a feed under a key of its own. It has that post's id and header.
	filingRecord
	// A pointerRecord lists a post's own key in feeds where reposts of it stand at that key (see [Share.Place]). Like a
	// key in a queue, it only says where to look. It has the id of such a repost or, if it was converted, of the post.
	pointerRecord
	// A stubRecord is left by a deleted reply. It has that post's id and key, and a header with only its parent.
	stubRecord
	// A reservationRecord has only a key, which an import in some partition has taken.
	reservationRecord
)

const recordVersion = 1

// record is a document of the index.
type record struct {
	kind recordKind
	Stored
	// packed is the header as it is stored.
	packed []byte
	// feeds are those of a filing or a pointer.
	feeds []Feed
	// stored is false for a record that its transaction has yet to write, and removed is set once that has removed it.
	stored, removed bool
	// placedLast marks a new post, whose key was above all others in its millisecond when it was added.
	placedLast bool
}

// ownsKey is false for a record that only lends its key, or another's, to a feed.
func (r *record) ownsKey() bool { return r.kind == postRecord || r.kind == stubRecord }

func (r *record) appendHead(dst []byte) []byte {
	dst = append(dst, recordVersion, byte(r.kind))
	dst = pack.AppendBytes(dst, r.ID)
	dst = pack.AppendUint(dst, r.Version)
	dst = pack.AppendBytes(dst, r.packed)
	dst = pack.AppendUint(dst, len(r.feeds))
	for _, feed := range r.feeds {
		dst = pack.AppendBytes(dst, feed)
	}
	return dst
}

// decode makes r the record of a document, whose bytes it shares.
func (r *record) decode(d *segment.Document) (err error) {
	head := pack.NewVersionedReader(d.Head, recordVersion)
	kind := head.Uint()
	*r = record{kind: recordKind(kind), stored: true}
	r.ID = head.Text()
	r.Version = int(head.Uint())
	r.packed = head.Bytes()
	for range head.Count() {
		r.feeds = append(r.feeds, Feed(head.Text()))
	}
	if head.Err() != nil {
		return fmt.Errorf("reading a stored post: %w", head.Err())
	}
	if kind < uint64(postRecord) || kind > uint64(reservationRecord) {
		return fmt.Errorf("reading a stored post: %w", pack.ErrDamaged)
	}
	r.Key = d.Key
	r.Body = d.Body
	r.archived = d.Archived
	if r.kind != pointerRecord && r.kind != reservationRecord {
		r.Header, err = DecodeHeader(r.packed)
	}
	return err
}

// documentsOf returns the documents of the records that have not been removed.
func documentsOf(records []*record) []segment.Document {
	size := 0
	for _, r := range records {
		size += len(r.ID) + len(r.packed) + 8
	}
	heads := make([]byte, 0, size)
	documents := make([]segment.Document, 0, len(records))
	for _, r := range records {
		if r.removed {
			continue
		}
		start := len(heads)
		heads = r.appendHead(heads)
		d := segment.Document{Key: r.Key, Head: heads[start:], Body: r.Body, Transient: r.ExpiresAt != 0}
		if len(r.Body) == 0 {
			d.Archived = r.archived
		}
		documents = append(documents, d)
	}
	return documents
}

// readRecords returns the records of hits, in their order. Those in the archive have no body.
func readRecords(ctx context.Context, s *segment.Snapshot, hits []segment.Hit) ([]record, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	documents, err := s.Documents(ctx, hits)
	if err != nil {
		return nil, err
	}
	records := make([]record, len(hits))
	for i := range records {
		if err := records[i].decode(&documents[i]); err != nil {
			return nil, err
		}
		records[i].hit = hits[i]
	}
	return records, nil
}

// allTime is every key, oldest first.
var allTime = eventlog.Span{After: -1, Before: eventlog.MaxKey, Forward: true}
