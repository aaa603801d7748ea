package delivery

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matcher"
)

// Ranking names the rules that match most, and those that cost most.
type Ranking struct {
	Sampled
	// Cost is that of all rules, in all streams.
	Cost                int
	Noisiest, Costliest []matcher.Load
}

type rankRequest struct {
	Only  stream.ID
	Limit int
}

const rankMethod cluster.Method[rankRequest, Ranking] = "rank"

// ServeRanks answers other nodes' Rank for the rules of this one.
func (d *Delivery) ServeRanks(node *cluster.Node) { rankMethod.Handle(node, d.rankHere) }

// Rank runs recent posts through the live indexes once more, and returns up to limit rules each way. Without a name
// it covers all streams.
func (d *Delivery) Rank(ctx context.Context, name string, limit int) (ranking Ranking, _ error) {
	request := rankRequest{Limit: limit}
	if name != "" {
		s, err := d.catalog.Get(ctx, name)
		if err != nil {
			return ranking, err
		}
		request.Only = s.ID
	}
	if d.matches.Cluster() == nil {
		return d.rankHere(ctx, request)
	}
	for _, part := range rankMethod.CallAll(ctx, d.matches.Cluster().Node, request) {
		ranking.Cost += part.Cost
		if part.Posts > ranking.Posts {
			ranking.Sampled = part.Sampled
		}
		ranking.Noisiest = append(ranking.Noisiest, part.Noisiest...)
		ranking.Costliest = append(ranking.Costliest, part.Costliest...)
	}
	ranking.Noisiest = highest(ranking.Noisiest, limit, noise)
	ranking.Costliest = highest(ranking.Costliest, limit, cost)
	return ranking, nil
}

func noise(l *matcher.Load) int { return l.Matches }
func cost(l *matcher.Load) int  { return l.Cost }

func highest(loads []matcher.Load, limit int, score func(*matcher.Load) int) []matcher.Load {
	slices.SortStableFunc(loads, func(a, b matcher.Load) int { return score(&b) - score(&a) })
	return loads[:min(len(loads), limit)]
}

func (d *Delivery) rankHere(ctx context.Context, request rankRequest) (ranking Ranking, err error) {
	profile := d.matches.NewProfile()
	if profile == nil {
		return ranking, nil
	}
	ranking.Sampled, err = d.eachRecent(ctx, true, profile.Add)
	if err != nil {
		return ranking, err
	}
	ranking.Cost = profile.Cost
	ranking.Noisiest, err = d.top(ctx, profile, request, noise)
	if err != nil {
		return ranking, err
	}
	ranking.Costliest, err = d.top(ctx, profile, request, cost)
	return ranking, err
}

// top returns the rules with the highest scores, less any that have been deleted since.
func (d *Delivery) top(ctx context.Context, profile *matcher.Profile, request rankRequest, score func(*matcher.Load) int) ([]matcher.Load, error) {
	best, err := profile.Top(ctx, request.Only, request.Limit, score)
	if err != nil {
		return nil, err
	}
	var standing []matcher.Load
	for _, load := range highest(best, request.Limit, score) {
		rules, err := d.catalog.RulesByID(ctx, load.StreamID, []string{load.ID})
		if err != nil {
			return nil, err
		}
		if len(rules) > 0 {
			load.Rule = rules[0]
			standing = append(standing, load)
		}
	}
	return standing, nil
}
