package api

import (
	"context"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/api/router"
)

// countTimeout keeps one database that hangs from holding back the counts of the others.
const countTimeout = 10 * time.Second

type postTotals struct {
	Partitions []partitionTotal `json:"partitions" doc:"One for each database, in order."`
}

type partitionTotal struct {
	Stored *int `json:"stored,omitempty" doc:"Its posts and reposts, hidden and archived ones too. Left out while it cannot be read."`
}

func (s *Server) addPostTotalRoute() {
	rt := insightRoute("count-stored-posts", "GET", "/posts", "Count the posts that each partition stores", "")
	router.Handle(s.Router, rt, s.countStoredPosts)
}

func (s *Server) countStoredPosts(ctx context.Context, _ *struct{}) (*reply[postTotals], error) {
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	totals := make([]partitionTotal, s.Posts.Partitions())
	var counting sync.WaitGroup
	for i := range totals {
		counting.Go(func() {
			if stored, err := s.Posts.In(i).Total(ctx); err == nil {
				totals[i].Stored = &stored
			}
		})
	}
	counting.Wait()
	return &reply[postTotals]{postTotals{totals}}, nil
}
