package fanout

import (
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Update is a [State] as it travels between nodes.
type Update struct {
	// Position is that of the store. A node must have seen the tombstones up to there before it applies the update.
	Position eventlog.Position
	newest   eventlog.SortKey
	routes   [queue.Shards]queue.Route
	// popular is nil if it is as before.
	popular *PopularFeeds
	// touched is a compressed queueBitmap of the queues whose live readers should wake.
	touched []byte
}

func (u Update) encode() []byte {
	data := pack.AppendUint(nil, u.Position)
	data = pack.AppendUint(data, uint64(u.newest))
	data = pack.AppendBytes(data, u.touched)
	for _, route := range u.routes {
		data = pack.AppendBytes(data, route.Node)
		data = pack.AppendUint(data, route.Incarnation)
	}
	if u.popular != nil {
		data = pack.AppendUint(data, u.popular.Len())
		for feed := range u.popular.feeds {
			data = pack.AppendBytes(data, feed)
		}
	}
	return data
}

// DecodeUpdate reads what a [Cluster] has published.
func DecodeUpdate(data []byte) (*Update, error) {
	r := pack.NewReader(data)
	u := &Update{Position: eventlog.Position(r.Uint()), newest: eventlog.SortKey(r.Uint()), touched: r.Bytes()}
	for shard := range u.routes {
		u.routes[shard] = queue.Route{Node: r.Text(), Incarnation: r.Uint()}
	}
	if len(r.Rest()) > 0 {
		u.popular = &PopularFeeds{map[poststore.Feed]bool{}}
		for range r.Count() {
			u.popular.feeds[poststore.Feed(r.Text())] = true
		}
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("reading an update from the fan-out: %w", r.Err())
	}
	return u, nil
}

// Follower applies a [Cluster]'s updates to one node's front. It is for one goroutine.
type Follower struct {
	front  *Front
	host   *queue.Host
	routes [queue.Shards]queue.Route
}

// NewFollower returns the follower of a front that has no readers yet.
func NewFollower(front *Front, host *queue.Host) *Follower {
	front.dropsEarly = true
	return &Follower{front: front, host: host}
}

// Apply lets readers see what an update brings. After a gap in the updates, any live reader may have something new.
func (f *Follower) Apply(u *Update, afterGap bool) {
	next := *f.front.State()
	next.Newest = u.newest
	if u.popular != nil {
		next.Popular = u.popular
	}
	if u.routes != f.routes {
		next.Shards = new(*next.Shards)
		for shard, route := range u.routes {
			if route.Node == "" {
				next.Shards[shard] = nil
			} else if route != f.routes[shard] {
				next.Shards[shard] = f.host.Reader(shard, route)
			}
		}
		f.routes = u.routes
	}
	// The state first, so that a reader who starts to listen after this has seen it.
	f.front.state.Store(&next)
	listeners := &f.front.listeners
	if listeners.count() == 0 {
		return
	}
	if afterGap {
		listeners.markAll()
	} else if touched := decodeBitmap(u.touched); touched != nil {
		listeners.markWhere(touched.has)
	}
	listeners.wakeMarked()
}
