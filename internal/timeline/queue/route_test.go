package queue_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// join returns the host of a new node, once that is a member.
func join(t *testing.T, url string, role cluster.Role) *queue.Host {
	quiet := slog.New(slog.DiscardHandler)
	js, err := eventlog.Connect(t.Context(), eventlog.Remote{URLs: []string{url}}, "test", quiet)
	require.NoError(t, err)
	t.Cleanup(js.Conn().Close)
	node, err := cluster.Open(t.Context(), js, cluster.Config{Member: cluster.Member{ID: cluster.NewID(), Roles: []cluster.Role{role}},
		Groups: []cluster.ShardGroup{queue.ShardGroup}, LeaseTimeout: time.Minute, Logger: quiet})
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, node.Run(t.Context())) })
	t.Cleanup(running.Wait)
	for changed := node.Changed(); node.Assignment().Member(node.ID) == nil; changed = node.Changed() {
		<-changed
	}
	var shards []*queue.Memory
	for range queue.Shards {
		shards = append(shards, queue.NewMemory(queue.Limits{Entries: 10, Age: time.Hour, Bytes: 1 << 20}, time.Now()))
	}
	return queue.NewHost(node, shards, 1<<20)
}

func TestAShardThatComesBackToItsNodeGetsANewRouteWithoutADelivery(t *testing.T) {
	server, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true,
		StoreDir: t.TempDir(), NoSigs: true})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(time.Minute))
	holder := join(t, server.ClientURL(), cluster.Queue)
	pipeline := join(t, server.ClientURL(), cluster.Pipeline)

	const shard = 7
	var routes queue.Routes
	// On a busy machine a call can go unanswered, so each is made until it has been.
	renew := func() (renewed map[int]queue.Route) {
		for tries := 0; len(renewed) == 0 && tries < 30; tries++ {
			renewed = pipeline.Join(t.Context(), 0, routes)
		}
		for shard, route := range renewed {
			routes[shard] = route
		}
		return renewed
	}
	read := func() error {
		_, err := holder.Reader(shard, routes[shard]).Read(t.Context(), "home", eventlog.Span{Before: eventlog.MaxKey}, 1, nil)
		return err
	}
	require.Len(t, renew(), queue.Shards)
	require.NoError(t, read())
	require.Empty(t, pipeline.Join(t.Context(), 0, routes), "routes that work are left alone")

	lost, lose := context.WithCancel(t.Context())
	lose()
	require.NoError(t, holder.ServeShard(lost, shard))
	require.ErrorIs(t, read(), cluster.ErrNotHere)
	assert.Len(t, renew(), 1)
	assert.NoError(t, read())
}
