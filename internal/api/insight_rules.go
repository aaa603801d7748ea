package api

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream/highlight"
	"github.com/millrace/millrace/internal/stream/matcher"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

const recentPosts = "It looks at the newest 5,000 public posts in the log, or 16 MiB of them. " +
	"Their links are expanded only for an enriched stream."

// shownPost is as much of a post as a person needs to see why it matched.
type shownPost struct {
	ID        string              `json:"id" doc:"The post's id."`
	Author    post.Author         `json:"author" doc:"Who wrote it."`
	CreatedAt time.Time           `json:"created_at" doc:"When it was written."`
	Lang      string              `json:"lang,omitempty" doc:"Its language, if it has just one."`
	RepostOf  string              `json:"repost_of,omitempty" doc:"That post's id."`
	Excerpts  []highlight.Excerpt `json:"excerpts" doc:"Its texts, with the words that matched marked."`
	Rules     []rulefile.Rule     `json:"rules,omitempty" doc:"In a tail: up to 10 of those that matched."`
	RuleCount int                 `json:"rule_count,omitempty" doc:"In a tail: how many matched."`
	Receipt   string              `json:"receipt,omitempty" doc:"In a tail: send it back to learn whether the post may still be shown."`
}

func showPost(p *post.Post, reasons ...*rule.Rule) shownPost {
	shown := shownPost{
		ID:        p.ID,
		Author:    p.Author,
		CreatedAt: p.CreatedAt,
		Lang:      p.Lang,
		Excerpts:  highlight.Excerpts(p, reasons...),
	}
	if p.RepostOf != nil {
		shown.RepostOf = p.RepostOf.ID
	}
	return shown
}

type postSample struct {
	Posts  int       `json:"posts" doc:"How many were looked at."`
	Oldest time.Time `json:"oldest,omitzero" required:"false" doc:"When the oldest of them came in."`
}

type trialRequest struct {
	Value  string `json:"value" doc:"The rule." example:"otter -zoo"`
	Stream string `json:"stream,omitempty" doc:"Try it as this stream would run it: with its own lists, and if it is enriched with links expanded."`
	Limit  int    `json:"limit" required:"false" minimum:"1" maximum:"100" default:"10" doc:"The most posts to return."`
}

type trialReply struct {
	Sample  postSample  `json:"sample" doc:"The posts that the rule was tried on."`
	Matches int         `json:"matches" doc:"How many of them match."`
	Posts   []shownPost `json:"posts" doc:"The newest matches first."`
}

type tailReply struct {
	Posts     []shownPost `json:"posts" doc:"Newest first."`
	Withdrawn []string    `json:"withdrawn" doc:"Those of the receipts whose posts may no longer be shown as they were."`
	Skipped   int         `json:"skipped" doc:"Earlier events that were left out, of those still in memory."`
	Cursor    string      `json:"cursor" doc:"Send it with the next request."`
}

type ruleRanking struct {
	Sample    postSample `json:"sample" doc:"The posts that the rules were tried on."`
	Cost      int        `json:"cost" doc:"That of all rules in all streams."`
	Noisiest  []ruleLoad `json:"noisiest" doc:"The rules that matched most."`
	Costliest []ruleLoad `json:"costliest" doc:"The rules that took most work."`
}

type ruleLoad struct {
	Stream    string        `json:"stream" doc:"The rule's stream."`
	Rule      rulefile.Rule `json:"rule" doc:"The rule."`
	Matches   int           `json:"matches" doc:"The posts of the sample that it matched."`
	Evaluated int           `json:"evaluated" doc:"How often a branch of it had to be run in full."`
	Cost      int           `json:"cost" doc:"The sizes of those branches together: about one for each term."`
}

type authorList struct {
	Authors []post.Author `json:"authors" doc:"Those with most posts that name no source come first."`
}

