//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

type nodeInsight struct {
	Rules, Queues, Fetches int
	Shards                 []struct {
		Of          string
		Held, Total int
	}
}

func listNodes(ctx context.Context, c client.Client) ([]nodeInsight, error) {
	reply, err := client.Call[struct{ Nodes []nodeInsight }](ctx, c, http.MethodGet, client.Path("insight", "nodes"), nil)
	return reply.Nodes, err
}

// awaitBalanced waits until every node is known, every shard is held, and none has moved for a while.
func awaitBalanced(ctx context.Context, cluster *harness.Cluster) error {
	var before string
	for range 30 {
		nodes, err := listNodes(ctx, cluster.Nodes[0].Client)
		held := map[string]int{}
		total := map[string]int{}
		now := ""
		for _, node := range nodes {
			for _, shards := range node.Shards {
				held[shards.Of] += shards.Held
				total[shards.Of] = shards.Total
			}
			now += fmt.Sprint(node.Shards)
		}
		if err == nil && len(nodes) == len(cluster.Nodes) && fmt.Sprint(held) == fmt.Sprint(total) && now == before {
			return nil
		}
		before = now
		time.Sleep(time.Second)
	}
	return fmt.Errorf("the shards did not settle: %s", before)
}

// fetchAll has an enriched stream, which must exist, expand a number of links.
func (b *clusterBench) fetchAll(ctx context.Context, c client.Client, links int) error {
	if err := bulk(ctx, c, "/v1/ingest", b.linkPosts(links)); err != nil {
		return err
	}
	expanded := 0
	for event, err := range c.Events(ctx, "links", client.ReadOptions{Cursor: "start", NoFollow: true}) {
		if err != nil {
			return err
		}
		if event.Post != nil && strings.Contains(event.Post.Links[0].ExpandedURL, "/story/") {
			expanded++
		}
	}
	if expanded != links {
		return fmt.Errorf("%d of %d links were expanded", expanded, links)
	}
	return nil
}

// shares gives clusters of several sizes the same rules, homes and links, and prints how they were divided among the
// nodes.
func (b *clusterBench) shares(ctx context.Context) error {
	const streams, rulesEach, links = 500, 40, 2000
	rules, err := b.firstRules(streams * rulesEach)
	if err != nil {
		return err
	}
	for _, size := range []int{1, 2, 4} {
		err := b.within(ctx, make([]string, size), func(cluster *harness.Cluster) error {
			c := cluster.Nodes[0].Client
			for some := range slices.Chunk(rules, rulesEach) {
				var change client.RuleChange
				for _, rule := range some {
					change.Add = append(change.Add, client.Rule{ID: rule.ID, Value: rule.Value})
				}
				_, putErr := c.PutStream(ctx, client.Stream{Name: "for-" + some[0].ID})
				if _, err := c.ChangeRules(ctx, "for-"+some[0].ID, change); err != nil {
					return errors.Join(putErr, err)
				}
			}
			_, streamErr := c.PutStream(ctx, client.Stream{Name: "links", Kind: "links", Enrich: []string{"links"}})
			_, homesErr := b.warm(ctx, c, 0)
			if err := errors.Join(streamErr, homesErr, b.fetchAll(ctx, c, links)); err != nil {
				return err
			}
			nodes, err := listNodes(ctx, c)
			return errors.Join(err,
				shareRow(nodes, "rules", len(rules), func(n nodeInsight) int { return n.Rules }),
				shareRow(nodes, "queues", len(b.users), func(n nodeInsight) int { return n.Queues }),
				shareRow(nodes, "fetches", links, func(n nodeInsight) int { return n.Fetches }))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func shareRow(nodes []nodeInsight, of string, least int, count func(nodeInsight) int) error {
	var counts []string
	total, most := 0, 0
	for _, node := range nodes {
		counts = append(counts, humanize.Comma(int64(count(node))))
		total += count(node)
		most = max(most, count(node))
	}
	row(fmt.Sprintf("A cluster of %d: each node's %s", len(nodes), of), "%s (at most %.0f%%)", strings.Join(counts, "; "),
		100*float64(most)/float64(total))
	if total < least {
		return fmt.Errorf("the nodes count %d %s of %d", total, of, least)
	}
	return nil
}
