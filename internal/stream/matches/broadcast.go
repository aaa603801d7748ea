package matches

import (
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

const (
	HitsTopic, ProgressTopic = "hits", "matched"
)

// Progress is the start of a broadcast. A segment follows for each shard, with its hits after a position.
type Progress struct {
	Enriched                          bool
	Held                              stream.ShardSet
	After, Matched, Saved, FeedsUntil eventlog.Position
}

func (n *Progress) Encode(through eventlog.Position, parts *[stream.Shards][]Part) []byte {
	data := pack.AppendUint(pack.AppendUint(nil, int(sqldb.Bit(n.Enriched))), int(n.Held))
	for _, p := range []eventlog.Position{n.After, n.Matched, n.Saved, n.FeedsUntil} {
		data = pack.AppendUint(data, p)
	}
	for shard := range parts {
		if n.Held.Has(shard) {
			data = pack.AppendBytes(data, encodeSegment(through, parts[shard]))
		}
	}
	return data
}

func readProgress(r *pack.Reader) Progress {
	position := func() eventlog.Position { return eventlog.Position(r.Uint()) }
	return Progress{r.Uint() != 0, stream.ShardSet(r.Uint()), position(), position(), position(), position()}
}

// unsent is the hits that a hub has had since it was last broadcast.
type unsent struct {
	after eventlog.Position
	parts []Part
}

func (u *unsent) add(m *Mailbox, p eventlog.Position, rule string, batch uint64) {
	if m.unsent == nil {
		m.unsent = new(Hits)
		u.parts = append(u.parts, Part{m, m.unsent})
	}
	m.unsent.add(p, rule, batch)
}

func (h *Hub) TakeUnsent(parts *[stream.Shards][]Part) (after, through eventlog.Position) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.unsent.parts {
		p.mailbox.unsent = nil
		parts[p.mailbox.Shard] = append(parts[p.mailbox.Shard], p)
	}
	after, *h.unsent = h.unsent.after, unsent{after: h.through}
	return after, h.through
}

// NewBroadcastHub returns the hub of a matcher in a cluster. It has no readers, so it keeps nothing that is saved.
func NewBroadcastHub(at eventlog.Position) *Hub {
	h := NewHub(at, 0)
	h.unsent = &unsent{after: at}
	return h
}
