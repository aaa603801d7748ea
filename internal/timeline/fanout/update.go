package fanout

import (
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Update tells every node how far one partition's batches have been delivered.
type Update struct {
	// Position is that of the last batch. A node must have seen the tombstones up to there before it applies the update.
	Position  eventlog.Position
	newest    eventlog.SortKey
	partition int
	// resuming is set by a new owner that has yet to deliver what its predecessor left. Nothing else then counts.
	resuming bool
	// routes are those by which all has arrived.
	routes queue.Routes
	// popular are the feeds that the partition has not named before, or in a snapshot all.
	popular []poststore.Feed
	// touched is a compressed queueBitmap of the queues whose live readers should wake.
	touched []byte
}

func (u Update) encode() []byte {
	data := pack.AppendUint(nil, u.Position)
	data = pack.AppendUint(data, uint64(u.newest))
	data = pack.AppendUint(data, u.partition)
	data = pack.AppendUint(data, int(sqldb.Bit(u.resuming)))
	data = u.routes.Append(data)
	data = appendNames(data, u.popular)
	return pack.AppendBytes(data, u.touched)
}

// DecodeUpdate reads what a [Sender] has published.
func DecodeUpdate(data []byte) (*Update, error) {
	r := pack.NewReader(data)
	u := &Update{
		Position:  eventlog.Position(r.Uint()),
		newest:    eventlog.SortKey(r.Uint()),
		partition: int(r.Uint() % sqldb.MaxDatabases),
		resuming:  r.Uint() != 0,
		routes:    queue.ReadRoutes(&r),
		popular:   readNames[poststore.Feed](&r),
		touched:   r.Bytes(),
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("reading an update from the fan-out: %w", r.Err())
	}
	return u, nil
}

func appendNames[Name ~string](dst []byte, names []Name) []byte {
	dst = pack.AppendUint(dst, len(names))
	for _, name := range names {
		dst = pack.AppendBytes(dst, name)
	}
	return dst
}

func readNames[Name ~string](r *pack.Reader) []Name {
	names := make([]Name, r.Count())
	for i := range names {
		names[i] = Name(r.Bytes())
	}
	return names
}

// appendEntries writes each key as its difference from the one before, which as a rule is small.
func appendEntries(dst []byte, entries []poststore.Entry) []byte {
	dst = pack.AppendUint(dst, len(entries))
	var last eventlog.SortKey
	for _, e := range entries {
		dst = pack.AppendBytes(dst, e.Feed)
		dst = pack.AppendUint(dst, uint64(e.Key^last))
		last = e.Key
	}
	return dst
}

func readEntries(r *pack.Reader) []poststore.Entry {
	entries := make([]poststore.Entry, r.Count())
	var key eventlog.SortKey
	for i := range entries {
		feed := poststore.Feed(r.Bytes())
		key ^= eventlog.SortKey(r.Uint())
		entries[i] = poststore.Entry{Feed: feed, Key: key}
	}
	return entries
}
