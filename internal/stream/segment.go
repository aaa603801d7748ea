package stream

import (
	"cmp"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// A segment is one shard's share of a generation, as stored: the format
// version, the position that it reaches, and then for each stream its id, its
// hits (the step from the position before, the length of its rules, and its batch of
// enrichments) and their rules.
//
// A segment has all hits since the shard's previous one. After a crash it may
// also repeat some, which readers pass over by position.
const segmentVersion = 1

func encodeSegment(through eventlog.Position, parts []part) []byte {
	size := 16
	for _, p := range parts {
		size += 32 + len(p.hits.rules) + 7*len(p.hits.list)
	}
	data := pack.AppendUint(append(make([]byte, 0, size), segmentVersion), through)
	var list []byte
	for _, p := range parts {
		var before hit
		list = list[:0]
		for _, h := range p.hits.list {
			list = pack.AppendUint(pack.AppendUint(list, h.position-before.position), h.end-before.end)
			list = pack.AppendUint(list, h.batch)
			before = h
		}
		data = pack.AppendBytes(pack.AppendBytes(pack.AppendUint(data, p.mailbox.id), list), p.hits.rules)
	}
	return data
}

// readSegment returns the position that a segment reaches, and passes on the hits of the streams that are wanted.
func readSegment(entry eventlog.Entry, wanted func(ID) bool, each func(ID, hits)) (through eventlog.Position, err error) {
	r := pack.NewVersionedReader(entry.Data, segmentVersion)
	through = eventlog.Position(r.Uint())
	for wanted != nil && len(r.Rest()) > 0 && err == nil {
		stream, list, rules := ID(r.Uint()), r.Bytes(), r.Bytes()
		if r.Err() == nil && wanted(stream) {
			var found hits
			if found, err = readHits(pack.NewReader(list), rules); err == nil {
				each(stream, found)
			}
		}
	}
	if err = cmp.Or(err, r.Err()); err != nil {
		return 0, fmt.Errorf("segment %d of saved matches: %w", entry.Seq, err)
	}
	return through, nil
}

func readHits(list pack.Reader, rules []byte) (hits, error) {
	found := hits{rules: rules}
	for h := (hit{}); len(list.Rest()) > 0; found.list = append(found.list, h) {
		h.position += eventlog.Position(list.Uint())
		size := list.Uint()
		h.batch = list.Uint()
		if list.Err() != nil || size > uint64(len(rules)-h.end) {
			return hits{}, pack.ErrDamaged
		}
		h.end += int(size)
	}
	return found, nil
}

// decodeSegment is readSegment for one stream.
func decodeSegment(entry eventlog.Entry, id ID) (through eventlog.Position, found hits, err error) {
	through, err = readSegment(entry, func(other ID) bool { return other == id }, func(_ ID, h hits) { found = h })
	return through, found, err
}

// reachOf returns only the position that a segment reaches.
func reachOf(entry eventlog.Entry) (eventlog.Position, error) { return readSegment(entry, nil, nil) }