// InsightLimit is the part of an input that bounds a list. It is exported for huma to see it when embedded.
type InsightLimit struct {
	Limit int `query:"limit" minimum:"1" maximum:"100" default:"10" doc:"The most to give."`
}

func (s *Server) addRuleInsightRoutes() {
	rt := insightRoute("try-rule", "POST", "/try", "Try a rule on recent posts, without saving it", recentPosts)
	rt.BodyLimit = input.MaxLineBytes
	rt.Safe = true
	router.Handle(s.Router, rt, s.tryRule)

	rt = insightRoute("rank-rules", "GET", "/rules", "List the rules that match most, and those that cost most", recentPosts)
	router.Handle(s.Router, rt, s.rankRules)

	rt = insightRoute("tail-stream", "GET", "/tail/{name}", "Read a stream's newest matches, with the matched words marked",
		"For a person to watch: it goes back about 30 seconds, and skips what is over the limit. "+
			"Programs read the stream's events.")
	router.Handle(s.Router, rt, s.tailStream)

	rt = insightRoute("list-authors", "GET", "/authors", "List who has posted lately", recentPosts)
	router.Handle(s.Router, rt, func(ctx context.Context, in *InsightLimit) (*reply[authorList], error) {
		authors, err := s.Delivery.Authors(ctx, in.Limit)
		return &reply[authorList]{authorList{authors}}, err
	})
}

func (s *Server) tryRule(ctx context.Context, in *struct{ Body trialRequest }) (*reply[trialReply], error) {
	isEnriched := false
	if name := in.Body.Stream; name != "" {
		found, err := s.Streams.Get(ctx, name)
		if err != nil {
			return nil, err
		}
		isEnriched = found.Enriched()
	}
	parsed, err := s.parseRule(ctx, in.Body.Stream, in.Body.Value)
	if err != nil {
		return nil, err
	}
	trial, err := s.Delivery.Try(ctx, parsed, isEnriched, in.Body.Limit)
	body := trialReply{Sample: postSample(trial.Sampled), Matches: trial.Matches}
	for _, p := range trial.Newest {
		body.Posts = append(body.Posts, showPost(p, parsed))
	}
	return &reply[trialReply]{body}, err
}

func (s *Server) rankRules(ctx context.Context, in *struct {
	Stream string `query:"stream" doc:"Leave it out for all."`
	InsightLimit
}) (*reply[ruleRanking], error) {
	ranking, err := s.Delivery.Rank(ctx, in.Stream, in.Limit)
	describe := func(loads []matcher.Load) (described []ruleLoad) {
		for _, l := range loads {
			described = append(described, ruleLoad{l.Stream, l.Rule, l.Matches, l.Evaluated, l.Cost})
		}
		return described
	}
	return &reply[ruleRanking]{ruleRanking{
		Sample:    postSample(ranking.Sampled),
		Cost:      ranking.Cost,
		Noisiest:  describe(ranking.Noisiest),
		Costliest: describe(ranking.Costliest),
	}}, err
}

func (s *Server) tailStream(ctx context.Context, in *struct {
	StreamName
	Cursor   string   `query:"cursor" doc:"That of the reply before."`
	Receipts []string `query:"receipt,explode" maxItems:"100" doc:"That of a post that is still on show. It may be given up to 100 times."`
	InsightLimit
}) (*reply[tailReply], error) {
	tail, err := s.Delivery.Tail(ctx, in.Name, in.Cursor, in.Limit)
	if err != nil {
		return nil, err
	}
	body := tailReply{Skipped: tail.Skipped, Cursor: tail.Cursor}
	body.Withdrawn, err = s.Delivery.Withdrawn(ctx, in.Receipts)
	for _, m := range tail.Matches {
		shown := showPost(m.Post, m.Reasons...)
		shown.Rules = m.Rules
		shown.RuleCount = m.RuleCount
		shown.Receipt = m.Receipt
		body.Posts = append(body.Posts, shown)
	}
	return &reply[tailReply]{body}, err
}
