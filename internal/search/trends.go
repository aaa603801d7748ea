package search

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
)

// Trends are worked out from the store when they are asked for. So they add nothing to the way in, need no state of
// their own, and follow every delete.
//
// A thing is rising if more people have used it in the last hour than in any hour of the week before. Taking the
// busiest hour and not the mean keeps out what merely recurs each morning, or each Friday.

const (
	trendWindow = time.Hour
	trendPast   = 7 * 24 * time.Hour
	// trendSample is the most uses that are read of the window. If it has more, it is shortened to those.
	trendSample = 10_000
	// trendCandidates are the most used things, whose pasts are read.
	trendCandidates = 200
	// leastAuthors keeps any one user from making a trend.
	leastAuthors = 2
	// A result is kept for trendRest times as long as it took, up to maxTrendAge.
	trendRest   = 20
	maxTrendAge = time.Minute
)

// TrendKind says what may trend.
type TrendKind string

// The kinds of trend.
const (
	Hashtags TrendKind = "hashtags"
	Links    TrendKind = "links"
	Posts    TrendKind = "posts"
)

// TrendQuery asks what is rising.
type TrendQuery struct {
	Caller Caller
	Kind   TrendKind
	// Lang is empty, or a valid value of the operator lang:.
	Lang string
	// Fresh rules out a result that was worked out before.
	Fresh bool
}

// Trend is a hashtag, a link or a post's id that is rising.
type Trend struct {
	Name string
	// Authors is how many people have used it in the window, and Usual how many did in the busiest one before.
	Authors, Usual int
	Score          float64
}

// use is one person's use of a thing. post is the post that they used it in, or empty for a reaction.
type use struct {
	author, post string
	at           time.Time
}

// candidate is a thing with its uses in the window.
type candidate struct {
	Trend
	uses []use
}

type trendResult struct {
	candidates []*candidate
	until      time.Time
}

// Trends finds what is rising. Its methods may be called from any goroutine.
type Trends struct {
	search    *Service
	reactions *reactions.Store
	parties   *graph.Parties
	now       func() time.Time
	results   caching.Cache[string, *trendResult]
	flights   singleflight.Group
}

// NewTrends returns trends that take their turns with a service's searches.
func NewTrends(s *Service, reacted *reactions.Store, parties *graph.Parties, now func() time.Time) *Trends {
	const cachedResults = 32
	results := caching.New(&otter.Options[string, *trendResult]{MaximumSize: cachedResults})
	return &Trends{search: s, reactions: reacted, parties: parties, now: now, results: results}
}

// Rising returns the trends, the fastest rising first.
func (t *Trends) Rising(ctx context.Context, q TrendQuery) ([]Trend, error) {
	result, err := t.resultFor(ctx, q)
	if err != nil {
		return nil, err
	}
	anyone, err := t.search.timelines.Viewer(ctx, "")
	if err != nil {
		return nil, err
	}
	// What has been deleted, hidden or made private since counts no longer.
	var trends []Trend
	for _, c := range result.candidates {
		var public []use
		for _, u := range c.uses {
			counts, err := anyone.MaySee(ctx, u.post, &poststore.Header{Author: u.author})
			if err != nil {
				return nil, err
			}
			if counts {
				public = append(public, u)
			}
		}
		trend := c.Trend
		if trend.Authors, err = t.countPeople(ctx, public); err != nil {
			return nil, err
		}
		if rise := float64(trend.Authors - trend.Usual); rise > 0 && trend.Authors >= leastAuthors {
			trend.Score = rise * rise / float64(trend.Usual+1)
			trends = append(trends, trend)
		}
	}
	slices.SortFunc(trends, func(a, b Trend) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Name, b.Name))
	})
	return trends, nil
}

func (t *Trends) resultFor(ctx context.Context, q TrendQuery) (*trendResult, error) {
	name := string(q.Kind) + " " + q.Lang
	if q.Fresh {
		return t.compute(ctx, name, q)
	}
	if result, found := t.results.GetIfPresent(name); found && time.Now().Before(result.until) {
		return result, nil
	}
	shared, err, _ := t.flights.Do(name, func() (any, error) { return t.compute(context.WithoutCancel(ctx), name, q) })
	return shared.(*trendResult), err
}

