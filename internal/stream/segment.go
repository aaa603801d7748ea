package stream

import (
	"cmp"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/pack"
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
			list, before = pack.AppendUint(list, h.batch), h
		}
		data = pack.AppendBytes(pack.AppendBytes(pack.AppendUint(data, p.mailbox.id), list), p.hits.rules)
	}
	return data
}

// decodeSegment returns the position that a segment reaches, and one stream's hits in it.
func decodeSegment(entry eventlog.Entry, id ID) (through eventlog.Position, found hits, err error) {
	r := pack.NewVersionedReader(entry.Data, segmentVersion)
	through = eventlog.Position(r.Uint())
	for id != 0 && len(r.Rest()) > 0 {
		stream, list, rules := ID(r.Uint()), pack.NewReader(r.Bytes()), r.Bytes()
		if stream != id {
			continue
		}
		found.rules = rules
		for h := (hit{}); len(list.Rest()) > 0 && err == nil; {
			h.position += eventlog.Position(list.Uint())
			size := list.Uint()
			if h.batch = list.Uint(); list.Err() != nil || size > uint64(len(rules)-h.end) {
				err = pack.ErrDamaged
			} else {
				h.end += int(size)
			}
			found.list = append(found.list, h)
		}
		break
	}
	if err = cmp.Or(err, r.Err()); err != nil {
		return 0, hits{}, fmt.Errorf("segment %d of saved matches: %w", entry.Seq, err)
	}
	return through, found, nil
}

// reachOf returns only the position that a segment reaches.
func reachOf(entry eventlog.Entry) (eventlog.Position, error) {
	through, _, err := decodeSegment(entry, 0)
	return through, err
}
