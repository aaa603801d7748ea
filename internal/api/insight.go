package api

import (
	"context"
	"os"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/eventlog"
)

// Insight is what an operator asks about a running server. Each answer is sampled, or worked out
// when it is asked for, so that matching and delivery do nothing for it.
func insightRoute(id, method, path, summary, description string) route {
	rt := route{Operation: operation(id, method+" /v1/insight"+path, summary), scopes: scopes(auth.Admin)}
	rt.Description = description
	return rt
}

type nodeList struct {
	Nodes []node `json:"nodes"`
}

type node struct {
	Name        string       `json:"name" doc:"That of its machine."`
	Version     string       `json:"version"`
	StartedAt   time.Time    `json:"started_at"`
	Cores       int          `json:"cores"`
	MemoryBytes uint64       `json:"memory_bytes" doc:"What the Go runtime holds."`
	Disk        string       `json:"disk" enum:"fine,low,full" doc:"When it is low only deletes are taken, and when it is full no write is."`
	Shards      []nodeShards `json:"shards"`
}

type nodeShards struct {
	Of    string `json:"of" doc:"streams, queues or posts."`
	Held  int    `json:"held" doc:"How many of the shards this node holds."`
	Total int    `json:"total"`
	Items []int  `json:"items,omitempty" doc:"The streams or queues in each. Posts are not counted."`
}

func (s *Server) addInsightRoutes() {
	handle(s, insightRoute("list-nodes", "GET", "/nodes", "List the nodes, and the shards that each holds", ""), s.listNodes)
	s.addHistoryRoute()
	s.addRuleInsightRoutes()
	s.addSpotlightInsightRoutes()
}

func (s *Server) listNodes(ctx context.Context, _ *struct{}) (*reply[nodeList], error) {
	name, err := os.Hostname()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(memory)
	streams, queues := s.Matcher.StreamsByShard(), s.Timelines.QueuesByShard(ctx)
	return &reply[nodeList]{nodeList{[]node{{
		Name: name, Version: s.Version, StartedAt: s.started.UTC().Truncate(time.Millisecond), Cores: runtime.GOMAXPROCS(0),
		MemoryBytes: memory[0].Value.Uint64() - memory[1].Value.Uint64(),
		Disk:        [...]string{eventlog.DiskFine: "fine", eventlog.DiskLow: "low", eventlog.DiskFull: "full"}[s.Sequencer.DiskSpace()],
		Shards: []nodeShards{{"streams", len(streams), len(streams), streams}, {"queues", len(queues), len(queues), queues},
			{"posts", s.Posts.Shards(), s.Posts.Shards(), nil}},
	}}}}, err
}
