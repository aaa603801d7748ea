package api

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// RankingName is the part of an input that names a ranking. It is exported for huma to see it when embedded.
type RankingName struct {
	Name string `path:"name" doc:"What lists take as rank."`
}

type rankingRequest struct {
	Score       string `json:"score" doc:"An expression in expr-lang. The highest comes first." example:"reactions * decay_exp(age, 6 * hour)"`
	DampAuthors bool   `json:"damp_authors,omitempty" doc:"Lower the scores of each author's posts after their best."`
}

type rankingReply struct {
	Name        string `json:"name" doc:"What rank= calls it."`
	Score       string `json:"score" doc:"The expression that scores a post."`
	DampAuthors bool   `json:"damp_authors" doc:"An author's further posts score less."`
}

type rankingList struct {
	Rankings []rankingReply `json:"rankings" doc:"By name, with the built-in top."`
}

type putRankingInput struct {
	RankingName
	Body rankingRequest
}

type putRankingOutput struct {
	Status int
	Body   rankingReply
}

func rankingReplyOf(r *ranking.Ranking) rankingReply {
	return rankingReply{r.Name, r.Score, r.DampsAuthors}
}

// RankingRoutes adds the routes that define rankings.
func RankingRoutes(s *Server) {
	const path = "/v1/rankings/{name}"
	declare := func(id, pattern, summary string) route.Route {
		return route.Route{Operation: route.Operation(id, pattern, summary), Scopes: route.Scopes(auth.Timelines)}
	}
	put := declare("put-ranking", "PUT "+path, "Define a ranking, or replace it")
	put.Description = "The expression is checked now, and can then fail no page."
	put.BodyLimit = route.SmallBody
	router.Handle(s.Router, put, s.putRanking)
	router.Handle(s.Router, declare("list-rankings", "GET /v1/rankings", "List the rankings"), s.listRankings)
	router.Handle(s.Router, declare("get-ranking", "GET "+path, "Read a ranking"), s.getRanking)
	router.Handle(s.Router, declare("delete-ranking", "DELETE "+path, "Delete a ranking"), s.deleteRanking)
}

func (s *Server) putRanking(ctx context.Context, in *putRankingInput) (*putRankingOutput, error) {
	r, err := ranking.Compile(in.Name, in.Body.Score)
	if err != nil {
		return nil, err
	}
	r.DampsAuthors = in.Body.DampAuthors
	isNew, err := s.Rankings.Put(ctx, r)
	out := &putRankingOutput{http.StatusOK, rankingReplyOf(r)}
	if isNew {
		out.Status = http.StatusCreated
	}
	return out, err
}

func (s *Server) listRankings(ctx context.Context, _ *struct{}) (*reply[rankingList], error) {
	all, err := s.Rankings.List(ctx)
	out := new(reply[rankingList])
	for _, r := range all {
		out.Body.Rankings = append(out.Body.Rankings, rankingReplyOf(r))
	}
	return out, err
}

func (s *Server) getRanking(ctx context.Context, in *RankingName) (*reply[rankingReply], error) {
	r, err := s.Rankings.Find(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, fault.New(fault.NotFound, "ranking_not_found", "There is no ranking %s. GET /v1/rankings lists them.",
			input.Quote(in.Name))
	}
	return &reply[rankingReply]{rankingReplyOf(r)}, nil
}

func (s *Server) deleteRanking(ctx context.Context, in *RankingName) (*struct{}, error) {
	return nil, s.Rankings.Delete(ctx, in.Name)
}
