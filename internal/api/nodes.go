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
	Nodes []node `json:"nodes"`
}

type node struct {
	Name        string         `json:"name" doc:"That of its machine, unless it was given another."`
	Roles       []cluster.Role `json:"roles"`
	Version     string         `json:"version"`
	StartedAt   time.Time      `json:"started_at"`
	Cores       int            `json:"cores"`
	MemoryBytes uint64         `json:"memory_bytes" doc:"What the Go runtime holds."`
	Disk        string         `json:"disk" enum:"fine,low,full" doc:"When it is low only deletes are taken, and when it is full no write is."`
	Rules       int            `json:"rules" doc:"Those that it matches."`
	Queues      int            `json:"queues" doc:"Those that it keeps."`
	Fetches     uint64         `json:"fetches" doc:"The lookups that it has made."`
	Shards      []nodeShards   `json:"shards"`
}

type nodeShards struct {
	Of    string `json:"of" doc:"streams or queues. A lone server adds posts, and a cluster pipeline, work and keeper."`
	Held  int    `json:"held" doc:"How many of the shards this node holds."`
	Total int    `json:"total"`
	Items []int  `json:"items,omitempty" doc:"The streams or queues that it has in each."`
}

const (
	nodeMethod  cluster.Method[struct{}, node]  = "describe"
	statsMethod cluster.Method[struct{}, stats] = "stats"
	// A node that takes longer than surveyTime is left out.
	surveyTime = time.Second
)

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
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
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
		Disk: [...]string{eventlog.DiskFine: "fine", eventlog.DiskLow: "low",
			eventlog.DiskFull: "full"}[s.Sequencer.DiskSpace()],
		Rules:   s.Matches.Stats().Rules,
		Queues:  s.Timelines.Stats(ctx).Queues,
		Fetches: s.Fetchers.Fetches(),
	}
	streams := s.Matches.StreamsByShard()
	queues := s.Timelines.QueuesByShard(ctx)
	if s.Node == nil {
		n.Name, _ = os.Hostname() // only people read it
		n.Roles, n.Shards = cluster.Roles(), []nodeShards{{"streams", len(streams), len(streams), streams},
			{"queues", len(queues), len(queues), queues},
			{"posts", s.Posts.Shards(), s.Posts.Shards(), nil}}
		return n
	}
	n.Name, n.Roles = s.Node.Name, s.Node.Roles
	for _, d := range s.Node.Groups {
		n.Shards = append(n.Shards, nodeShards{d.Name, len(s.Node.Owned(d)), d.Shards,
			map[string][]int{"streams": streams, "queues": queues}[d.Name]})
	}
	return n
}

func (s *Server) collectShards(emit func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels)) {
	nodes, unheld := 1, 0
	if s.Node != nil {
		plan := s.Node.Assignment()
		nodes = len(plan.Members)
		for _, d := range s.Node.Groups {
			emit(prometheus.GaugeValue, "cluster_shards", "Shards that this node holds.", float64(len(s.Node.Owned(d))),
				prometheus.Labels{"duty": d.Name})
			unheld += len(plan.OwnedBy(d, ""))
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
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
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

func sum[N int | int64 | uint64](pairs ...*N) {
	for i := 0; i < len(pairs); i += 2 {
		*pairs[i] += *pairs[i+1]
	}
}

// add takes in another node's counts. Every matcher sees every post, and every node knows every popular feed.
func (a *stats) add(b *stats) {
	at := &a.Timelines
	bt := &b.Timelines
	ae := &a.Enrichment
	be := &b.Enrichment
	a.Posts = max(a.Posts, b.Posts)
	a.PostsPerDay = max(a.PostsPerDay, b.PostsPerDay)
	at.PopularFeeds = max(at.PopularFeeds, bt.PopularFeeds)
	sum(&a.Streams, &b.Streams, &a.Rules, &b.Rules, &a.UniqueRules, &b.UniqueRules)
	sum(&a.Repeats, &b.Repeats, &a.Rejected, &b.Rejected, &a.Candidates, &b.Candidates, &a.Evaluated, &b.Evaluated,
		&a.Matches, &b.Matches, &a.EnrichedMatches, &b.EnrichedMatches)
	sum(&a.Delivered, &b.Delivered, &a.Readers, &b.Readers)
	sum(&at.Queues, &bt.Queues, &at.QueueEntries, &bt.QueueEntries, &at.QueueBytes, &bt.QueueBytes, &at.Listeners,
		&bt.Listeners)
	sum(&at.Deliveries, &bt.Deliveries, &at.KeyLoads, &bt.KeyLoads, &at.PostLoads, &bt.PostLoads)
	sum(&ae.InTime, &be.InTime, &ae.Late, &be.Late, &ae.Fetched, &be.Fetched, &ae.Failed, &be.Failed, &ae.Reused, &be.Reused)
	sum(&ae.Waiting, &be.Waiting, &ae.Queued, &be.Queued, &ae.Fetching, &be.Fetching)
	for tier, count := range bt.Pages {
		at.Pages[tier] += count
	}
}
