package matches

import (
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// Nodes with readers listen to hitsTopic, and the others to progressTopic, whose segments are empty.
const hitsTopic, progressTopic = "hits", "matched"

// Progress is the start of a matcher's broadcast for one lane. A segment follows for each shard that it holds.
type Progress struct {
	Enriched       bool
	Held           stream.ShardSet
	Matched, Saved eventlog.Position
	// FeedsUntil is the position after which no enriched stream has filled a feed.
	FeedsUntil eventlog.Position
}

func (p *Progress) encode(spans *[stream.Shards]Span, parts *[stream.Shards][]Part) []byte {
	data := pack.AppendUint(nil, int(sqldb.Bit(p.Enriched)))
	data = pack.AppendUint(data, int(p.Held))
	data = pack.AppendUint(data, p.Matched)
	data = pack.AppendUint(data, p.Saved)
	data = pack.AppendUint(data, p.FeedsUntil)
	for shard := range parts {
		if p.Held.Has(shard) {
			data = pack.AppendBytes(data, encodeSegment(spans[shard], parts[shard]))
		}
	}
	return data
}

func readProgress(r *pack.Reader) Progress {
	return Progress{
		Enriched:   r.Uint() != 0,
		Held:       stream.ShardSet(r.Uint()),
		Matched:    eventlog.Position(r.Uint()),
		Saved:      eventlog.Position(r.Uint()),
		FeedsUntil: eventlog.Position(r.Uint()),
	}
}

// NewBroadcastHub returns the hub of a matcher in a cluster. It has no readers, so it keeps nothing that is saved.
func NewBroadcastHub(at eventlog.Position) *Hub {
	h := newHub(at, 0)
	h.unsent = &unsent{after: at}
	return h
}

// unsent is the hits that a hub has had since it was last broadcast.
type unsent struct {
	after eventlog.Position
	runs  []run
}

func (u *unsent) add(m *Mailbox, hit Hit, rule string) {
	if m.unsent == nil {
		m.unsent = new(Hits)
		u.runs = append(u.runs, run{m, m.unsent})
	}
	m.unsent.Add(hit, rule)
}

// Broadcast sends the hub's new hits to the nodes with readers, and with toAll its progress to the others too. The
// progress must have been read before the call, so that the hits reach at least as far.
func (h *Hub) Broadcast(node *cluster.Node, progress Progress, saver *Saver, toAll bool) {
	var parts [stream.Shards][]Part
	h.mu.Lock()
	for _, r := range h.unsent.runs {
		r.mailbox.unsent = nil
		parts[r.mailbox.Shard] = append(parts[r.mailbox.Shard], Part{r.mailbox.ID, r.hits})
	}
	after := h.unsent.after
	through := h.through
	*h.unsent = unsent{after: through}
	h.mu.Unlock()

	// The hub never has the hits that were saved before the matcher started.
	var spans [stream.Shards]Span
	for shard := range spans {
		spans[shard] = Span{After: max(after, saver.Start(shard)), Through: max(through, saver.Start(shard))}
	}
	node.Broadcast(hitsTopic, progress.encode(&spans, &parts))
	if toAll {
		for shard := range spans {
			spans[shard].After = spans[shard].Through
		}
		node.Broadcast(progressTopic, progress.encode(&spans, new([stream.Shards][]Part)))
	}
}
