package matches

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// A segment is the hits of some streams over a stretch of the log. It is stored as its format version, the fields of its
// Span, and then a part for each stream:
//
//   - the stream's id, and 1 if its rules are references;
//   - its counts, each as a day, the matches, those left out and the duplicates;
//   - its memos;
//   - its hits, each as the step from the position before, the length of its rules with its kind in the low bits, and
//     its detail;
//   - the rules of all its hits.
//
// Version 1 has only Through of the span, no flag, counts, memos or kinds, and always JSON for rules.
//
// A segment in a shard's journal has all hits since the one before. After a crash it may also repeat some, which readers
// pass over by position.
const segmentVersion = 2

// Span is the stretch of the log that a segment covers.
type Span struct {
	// Through is the last position that it covers.
	Through eventlog.Position
	// After is the position before the first that it covers. In a shard's journal it is zero.
	After eventlog.Position
	// Debt is, in a throttled stream's journal, the work beyond its share that it had yet to make up for at Through.
	Debt uint64
}

// Part is one stream's hits in a generation or a segment.
type Part struct {
	Stream stream.ID
	Hits   *Hits
}

func startSegment(span Span) []byte {
	data := pack.AppendUint([]byte{segmentVersion}, span.Through)
	data = pack.AppendUint(data, span.After)
	return pack.AppendUint(data, span.Debt)
}

func appendPart(data []byte, id stream.ID, hits *Hits) []byte {
	data = pack.AppendUint(data, id)
	if hits.ByReference {
		data = append(data, 1)
	} else {
		data = append(data, 0)
	}
	data = pack.AppendUint(data, len(hits.Counts))
	for _, count := range hits.Counts {
		data = pack.AppendUint(data, uint64(count.Day))
		data = pack.AppendUint(data, uint64(count.Matches))
		data = pack.AppendUint(data, uint64(count.LeftOut))
		data = pack.AppendUint(data, uint64(count.Duplicates))
	}
	data = pack.AppendBytes(data, hits.Memos.Encode())
	list := make([]byte, 0, 6*len(hits.List))
	var before Hit
	for i, hit := range hits.List {
		if i+1 < len(hits.List) && hit.supersededBy(hits.List[i+1]) {
			continue
		}
		list = pack.AppendUint(list, hit.Position-before.Position)
		list = pack.AppendUint(list, (hit.end-before.end)<<kindBits|int(hit.Kind))
		list = pack.AppendUint(list, hit.Detail)
		before = hit
	}
	data = pack.AppendBytes(data, list)
	return pack.AppendBytes(data, hits.rules)
}

func encodeSegment(span Span, parts []Part) []byte {
	data := startSegment(span)
	for _, p := range parts {
		data = appendPart(data, p.Stream, p.Hits)
	}
	return data
}

// Segment is a stored segment whose parts have yet to be read.
type Segment struct {
	Span
	seq     uint64
	version byte
	parts   []byte
}

// OpenSegment reads the start of a journal's entry.
func OpenSegment(entry eventlog.Entry) (Segment, error) {
	r := pack.NewVersionedReader(entry.Data, segmentVersion)
	s := Segment{seq: entry.Seq, version: r.Version()}
	s.Through = eventlog.Position(r.Uint())
	if s.version >= 2 {
		s.After = eventlog.Position(r.Uint())
		s.Debt = r.Uint()
	}
	s.parts = r.Rest()
	return s, s.wrap(r.Err())
}

func (s *Segment) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("segment %d of saved matches: %w", s.seq, err)
}

// storedPart is a part whose hits and memos have yet to be read.
type storedPart struct {
	id          stream.ID
	hits        Hits
	list, memos []byte
}

func (s *Segment) eachStored(each func(*storedPart) error) error {
	var p storedPart
	for r := pack.NewReader(s.parts); len(r.Rest()) > 0; {
		p = storedPart{id: stream.ID(r.Uint())}
		if s.version >= 2 {
			p.hits.ByReference = r.Uint() != 0
			for range r.Count() {
				count := stream.DayCount{Day: stream.Day(r.Uint()), Matches: int64(r.Uint()), LeftOut: int64(r.Uint())}
				count.Duplicates = int64(r.Uint())
				p.hits.Counts = append(p.hits.Counts, count)
			}
			p.memos = r.Bytes()
		}
		p.list = r.Bytes()
		p.hits.rules = r.Bytes()
		if r.Err() != nil {
			return s.wrap(r.Err())
		}
		if err := each(&p); err != nil {
			return s.wrap(err)
		}
	}
	return nil
}

// each passes on the hits of the streams that are wanted.
func (s *Segment) each(wanted func(stream.ID) bool, each func(stream.ID, Hits)) error {
	return s.eachStored(func(p *storedPart) error {
		if !wanted(p.id) {
			return nil
		}
		var hit Hit
		for list := pack.NewReader(p.list); len(list.Rest()) > 0; {
			hit.Position += eventlog.Position(list.Uint())
			size := list.Uint()
			if s.version >= 2 {
				hit.Kind = Kind(size & (1<<kindBits - 1))
				size >>= kindBits
			}
			hit.Detail = list.Uint()
			if list.Err() != nil || size > uint64(len(p.hits.rules)-hit.end) {
				return pack.ErrDamaged
			}
			hit.end += int(size)
			p.hits.List = append(p.hits.List, hit)
		}
		each(p.id, p.hits)
		return nil
	})
}

// HitsOf returns one stream's hits.
func (s *Segment) HitsOf(id stream.ID) (found Hits, err error) {
	err = s.each(func(other stream.ID) bool { return other == id }, func(_ stream.ID, hits Hits) { found = hits })
	return found, err
}

// firstPast returns a journal's first segment that reaches past p.
func firstPast(ctx context.Context, journal *eventlog.Journal, p eventlog.Position) (eventlog.Entry, error) {
	return journal.Search(ctx, func(entry eventlog.Entry) (bool, error) {
		s, err := OpenSegment(entry)
		return s.Through > p, err
	})
}