func (t *Trends) compute(ctx context.Context, name string, q TrendQuery) (*trendResult, error) {
	if err := t.search.posts.AwaitEdits(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	result := new(trendResult)
	err := t.search.run(ctx, Query{Caller: q.Caller, Rule: q.sampleRule()}, func(search poststore.Search) (err error) {
		run := trendRun{Trends: t, query: q, template: search, end: t.now(), found: map[string]*candidate{}}
		result.candidates, err = run.rising(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	result.until = time.Now().Add(min(trendRest*time.Since(began), maxTrendAge))
	t.results.Set(name, result)
	return result, nil
}

// countPeople counts a user and their linked identities once.
func (t *Trends) countPeople(ctx context.Context, uses []use) (int, error) {
	people := map[string]bool{}
	for _, u := range uses {
		party, err := t.parties.Of(ctx, u.author)
		if err != nil {
			return 0, err
		}
		people[party.User()] = true
	}
	return len(people), nil
}

// trendRun is the state of one working out.
type trendRun struct {
	*Trends
	query TrendQuery
	// template has the rule that finds uses, and the run's time limit.
	template poststore.Search
	// The window is from start to end.
	start, end time.Time
	found      map[string]*candidate
}

// rising returns the most used things that are above their past. It leaves out those that it has no time for.
func (r *trendRun) rising(ctx context.Context) (rising []*candidate, err error) {
	r.start = r.end.Add(-trendWindow)
	if err := r.sample(ctx); err != nil {
		return nil, err
	}
	all := slices.Collect(maps.Values(r.found))
	for _, c := range all {
		c.uses = slices.DeleteFunc(c.uses, func(u use) bool { return u.at.Before(r.start) })
		if c.Authors, err = r.countPeople(ctx, c.uses); err != nil {
			return nil, err
		}
	}
	all = slices.DeleteFunc(all, func(c *candidate) bool { return c.Authors < leastAuthors })
	slices.SortFunc(all, func(a, b *candidate) int { return cmp.Or(b.Authors-a.Authors, strings.Compare(a.Name, b.Name)) })
	examined := 0
	for _, c := range all {
		if examined == trendCandidates || examined > 0 && r.template.OutOfTime() {
			break
		}
		past := pastOf(r, c)
		eligible, err := r.readPast(ctx, c, past)
		if err != nil {
			return nil, err
		}
		if eligible {
			examined++
		}
		if eligible && c.Usual < c.Authors {
			rising = append(rising, c)
		}
	}
	return rising, nil
}

func (r *trendRun) add(name string, u use) {
	c := r.found[name]
	if c == nil {
		c = &candidate{Trend: Trend{Name: strings.Clone(name)}}
		r.found[c.Name] = c
	}
	c.uses = append(c.uses, u)
}

// past finds a candidate's busiest earlier window.
type past struct {
	run       *trendRun
	candidate *candidate
	// left is how many more uses may be read. A much used thing is thus compared with less than the whole week.
	left   int
	seen   map[personInWindow]bool
	people map[int64]int
}

type personInWindow struct {
	user   string
	window int64
}

func pastOf(r *trendRun, c *candidate) *past {
	return &past{run: r, candidate: c, left: 500 + 5*len(c.uses), seen: map[personInWindow]bool{}, people: map[int64]int{}}
}

// add takes note of a use, and reports whether more are wanted.
func (p *past) add(ctx context.Context, u use) (more bool, err error) {
	p.left--
	r, c := p.run, p.candidate
	if u.at.Before(r.start) && r.end.Sub(u.at) < trendPast+trendWindow {
		party, err := r.parties.Of(ctx, u.author)
		if err != nil {
			return false, err
		}
		window := int64(r.start.Sub(u.at) / max(r.end.Sub(r.start), time.Second))
		if key := (personInWindow{party.User(), window}); !p.seen[key] {
			p.seen[key] = true
			p.people[window]++
			c.Usual = max(c.Usual, p.people[window])
		}
	}
	return p.left > 0 && c.Usual < c.Authors, nil
}
