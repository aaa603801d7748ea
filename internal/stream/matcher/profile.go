package matcher

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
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

	StreamID stream.ID
}

// laneLoads is the load of each rule of one lane, before the rules have been named.
type laneLoads struct {
	lane    *lane
	matcher *match.Matcher
	loads   map[match.ID]*Load
}

func (t *laneLoads) of(id match.ID) *Load {
	if t.loads[id] == nil {
		t.loads[id] = new(Load)
	}
	return t.loads[id]
}

// name returns the loads of the first of some rules, with their streams and ids.
func (t *laneLoads) name(ctx context.Context, ids []match.ID, only stream.ID, limit int) ([]Load, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var loads []Load
	var labels []string
	err := t.lane.do(ctx, func() {
		for _, id := range ids {
			l := t.lane.set.labels.at(id)
			if l.json == "" || !l.owner.active || only != 0 && l.owner.stream.id != only {
				continue
			}
			load := *t.loads[id]
			load.StreamID = l.owner.stream.id
			load.Stream = l.owner.stream.name
			loads = append(loads, load)
			labels = append(labels, l.json)
			if len(loads) == limit {
				return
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

// Profile counts what each rule does with the posts that it is given, in the shared indexes of this process.
type Profile struct {
	// Cost is that of all rules.
	Cost    int
	charges int
	lanes   []*laneLoads
}

// NewProfile returns nil if this process runs no matcher.
func (s *Service) NewProfile() *Profile {
	running := s.matcher.Load()
	if running == nil {
		return nil
	}
	profile := new(Profile)
	for _, l := range running.lanes() {
		profile.lanes = append(profile.lanes, &laneLoads{l, l.set.rules.NewMatcher(), map[match.ID]*Load{}})
	}
	return profile
}

// Add matches a post, and reports whether the profile has room for more. Enriched streams get expanded in its place,
// unless that is nil.
func (pr *Profile) Add(plain, expanded *post.Post) bool {
	for _, t := range pr.lanes {
		p := plain
		if t.lane.enriched() {
			p = expanded
		}
		if p == nil {
			continue
		}
		matched := t.matcher.Profile(nil, p, func(id match.ID, size int) {
			load := t.of(id)
			load.Evaluated++
			load.Cost += size
			pr.Cost += size
			pr.charges++
		})
		for _, id := range matched {
			t.of(id).Matches++
		}
	}
	return pr.charges < maxCharges
}

// Top returns up to limit rules of each lane, those with the highest scores above zero. Unless only is zero, it looks
// at that stream alone.
func (pr *Profile) Top(ctx context.Context, only stream.ID, limit int, score func(*Load) int) ([]Load, error) {
	var best []Load
	for _, t := range pr.lanes {
		ids := slices.Collect(maps.Keys(t.loads))
		ids = slices.DeleteFunc(ids, func(id match.ID) bool { return score(t.loads[id]) == 0 })
		slices.SortFunc(ids, func(a, b match.ID) int {
			return cmp.Or(score(t.loads[b])-score(t.loads[a]), cmp.Compare(a, b))
		})
		named, err := t.name(ctx, ids, only, limit)
		if err != nil {
			return nil, err
		}
		best = append(best, named...)
	}
	return best, nil
}
