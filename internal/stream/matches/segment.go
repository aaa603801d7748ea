package matches

import (
	"cmp"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// A segment is one shard's share of a generation, as stored: the format
// version, the position that it reaches, and then for each stream its id, its
// hits (the step from the position before, the length of its rules, and its batch of
// enrichments) and their rules.
//
// A segment has all hits since the shard's previous one. After a crash it may
// also repeat some, which readers pass over by position.
const segmentVersion = 1

func encodeSegment(through eventlog.Position, parts []Part) []byte {
	size := 16
	for _, p := range parts {
		size += 32 + len(p.hits.rules) + 7*len(p.hits.List)
	}
	data := pack.AppendUint(append(make([]byte, 0, size), segmentVersion), through)
	var list []byte
	for _, p := range parts {
		var before Hit
		list = list[:0]
		for _, h := range p.hits.List {
			list = pack.AppendUint(pack.AppendUint(list, h.Position-before.Position), h.end-before.end)
			list = pack.AppendUint(list, h.Batch)
			before = h
		}
		data = pack.AppendBytes(pack.AppendBytes(pack.AppendUint(data, p.mailbox.ID), list), p.hits.rules)
	}
	return data
}

// readSegment returns the position that a segment reaches, and passes on the hits of the streams that are wanted.
func readSegment(entry eventlog.Entry, wanted func(stream.ID) bool, each func(stream.ID, Hits)) (through eventlog.Position, err error) {
	r := pack.NewVersionedReader(entry.Data, segmentVersion)
	through = eventlog.Position(r.Uint())
	for wanted != nil && len(r.Rest()) > 0 && err == nil {
		owner, list, rules := stream.ID(r.Uint()), r.Bytes(), r.Bytes()
		if r.Err() == nil && wanted(owner) {
			var found Hits
			if found, err = readHits(pack.NewReader(list), rules); err == nil {
				each(owner, found)
			}
		}
	}
	if err = cmp.Or(err, r.Err()); err != nil {
		return 0, fmt.Errorf("segment %d of saved matches: %w", entry.Seq, err)
	}
	return through, nil
}

func readHits(list pack.Reader, rules []byte) (Hits, error) {
	found := Hits{rules: rules}
	for h := (Hit{}); len(list.Rest()) > 0; found.List = append(found.List, h) {
		h.Position += eventlog.Position(list.Uint())
		size := list.Uint()
		h.Batch = list.Uint()
		if list.Err() != nil || size > uint64(len(rules)-h.end) {
			return Hits{}, pack.ErrDamaged
		}
		h.end += int(size)
	}
	return found, nil
}

// DecodeSegment is readSegment for one stream.
func DecodeSegment(entry eventlog.Entry, id stream.ID) (through eventlog.Position, found Hits, err error) {
	through, err = readSegment(entry, func(other stream.ID) bool { return other == id }, func(_ stream.ID, h Hits) { found = h })
	return through, found, err
}

// reachOf returns only the position that a segment reaches.
func reachOf(entry eventlog.Entry) (eventlog.Position, error) { return readSegment(entry, nil, nil) }
