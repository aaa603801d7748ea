//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// The scaling benchmark's graph is made up, as a real one takes too long to import three times.
const scalingPosts, scalingUsers, scalingFollowers = 200_000, 4000, 100

// scalingCosts are each node's and each database's CPU time in µs, for each post that the whole cluster has taken.
type scalingCosts struct {
	storing, fanout, rest []float64
	// databaseAlone is for posts that nobody follows, and database for those whose followers are looked up.
	databaseAlone, database []float64
}

// scaling gives clusters with 1, 2 and 4 pipeline nodes and databases the same posts, and prints the CPU time that each
// took. One more node has the other roles, so every delivery crosses NATS in all three.
func (b *clusterBench) scaling(ctx context.Context) error {
	var base scalingCosts
	for i, size := range b.Sizes {
		spec := b.spec(append([]string{"web,matcher,queue,fetcher,worker"}, slices.Repeat([]string{"pipeline"}, size)...))
		spec.Databases = size
		var costs scalingCosts
		err := b.onCluster(ctx, spec, func(cluster *harness.Cluster) (err error) {
			costs, err = b.scalingCosts(ctx, cluster)
			return err
		})
		if err != nil {
			return err
		}
		if i == 0 {
			base = costs
		}
		report := func(measure string, of func(scalingCosts) []float64) {
			var figures []string
			for _, cost := range of(costs) {
				figures = append(figures, fmt.Sprintf("%.2f", cost))
			}
			share := sum(of(base)) / float64(size)
			fmt.Printf("| %s | %s | the busiest has %.2f times its share |\n", measure, strings.Join(figures, "; "),
				slices.Max(of(costs))/share)
		}
		report(fmt.Sprintf("%d nodes and databases, µs of CPU a post: each node's storing", size),
			func(c scalingCosts) []float64 { return c.storing })
		report("… its fan-out, to 100 followers", func(c scalingCosts) []float64 { return c.fanout })
		report("… the rest: hearing the log, garbage collection, and on one the sequencer",
			func(c scalingCosts) []float64 { return c.rest })
		report("… each database, storing", func(c scalingCosts) []float64 { return c.databaseAlone })
		report("… storing and finding followers", func(c scalingCosts) []float64 { return c.database })
	}
	return nil
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func inTurn(authors []string, count int) []string {
	return slices.Repeat(authors, count/len(authors)+1)[:count]
}

func (b *clusterBench) scalingCosts(ctx context.Context, cluster *harness.Cluster) (costs scalingCosts, err error) {
	c := cluster.Nodes[0].Client
	users := accounts("reader", scalingUsers)
	rng := rand.New(rand.NewPCG(1, 1))
	var follows []byte
	for i, user := range users {
		for _, step := range rng.Perm(len(users) - 1)[:scalingFollowers] {
			follows = fmt.Appendf(follows, "%s %s\n", users[(i+1+step)%len(users)], user)
		}
	}
	if err := bulk(ctx, c, "/v1/follows", follows); err != nil {
		return costs, err
	}
	for _, database := range cluster.Postgres {
		if err := database.Settle(ctx); err != nil {
			return costs, err
		}
	}
	if err := readHomes(ctx, c, users, func(string, home) error { return nil }); err != nil {
		return costs, err
	}

	alone, err := b.burst(ctx, cluster, "alone", inTurn(accounts("loner", scalingUsers), scalingPosts))
	if err != nil {
		return costs, err
	}
	before, beforeErr := readTimelineStats(ctx, c)
	followed, err := b.burst(ctx, cluster, "followed", inTurn(users, scalingPosts))
	after, afterErr := readTimelineStats(ctx, c)
	if err = errors.Join(err, beforeErr, afterErr); err != nil {
		return costs, err
	}
	if got, wanted := after.Deliveries-before.Deliveries, scalingPosts*(scalingFollowers+1); got != wanted {
		return costs, fmt.Errorf("there were %d deliveries, not %d", got, wanted)
	}

	perPost := func(d time.Duration) float64 { return float64(d.Microseconds()) / scalingPosts }
	for i, node := range followed.nodes {
		costs.storing = append(costs.storing, perPost(node.storing+alone.nodes[i].storing)/2)
		costs.fanout = append(costs.fanout, perPost(node.fanout))
		costs.rest = append(costs.rest, perPost(node.rest))
	}
	for i := range followed.databases {
		costs.databaseAlone = append(costs.databaseAlone, perPost(alone.databases[i]))
		costs.database = append(costs.database, perPost(followed.databases[i]))
	}
	return costs, nil
}

// burstTimes are what a burst of posts took from each pipeline node and each database.
type burstTimes struct {
	nodes     []stageTimes
	databases []time.Duration
}

// burst sends a post by each of the authors. It counts the second after they can be read too, for the merges.
func (b *clusterBench) burst(
	ctx context.Context, cluster *harness.Cluster, prefix string, authors []string,
) (times burstTimes, err error) {
	body := b.postsOf(authors, prefix)
	databaseTimes := func() (all []time.Duration) {
		for _, database := range cluster.Postgres {
			cpu, cpuErr := database.CPU()
			all = append(all, cpu)
			err = errors.Join(err, cpuErr)
		}
		return all
	}
	before := databaseTimes()
	var burstErr error
	times.nodes, burstErr = timeStages(ctx, cluster.Nodes[1:], b.profilePath(len(cluster.Postgres), prefix), func() error {
		defer time.Sleep(time.Second)
		return bulk(ctx, cluster.Nodes[0].Client, "/v1/ingest", body)
	})
	times.databases = databaseTimes()
	for i := range before {
		times.databases[i] -= before[i]
	}
	return times, errors.Join(err, burstErr)
}

// profilePath returns nothing unless profiles are wanted.
func (b *clusterBench) profilePath(size int, name string) string {
	if b.Profiles == "" {
		return ""
	}
	return fmt.Sprintf("%s/scaling%d-%s.pprof", b.Profiles, size, name)
}

// storingRates compares a cluster of one node with the embedded server, on posts that no rule or reader wants.
func (b *clusterBench) storingRates(ctx context.Context) error {
	const rounds = 3
	var embedded float64
	for _, roles := range [][]string{nil, {""}} {
		err := b.within(ctx, roles, func(cluster *harness.Cluster) error {
			rate, err := b.storingRate(ctx, cluster.Nodes[0].Client, rounds)
			if roles == nil {
				embedded = rate
				row("An embedded server, from ingest with fsync until stored", "%s", postsASecond(rate))
			} else {
				fmt.Printf("| … a cluster of one node | %s | %.2f of the embedded server's |\n", postsASecond(rate),
					rate/embedded)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *clusterBench) storingRate(ctx context.Context, c client.Client, rounds int) (float64, error) {
	var rates []float64
	for round := range rounds {
		body := b.postsOf(inTurn(accounts("loner", scalingUsers), scalingPosts), fmt.Sprint("round", round))
		started := time.Now()
		if err := bulk(ctx, c, "/v1/ingest", body); err != nil {
			return 0, err
		}
		rates = append(rates, scalingPosts/time.Since(started).Seconds())
	}
	return median(rates), nil
}
