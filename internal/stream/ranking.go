package stream

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
)

// maxCharges end a ranking early, as one post can reach a million rules that share a branch.
const maxCharges = 1 << 20

// Load is what one rule did with recent posts.
type Load struct {
	Stream string
	rulefile.Rule
	// Evaluated counts its branches that were run in full, and Cost is the sum of their sizes.
	Matches, Evaluated, Cost int

	stream ID
}

// Ranking names the rules that match most, and those that cost most.
type Ranking struct {
	Sampled
	// Cost is that of all rules, in all streams.
	Cost                int
	Noisiest, Costliest []Load
}

// tally is the load of each rule of one lane, before the rules have been named.
type tally struct {
	lane    *lane
	matcher *match.Matcher
	loads   map[match.ID]*Load
}

func (t *tally) of(id match.ID) *Load {
	if t.loads[id] == nil {
		t.loads[id] = new(Load)
	}
	return t.loads[id]
}

type rankRequest struct {
	Only  ID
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
		s, err := d.matches.catalog.Get(ctx, name)
		if err != nil {
			return ranking, err
		}
		request.Only = s.ID
	}
	if d.matches.mirror == nil {
		return d.rankHere(ctx, request)
	}
	for _, part := range rankMethod.CallAll(ctx, d.matches.mirror.Node, request) {
		ranking.Cost += part.Cost
		if part.Posts > ranking.Posts {
			ranking.Sampled = part.Sampled
		}
		ranking.Noisiest = append(ranking.Noisiest, part.Noisiest...)
		ranking.Costliest = append(ranking.Costliest, part.Costliest...)
	}
	ranking.Noisiest, ranking.Costliest = highest(ranking.Noisiest, limit, noise), highest(ranking.Costliest, limit, cost)
	return ranking, nil
}

func noise(l *Load) int { return l.Matches }
func cost(l *Load) int  { return l.Cost }

func highest(loads []Load, limit int, score func(*Load) int) []Load {
	slices.SortStableFunc(loads, func(a, b Load) int { return score(&b) - score(&a) })
	return loads[:min(len(loads), limit)]
}

func (d *Delivery) rankHere(ctx context.Context, request rankRequest) (ranking Ranking, err error) {
	matcher := d.matches.matcher.Load()
	only := request.Only
	limit := request.Limit
	if matcher == nil {
		return ranking, nil
	}
	var tallies []*tally
	for _, l := range matcher.lanes() {
		tallies = append(tallies, &tally{l, l.book.written.NewMatcher(), map[match.ID]*Load{}})
	}
	charges := 0
	ranking.Sampled, err = d.eachRecent(ctx, func(p *post.Post) bool {
		for _, t := range tallies {
			for _, id := range t.matcher.Profile(nil, p, func(id match.ID, size int) {
				load := t.of(id)
				load.Evaluated, load.Cost, ranking.Cost, charges = load.Evaluated+1, load.Cost+size, ranking.Cost+size, charges+1
			}) {
				t.of(id).Matches++
			}
		}
		return charges < maxCharges
	})
	if err == nil {
		ranking.Noisiest, err = d.top(ctx, tallies, only, limit, noise)
	}
	if err == nil {
		ranking.Costliest, err = d.top(ctx, tallies, only, limit, cost)
	}
	return ranking, err
}

// top returns the rules with the highest scores above zero, of one stream unless only is zero.
func (d *Delivery) top(ctx context.Context, tallies []*tally, only ID, limit int, score func(*Load) int) ([]Load, error) {
	var best []Load
	for _, t := range tallies {
		ids := slices.DeleteFunc(slices.Collect(maps.Keys(t.loads)), func(id match.ID) bool { return score(t.loads[id]) == 0 })
		slices.SortFunc(ids, func(a, b match.ID) int { return cmp.Or(score(t.loads[b])-score(t.loads[a]), cmp.Compare(a, b)) })
		named, err := t.name(ctx, ids, only, limit)
		if err != nil {
			return nil, err
		}
		best = append(best, named...)
	}
	var standing []Load
	for _, load := range highest(best, limit, score) {
		rules, err := d.matches.catalog.RulesByID(ctx, load.stream, []string{load.ID})
		if err != nil {
			return nil, err
		} else if len(rules) > 0 {
			load.Rule = rules[0]
			standing = append(standing, load)
		}
	}
	return standing, nil
}

// name returns the loads of the first of some rules, with their streams and ids.
func (t *tally) name(ctx context.Context, ids []match.ID, only ID, limit int) ([]Load, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var loads []Load
	var labels []string
	err := t.lane.consult(ctx, func(book *ruleBook) {
		for _, id := range ids {
			if l := book.labels.at(id); l.json != "" && (only == 0 || l.mailbox.id == only) {
				load := *t.loads[id]
				load.stream = l.mailbox.id
				load.Stream = book.live[l.mailbox.id].name
				loads, labels = append(loads, load), append(labels, l.json)
				if len(loads) == limit {
					return
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for i, label := range labels {
		if err := json.Unmarshal([]byte(label), &loads[i].Rule); err != nil {
			return nil, err
		}
	}
	return loads, nil
}

// consult has the lane's goroutine read the rule book for another, between two generations, so that matching needs no
// lock for it.
func (l *lane) consult(ctx context.Context, read func(*ruleBook)) error {
	done := make(chan struct{})
	select {
	case l.errands <- func() {
		read(l.book)
		close(done)
	}:
		l.hurry.Notify()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
