package fanout_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
)

const partitions, mostFollowers = 2, 3

// world is two nodes on a real NATS server, with a store that the test plays. A position is also its own sort key.
type world struct {
	t       *testing.T
	nodes   [2]*node
	stored  *eventlog.Stage
	dbs     [partitions]*sqldb.DB
	senders [partitions]*fanout.Sender
	stop    [partitions]func()

	mu        sync.Mutex
	followers map[poststore.Feed]graph.UserList
}

type node struct {
	*fanout.Front
	member  *cluster.Node
	cluster *fanout.Cluster
}

// newWorld gives the second node a role. Unless that is the pipeline, the first makes every delivery itself, so none can
// time out on a busy machine.
func newWorld(t *testing.T, second cluster.Role) *world {
	server, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true,
		StoreDir: t.TempDir(), NoSigs: true})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(time.Minute))
	w := &world{t: t, stored: new(eventlog.Log).NewUntrackedStage(0), followers: map[poststore.Feed]graph.UserList{}}
	w.nodes[0] = w.join(server.ClientURL(), cluster.Pipeline, cluster.Queue)
	w.nodes[1] = w.join(server.ClientURL(), second)
	w.until(func() bool { return len(w.nodes[0].member.Assignment().Members) == 2 })
	for partition := range partitions {
		w.dbs[partition], err = sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, w.dbs[partition].Close()) })
		w.own(partition, w.nodes[0], 0)
	}
	w.awaitRoutes()
	return w
}

func (w *world) join(url string, roles ...cluster.Role) *node {
	t := w.t
	quiet := slog.New(slog.DiscardHandler)
	js, err := eventlog.Connect(t.Context(), eventlog.Remote{URLs: []string{url}}, "test", quiet)
	require.NoError(t, err)
	t.Cleanup(js.Conn().Close)
	member, err := cluster.Open(t.Context(), js, cluster.Config{
		Member:       cluster.Member{ID: cluster.NewID(), Roles: roles},
		Groups:       []cluster.ShardGroup{queue.ShardGroup, fanout.ShardGroup},
		LeaseTimeout: time.Minute,
		Logger:       quiet,
	})
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, member.Run(t.Context())) })
	t.Cleanup(running.Wait)
	w.until(func() bool { return member.Assignment().Member(member.ID) != nil })
	var shards []*queue.Memory
	for range queue.Shards {
		shards = append(shards, queue.NewMemory(queue.Limits{Entries: 100, Age: 1 << 62, Bytes: 1 << 20}, time.Unix(0, 1<<62)))
	}
	front := fanout.NewFront(fanout.Config{
		Followers:     w.followersOf,
		MostFollowers: mostFollowers,
		Partitions:    partitions,
		Stored:        w.stored,
		Delivered:     new(eventlog.Log).NewUntrackedStage(0),
		Logger:        quiet,
	}, shards)
	return &node{front, member, fanout.NewCluster(front, member, queue.NewHost(member, shards, 1<<26))}
}

func (w *world) until(done func() bool) {
	w.t.Helper()
	require.Eventually(w.t, done, time.Minute, time.Millisecond)
}

func (w *world) followersOf(_ context.Context, feeds []poststore.Feed, _ int) (map[poststore.Feed]graph.UserList, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := map[poststore.Feed]graph.UserList{}
	for _, feed := range feeds {
		found[feed] = w.followers[feed]
	}
	return found, nil
}

func (w *world) follow(author string, readers ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	feed := poststore.UserFeed(author)
	for _, reader := range readers {
		w.followers[feed] += graph.UserList(reader + "\n")
	}
	for _, n := range w.nodes {
		n.Invalidate(projection.Invalidations{graph.FollowersTopic: {string(feed)}})
	}
}

func at(p eventlog.Position) eventlog.Checkpoint {
	return eventlog.Checkpoint{Position: p, Key: eventlog.SortKey(p)}
}

// own begins a term of a partition's owner.
func (w *world) own(partition int, n *node, checkpoint eventlog.Position) {
	apply := func(data []byte, afterGap bool) {
		for _, n := range w.nodes {
			update, err := fanout.DecodeUpdate(data)
			assert.NoError(w.t, err)
			n.cluster.Apply(update, afterGap)
		}
	}
	publish := func(update []byte, _ func() []byte) { apply(update, false) }
	ctx, cancel := context.WithCancel(w.t.Context())
	sender, err := n.cluster.OpenSender(ctx, partition, w.dbs[partition], at(checkpoint), publish)
	require.NoError(w.t, err)
	apply(sender.Snapshot()(), true)
	var running sync.WaitGroup
	running.Go(func() { sender.Run(ctx) })
	w.senders[partition] = sender
	w.stop[partition] = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(w.stop[partition])
}

func (w *world) state() *fanout.State {
	state, err := w.nodes[0].State(w.t.Context())
	require.NoError(w.t, err)
	return state
}

func (w *world) awaitRoutes() {
	w.until(func() bool {
		for _, shard := range w.state().Shards {
			if shard == nil {
				return false
			}
		}
		return true
	})
}

func (w *world) awaitReadable(key eventlog.SortKey) {
	w.t.Helper()
	w.until(func() bool { return w.state().Newest == key })
}

func post(author string, key eventlog.SortKey) poststore.Entry {
	return poststore.Entry{Feed: poststore.UserFeed(author), Key: key}
}

