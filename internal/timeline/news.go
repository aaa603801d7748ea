package timeline

import (
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// View is a front's state as it travels between nodes.
type View struct {
	// Position is that of the store.
	Position eventlog.Position
	newest   eventlog.SortKey
	routes   [queue.Shards]queue.Route
	// popular is nil if it is as before.
	popular *popularFeeds
}

// Update is what a transaction of the store and its fan-out did.
type Update struct {
	View
	Blockers []string
	stale    stale
	touched  []byte
}

// stale is what caches must load again.
type stale struct {
	posts, circles, profiles []string
	keys                     []eventlog.SortKey
	arrivals                 bool
}

func staleness(posts *poststore.Changes, users *graph.Changes) stale {
	return stale{posts.Posts, users.Readers, users.Profiles, posts.Keys, len(posts.Entries) > 0}
}

func (v View) summary() []byte { return (&Update{View: v}).encode() }

func (n *Update) lists() []*[]string {
	return []*[]string{&n.Blockers, &n.stale.posts, &n.stale.circles, &n.stale.profiles}
}

func (n *Update) encode() []byte {
	data := pack.AppendBytes(pack.AppendUint(pack.AppendUint(nil, n.Position), uint64(n.newest)), n.touched)
	for _, route := range n.routes {
		data = pack.AppendUint(pack.AppendBytes(data, route.Node), route.Generation)
	}
	for _, list := range n.lists() {
		data = pack.AppendUint(data, len(*list))
		for _, name := range *list {
			data = pack.AppendBytes(data, name)
		}
	}
	data = pack.AppendUint(pack.AppendUint(data, int(sqldb.Bit(n.stale.arrivals))), len(n.stale.keys))
	for _, key := range n.stale.keys {
		data = pack.AppendUint(data, uint64(key))
	}
	if n.popular != nil {
		data = pack.AppendUint(data, len(n.popular.has))
		for feed := range n.popular.has {
			data = pack.AppendBytes(data, feed)
		}
	}
	return data
}

// ReadUpdate reads news, or a summary, from a [Spread].
func ReadUpdate(data []byte) (*Update, error) {
	r := pack.NewReader(data)
	n := &Update{View: View{Position: eventlog.Position(r.Uint()), newest: eventlog.SortKey(r.Uint())}, touched: r.Bytes()}
	for shard := range n.routes {
		n.routes[shard] = queue.Route{Node: r.Text(), Generation: r.Uint()}
	}
	for _, list := range n.lists() {
		for range r.Count() {
			*list = append(*list, r.Text())
		}
	}
	n.stale.arrivals = r.Uint() != 0
	for range r.Count() {
		n.stale.keys = append(n.stale.keys, eventlog.SortKey(r.Uint()))
	}
	if len(r.Rest()) > 0 {
		n.popular = &popularFeeds{map[poststore.Feed]bool{}}
		for range r.Count() {
			n.popular.has[poststore.Feed(r.Text())] = true
		}
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("reading news of the store: %w", r.Err())
	}
	return n, nil
}

// ApplyUpdate makes caches obey news, and then lets readers see what it brings. After a gap in the news nothing that
// is cached holds. It is for one goroutine.
func (j *Joiner) ApplyUpdate(n *Update, gap bool) {
	f := j.front
	j.expire(n.stale)
	if gap {
		j.stamps.touchAll()
		f.listeners.markAll()
	}
	next := *f.state.Load()
	next.newest = n.newest
	if n.popular != nil {
		next.popular = n.popular
	}
	if n.routes != f.routes {
		next.shards = new(*next.shards)
		for shard, route := range n.routes {
			if route.Node == "" {
				next.shards[shard] = nil
			} else if route != f.routes[shard] {
				next.shards[shard] = f.host.Reader(shard, route)
			}
		}
		f.routes = n.routes
	}
	// The state first, so that a reader who starts to listen after this has seen it.
	f.state.Store(&next)
	if f.listeners.count() == 0 {
		return
	}
	if bits, err := s2.Decode(nil, n.touched); err == nil && len(bits) == len(touched{}) {
		f.listeners.markWhere(func(id queue.ID) bool {
			index, bit := placeOf(id)
			return bits[index]&bit != 0
		})
	}
	f.listeners.wakeMarked()
}
