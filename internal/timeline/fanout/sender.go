package fanout

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Publish sends an update to every node's [Cluster], in order. snapshot encodes the one that a node which has missed
// any starts again from.
type Publish func(update []byte, snapshot func() []byte)

// Sender is the fan-out of one partition in a cluster, for one term of its owner. It divides each batch among the nodes
// by author, and then tells every node how far it has got.
type Sender struct {
	stage
	cluster *Cluster
	send    Publish
	// resumeUntil is the position of the last batch that an earlier owner left.
	resumeUntil eventlog.Position
	// delivered is the last position that was published, for Record.
	delivered atomic.Uint64

	// routing is held during a delivery, so that routes change only between two.
	routing sync.Mutex
	// latest is the whole of the next update. Its popular feeds are only appended to, and the first announced of them
	// have been published.
	latest    Update
	announced int
	isPopular map[poststore.Feed]bool
}

// OpenSender returns the sender of a partition that this node has just taken, whose database is at a checkpoint.
//
// If it can tell how far the last owner got, it delivers the rest from the outbox, by that owner's routes, and the
// queues stay as they are. Otherwise it starts without routes, and each shard is emptied when it gets one.
func (c *Cluster) OpenSender(
	ctx context.Context, partition int, db *sqldb.DB, at eventlog.Checkpoint, send Publish,
) (*Sender, error) {
	s := &Sender{cluster: c, send: send, isPopular: map[poststore.Feed]bool{}}
	s.front = c.front
	s.deliver = s.deliverBatches
	s.latest = Update{Position: at.Position, newest: at.Key, partition: partition}
	s.delivered.Store(uint64(at.Position))

	last := c.lastHeard(ctx, partition)
	if last == nil || last.Position > at.Position {
		return s, nil
	}
	left, whole, err := readOutbox(ctx, db, last.Position)
	if err != nil || !whole {
		return s, err
	}
	s.latest.routes = last.routes
	s.addPopular(last.popular)
	if len(left) > 0 {
		for _, b := range left {
			s.append(b)
		}
		s.append(Batch{At: at})
		s.latest.resuming = true
		s.resumeUntil = at.Position
		s.delivered.Store(uint64(last.Position))
	}
	return s, nil
}

// Snapshot returns what nodes start from until the first update. It may not be called once Run or Add has been.
func (s *Sender) Snapshot() func() []byte { return s.latest.encode }

// Record saves a batch in its own transaction, for the next owner to deliver if this one does not.
func (s *Sender) Record(ctx context.Context, tx sqldb.Tx, b Batch) error {
	if b.size() == 0 {
		return nil
	}
	return writeOutbox(ctx, tx, b, eventlog.Position(s.delivered.Load()))
}

// Watched is always true, since the readers are on other nodes.
func (*Sender) Watched(context.Context) bool { return true }

// Run delivers, and keeps a route to the owner of each shard of queues, until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	var routes sync.WaitGroup
	routes.Go(func() { s.keepRoutes(ctx) })
	s.stage.Run(ctx)
	routes.Wait()
}

func (s *Sender) deliverBatches(ctx context.Context, batches []Batch) error {
	s.routing.Lock()
	defer s.routing.Unlock()
	at := batches[len(batches)-1].At
	o := order{position: at.Position, routes: s.latest.routes, entries: entriesOf(batches)}
	receipts, err := s.cluster.deliverByAuthor(ctx, o)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(batches, func(b Batch) bool { return len(b.Readers) > 0 }) {
		to := s.cluster.newTransport(&o)
		dropHomes(ctx, batches, to)
		receipts = append(receipts, to.flush(ctx))
	}
	if ctx.Err() != nil {
		// The routes may be sound, and the next owner can use them.
		return ctx.Err()
	}
	var touched [][]byte
	for _, r := range receipts {
		s.latest.routes.Abandon(r.lost)
		s.addPopular(r.popular)
		touched = append(touched, r.touched)
	}
	s.latest.Position = at.Position
	s.latest.newest = at.Key
	update := mergeBitmaps(touched)
	if s.latest.resuming && at.Position >= s.resumeUntil {
		s.latest.resuming = false
		update = fullBitmap() // those of the steps before were not sent
	}
	s.publish(update)
	return nil
}

func (s *Sender) addPopular(feeds []poststore.Feed) {
	for _, feed := range feeds {
		if !s.isPopular[feed] {
			s.isPopular[feed] = true
			s.latest.popular = append(s.latest.popular, feed)
		}
	}
}

func (s *Sender) publish(touched []byte) {
	if s.latest.resuming {
		return
	}
	update := s.latest
	update.popular = update.popular[s.announced:]
	update.touched = touched
	s.announced = len(s.latest.popular)
	s.send(update.encode(), s.latest.encode)
	s.delivered.Store(uint64(update.Position))
}

func (s *Sender) keepRoutes(ctx context.Context) {
	for ctx.Err() == nil {
		changed := s.cluster.node.Changed()
		s.routing.Lock()
		partition := s.latest.partition
		routes := s.latest.routes
		s.routing.Unlock()
		if joined := s.cluster.host.Join(ctx, partition, routes); len(joined) > 0 {
			s.adopt(joined)
		}
		select {
		case <-changed:
		case <-time.After(cluster.Heartbeat / 2):
		case <-ctx.Done():
		}
	}
}

func (s *Sender) adopt(joined map[int]queue.Route) {
	s.routing.Lock()
	defer s.routing.Unlock()
	for shard, route := range joined {
		s.latest.routes[shard] = route
	}
	s.publish(nil)
}
