//go:build linux

package main

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline/fanout"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// fanoutAlone times the server's own fan-out and queues in this process, with the follows in a stopped server's folder.
func (b *bench) fanoutAlone(ctx context.Context, g *followGraph, folder string, redis float64) error {
	// The store hands over this many posts at a time when it has a backlog, as it would at these rates.
	const rounds, posts, together = 8, 500_000, 20_000
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(folder, "millrace.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	var shards [queue.Shards]queue.Shard
	for i := range shards {
		shards[i] = queue.NewMemory(queue.Limits{Entries: 800, Age: time.Hour, Bytes: 1 << 30}, time.Now())
	}
	read := func(user string) (queue.Shard, queue.Window, error) {
		name := fanout.HomeQueue(user)
		shard := shards[queue.IDOf(name).Shard()]
		window, err := shard.Read(ctx, name, eventlog.Span{Before: eventlog.MaxKey}, 1, nil)
		return shard, window, err
	}
	for _, user := range g.accounts {
		shard, window, err := read(user)
		if err == nil {
			err = shard.Extend(ctx, fanout.HomeQueue(user), window.Ticket, nil, 0)
		}
		if err != nil {
			return err
		}
	}

	key := eventlog.KeyAt(time.Now())
	// The batches have no positions, so stages that stay at zero will do.
	log := new(eventlog.Log)
	config := fanout.Config{
		Followers:     graph.NewStore(db, nil).Followers,
		MostFollowers: 10_000,
		Stored:        log.NewUntrackedStage(0),
		Delivered:     log.NewUntrackedStage(0),
		Logger:        slog.Default(),
	}
	local := fanout.NewLocal(fanout.NewFront(config, nil), shards, eventlog.Checkpoint{Key: key})
	var rates []float64
	for round := range uint64(rounds) {
		authors, deliveries := g.authors(round, posts)
		entries := make([]poststore.Entry, posts)
		for i, author := range authors {
			key++
			entries[i] = poststore.Entry{Feed: poststore.UserFeed(author), Key: key}
		}
		started := time.Now()
		for some := range slices.Chunk(entries, together) {
			local.Add(ctx, fanout.Batch{At: eventlog.Checkpoint{Key: some[len(some)-1].Key}, Entries: some})
			local.DeliverDue(ctx)
		}
		rates = append(rates, float64(deliveries)/time.Since(started).Seconds())
		for _, follower := range g.followers[authors[posts-1]] {
			if _, window, err := read(follower); err != nil || !slices.Equal(window.Keys, []eventlog.SortKey{key}) {
				return fmt.Errorf("the queue of %s starts with %v, and not with %d", follower, window.Keys, key)
			}
		}
	}
	deliveryRate("Fan-out alone", median(rates), redis)

	// What the heap loses with the queues is what they cost, whatever they count themselves.
	var entries int
	before := heapBytes()
	for _, shard := range shards {
		size, _ := shard.Size(ctx) // never fails
		entries += size.Entries
		_ = shard.Clear(ctx)
	}
	row("… memory for a queue entry, with all overhead", "%.1f bytes", float64(before-heapBytes())/float64(entries))
	runtime.KeepAlive(local)
	return nil
}

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