func (w *world) commit(partition int, b fanout.Batch) {
	ctx := w.t.Context()
	sender := w.senders[partition]
	require.NoError(w.t, w.dbs[partition].Transact(ctx, func(tx sqldb.Tx) error { return sender.Record(ctx, tx, b) }))
	sender.Add(ctx, b)
}

// open makes a queue that has all keys from now on.
func (w *world) open(name string) {
	shard := w.state().Shards[queue.IDOf(name).Shard()]
	require.NoError(w.t, shard.Extend(w.t.Context(), name, w.read(name).Ticket, nil, 0))
}

func (w *world) read(name string) queue.Window {
	shard := w.state().Shards[queue.IDOf(name).Shard()]
	window, err := shard.Read(w.t.Context(), name, eventlog.Span{Before: eventlog.MaxKey}, 100, nil)
	require.NoError(w.t, err)
	return window
}

var ada = fanout.HomeQueue("ada")

func TestABatchWaitsForTheFollowsOfASlowerPartition(t *testing.T) {
	w := newWorld(t, cluster.Web)
	w.open(ada)
	listener := w.nodes[1].Listen()
	defer listener.Close()
	listener.Watch([]string{ada})
	w.commit(0, fanout.Batch{At: at(1), Entries: []poststore.Entry{post("bob", 1)}})
	w.commit(1, fanout.Batch{At: at(1)})
	w.stored.Advance(1)
	w.awaitReadable(1)

	// The follow at 2 is with bob's followers in the second partition, and the post at 3 in the first.
	w.commit(0, fanout.Batch{At: at(3), Entries: []poststore.Entry{post("bob", 3)}})
	w.senders[0].DeliverDue(t.Context())
	assert.EqualValues(t, 1, w.state().Newest)
	w.follow("bob", "ada")
	w.stored.Advance(3)
	w.until(func() bool { return len(w.read(ada).Keys) == 1 })
	w.senders[0].DeliverDue(t.Context())
	assert.EqualValues(t, 3, w.read(ada).Position, "whoever fills a queue must first see the store up to here")
	assert.EqualValues(t, 1, w.state().Newest, "the second partition may still have posts before it")

	<-listener.Woken()
	w.commit(1, fanout.Batch{At: at(3)})
	<-listener.Woken()
	w.awaitReadable(3)
	assert.Equal(t, []eventlog.SortKey{3}, w.read(ada).Keys)
}

func TestEachNodeLoadsTheFollowersOfItsOwnAuthorsOnce(t *testing.T) {
	const authors = 400
	w := newWorld(t, cluster.Pipeline)
	for round := range partitions {
		var entries []poststore.Entry
		for i := range authors {
			entries = append(entries, post(fmt.Sprint("author", i), 1))
		}
		w.commit(round, fanout.Batch{At: at(1), Entries: entries})
	}
	w.stored.Advance(1)
	w.awaitReadable(1)
	assert.EqualValues(t, authors, w.nodes[0].Lookups()+w.nodes[1].Lookups())
	for _, n := range w.nodes {
		assert.InEpsilon(t, authors/2, n.Lookups(), 0.25)
		assert.Equal(t, partitions*n.Lookups(), n.Deliveries())
	}
}

func TestANewOwnerDeliversWhatTheLastOneLeftAndKeepsTheQueues(t *testing.T) {
	w := newWorld(t, cluster.Web)
	star := poststore.UserFeed("star")
	w.follow("bob", "ada")
	w.follow("star", "ada", "b", "c", "d")
	for _, name := range []string{ada, fanout.HomeQueue("cy"), string(star)} {
		w.open(name)
	}
	w.commit(0, fanout.Batch{At: at(2), Entries: []poststore.Entry{post("bob", 1), post("star", 2)}})
	w.commit(1, fanout.Batch{At: at(2)})
	w.stored.Advance(2)
	w.awaitReadable(2)

	w.stop[0]()
	w.commit(0, fanout.Batch{At: at(3), Entries: []poststore.Entry{post("bob", 3)}})
	w.commit(0, fanout.Batch{At: at(4), Readers: []string{"cy"}})
	w.commit(1, fanout.Batch{At: at(5)})
	w.stored.Advance(5)
	w.own(0, w.nodes[0], 5)
	w.awaitReadable(5)
	assert.Equal(t, []eventlog.SortKey{3, 1}, w.read(ada).Keys)
	assert.Equal(t, eventlog.MaxKey, w.read(fanout.HomeQueue("cy")).Floor, "a queue whose reader's follows changed")
	assert.True(t, w.state().Popular.Has(star))
	assert.Equal(t, []eventlog.SortKey{2}, w.read(string(star)).Keys)
}

func TestQueuesAreEmptiedIfWhatTheLastOwnerLeftIsGone(t *testing.T) {
	w := newWorld(t, cluster.Web)
	w.open(ada)
	w.stop[0]()
	// As if it had delivered up to 2, and no node had heard.
	w.commit(0, fanout.Batch{At: at(3), Entries: []poststore.Entry{post("bob", 3)}})
	require.NoError(t, w.dbs[0].Exec(t.Context(), `UPDATE fanout_outbox SET delivered = 2`))
	w.commit(1, fanout.Batch{At: at(3)})
	w.stored.Advance(3)
	w.own(0, w.nodes[1], 3)
	w.awaitReadable(3)
	w.awaitRoutes()
	assert.Equal(t, eventlog.MaxKey, w.read(ada).Floor)
}
