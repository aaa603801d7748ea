package api

import (
	"context"
	"os"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
)

type nodeList struct {
	Nodes []node `json:"nodes" doc:"The nodes that hold a lease. A standalone server lists itself."`
}

type node struct {
	Name        string         `json:"name" doc:"That of its machine, unless it was given another."`
	Roles       []cluster.Role `json:"roles" doc:"The kinds of work that it takes."`
	Version     string         `json:"version" doc:"The release that it runs."`
	StartedAt   time.Time      `json:"started_at" doc:"When its process started."`
	Cores       int            `json:"cores" doc:"The cores that it may use."`
	MemoryBytes uint64         `json:"memory_bytes" doc:"What the Go runtime holds."`
	Disk        string         `json:"disk" enum:"fine,low,full" doc:"When it is low only deletes are taken, and when it is full no write is."`
	Rules       int            `json:"rules" doc:"Those that it matches."`
	Queues      int            `json:"queues" doc:"Those that it keeps."`
	Fetches     uint64         `json:"fetches" doc:"The lookups that it has made."`
	Shards      []nodeShards   `json:"shards" doc:"Its share of each kind of work."`
}

type nodeShards struct {
	Of    string `json:"of" doc:"streams or queues. A standalone server adds posts, and a cluster pipeline and work."`
	Held  int    `json:"held" doc:"How many of the shards this node holds."`
	Total int    `json:"total" doc:"How many such shards there are."`
	Items []int  `json:"items,omitempty" doc:"The streams or queues that it has in each."`
}

const (
	nodeMethod  cluster.Method[struct{}, node]  = "describe"
	statsMethod cluster.Method[struct{}, stats] = "stats"
	// A node that takes longer than askTimeout is left out.
	askTimeout = time.Second
)

var diskStates = [...]string{eventlog.DiskFine: "fine", eventlog.DiskLow: "low", eventlog.DiskFull: "full"}

func (s *Server) answerOtherNodes() {
	if s.Node != nil {
		nodeMethod.Handle(s.Node, func(ctx context.Context, _ struct{}) (node, error) { return s.describeNode(ctx), nil })
		statsMethod.Handle(s.Node, func(context.Context, struct{}) (stats, error) { return s.stats(), nil })
	}
}

func (s *Server) listNodes(ctx context.Context, _ *struct{}) (*reply[nodeList], error) {
	if s.Node == nil {
		return &reply[nodeList]{nodeList{[]node{s.describeNode(ctx)}}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return &reply[nodeList]{nodeList{nodeMethod.CallAll(ctx, s.Node, struct{}{})}}, nil
}

func (s *Server) describeNode(ctx context.Context) node {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(memory)
	n := node{
		Version:     s.Version,
		StartedAt:   s.started.UTC().Truncate(time.Millisecond),
		Cores:       runtime.GOMAXPROCS(0),
		MemoryBytes: memory[0].Value.Uint64() - memory[1].Value.Uint64(),
		Disk:        diskStates[s.Sequencer.DiskSpace()],
		Rules:       s.Matcher.Stats().Rules,
		Queues:      s.Timelines.Stats(ctx).Queues,
		Fetches:     s.Fetchers.Fetches(),
	}
	streams := s.Matcher.StreamsByShard()
	queues := s.Timelines.QueuesByShard(ctx)
	if s.Node == nil {
		n.Name, _ = os.Hostname() // only people read it
		n.Roles = cluster.Roles()
		n.Shards = []nodeShards{
			{"streams", len(streams), len(streams), streams},
			{"queues", len(queues), len(queues), queues},
			{"posts", s.Posts.Shards(), s.Posts.Shards(), nil},
		}
		return n
	}
	n.Name = s.Node.Name
	n.Roles = s.Node.Roles
	items := map[string][]int{"streams": streams, "queues": queues}
	for _, group := range s.Node.Groups {
		n.Shards = append(n.Shards, nodeShards{group.Name, len(s.Node.Owned(group)), group.Shards, items[group.Name]})
	}
	return n
}

func (s *Server) collectShards(emit emitFunc) {
	nodes, unheld := 1, 0
	if s.Node != nil {
		assignment := s.Node.Assignment()
		nodes = len(assignment.Members)
		for _, group := range s.Node.Groups {
			emit(prometheus.GaugeValue, "cluster_shards", "Shards that this node holds.", float64(len(s.Node.Owned(group))),
				prometheus.Labels{"duty": group.Name})
			unheld += len(assignment.OwnedBy(group, ""))
		}
	}
	emit(prometheus.GaugeValue, "cluster_nodes", "Members of the cluster.", float64(nodes), nil)
	emit(prometheus.GaugeValue, "cluster_unheld_shards", "Shards that no node has the role for.", float64(unheld), nil)
}

// allStats is stats for the whole cluster.
func (s *Server) allStats(ctx context.Context) stats {
	if s.Node == nil {
		return s.stats()
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	all := stats{
		Timelines: timelineStats{Pages: map[string]uint64{}},
		Uptime:    seconds(s.Now().Sub(s.started)),
		Version:   s.Version,
	}
	for _, one := range statsMethod.CallAll(ctx, s.Node, struct{}{}) {
		all.add(&one)
	}
	all.Hyperbole = float64(all.Rules) * float64(all.PostsPerDay)
	return all
}

// add takes in another node's counts. Every matcher sees every post, and every node knows every popular feed.
func (a *stats) add(b *stats) {
	a.Posts = max(a.Posts, b.Posts)
	a.PostsPerDay = max(a.PostsPerDay, b.PostsPerDay)
	a.Timelines.PopularFeeds = max(a.Timelines.PopularFeeds, b.Timelines.PopularFeeds)
	a.Streams += b.Streams
	a.Throttled += b.Throttled
	a.Rules += b.Rules
	a.UniqueRules += b.UniqueRules
	a.Repeats += b.Repeats
	a.Rejected += b.Rejected
	a.Candidates += b.Candidates
	a.Evaluated += b.Evaluated
	a.Matches += b.Matches
	a.EnrichedMatches += b.EnrichedMatches
	a.Delivered += b.Delivered
	a.Readers += b.Readers
	a.Search.add(&b.Search)
	a.Timelines.Queues += b.Timelines.Queues
	a.Timelines.QueueEntries += b.Timelines.QueueEntries
	a.Timelines.QueueBytes += b.Timelines.QueueBytes
	a.Timelines.Listeners += b.Timelines.Listeners
	a.Timelines.Deliveries += b.Timelines.Deliveries
	a.Timelines.KeyLoads += b.Timelines.KeyLoads
	a.Timelines.FollowerLoads += b.Timelines.FollowerLoads
	a.Timelines.PostLoads += b.Timelines.PostLoads
	a.Enrichment.InTime += b.Enrichment.InTime
	a.Enrichment.Late += b.Enrichment.Late
	a.Enrichment.Fetched += b.Enrichment.Fetched
	a.Enrichment.Failed += b.Enrichment.Failed
	a.Enrichment.Reused += b.Enrichment.Reused
	a.Enrichment.Waiting += b.Enrichment.Waiting
	a.Enrichment.Queued += b.Enrichment.Queued
	a.Enrichment.Fetching += b.Enrichment.Fetching
	for tier, count := range b.Timelines.Pages {
		a.Timelines.Pages[tier] += count
	}
}
