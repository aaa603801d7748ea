// Package ranking puts the posts of a list in order of a score, which is an expression in expr-lang.
//
// An expression is checked when it is saved (compile.go). It has no loops, and is bounded in size, so its cost is too.
// A list is scored once, for its first page. Cursors then carry the order itself (order.go), so paging needs no state
// on any node, and repeats and skips nothing while counts move.
package ranking

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/expr-lang/expr/vm"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/reactions"
)

// A ranking scores a list's newest MaxCandidates posts, and keeps the best MaxKept.
const (
	MaxCandidates = 1000
	MaxKept       = 200
)

// Ranking is a compiled expression. Any goroutine may use it.
type Ranking struct {
	Name, Score string
	// DampsAuthors lowers the scores of each author's posts after their best.
	DampsAuthors bool
	Needs        Needs
	program      *vm.Program
}

// Needs says which of the parts of a [Candidate] that are dear to find an expression reads.
type Needs struct {
	Meta, Following, Author, AuthorPosts bool
	kinds                                bool
}

// Candidate is a post to be scored.
type Candidate struct {
	Key                      eventlog.SortKey
	Replies, Reposts, Quotes int
	Reactions                []reactions.Count
	Age                      time.Duration
	// Meta is a JSON object, or empty.
	Meta   string
	Author Author
	// Following is set if the viewer follows the author.
	Following bool
}

// Author is who wrote a candidate. Only the id is needed by every ranking.
type Author struct {
	ID        string  `expr:"id"`
	Followers float64 `expr:"followers"`
	Following float64 `expr:"following"`
	Posts     float64 `expr:"posts"`
	Verified  bool    `expr:"verified"`
}

// variables are what an expression can name. Times are in seconds.
type variables struct {
	Counts struct {
		Replies   float64            `expr:"replies"`
		Reposts   float64            `expr:"reposts"`
		Quotes    float64            `expr:"quotes"`
		Reactions map[string]float64 `expr:"reactions"`
	} `expr:"counts"`
	Reactions float64 `expr:"reactions"`
	Age       float64 `expr:"age"`
	Meta      object  `expr:"meta"`
	Author    Author  `expr:"author"`
	Following bool    `expr:"following"`

	Minute float64 `expr:"minute"`
	Hour   float64 `expr:"hour"`
	Day    float64 `expr:"day"`
}

func newVariables() *variables {
	v := &variables{Minute: 60, Hour: 60 * 60, Day: 24 * 60 * 60}
	v.Counts.Reactions = map[string]float64{}
	return v
}

func (v *variables) set(c *Candidate, needs Needs) {
	v.Counts.Replies = float64(c.Replies)
	v.Counts.Reposts = float64(c.Reposts)
	v.Counts.Quotes = float64(c.Quotes)
	v.Reactions = 0
	clear(v.Counts.Reactions)
	for _, r := range c.Reactions {
		v.Reactions += float64(r.Count)
		if needs.kinds {
			v.Counts.Reactions[r.Kind] = float64(r.Count)
		}
	}
	v.Age = c.Age.Seconds()
	v.Meta = object{c.Meta}
	v.Author = c.Author
	v.Following = c.Following
}

type scored struct {
	*Candidate
	score float64
}

// Order returns the best candidates, and of equals the newest first. One whose score is no number gets zero.
func (r *Ranking) Order(candidates []Candidate) Order {
	var machine vm.VM
	v := newVariables()
	all := make([]scored, len(candidates))
	for i := range candidates {
		v.set(&candidates[i], r.Needs)
		result, _ := machine.Run(r.program, v) // a failure gives nil, which is no number
		all[i] = scored{&candidates[i], number(result)}
	}
	sortByScore(all)
	if r.DampsAuthors {
		dampAuthors(all)
		sortByScore(all)
	}
	order := make(Order, min(len(all), MaxKept))
	for i := range order {
		order[i] = Place{all[i].Key, float32(max(-math.MaxFloat32, min(all[i].score, math.MaxFloat32)))}
	}
	return order
}

func sortByScore(all []scored) {
	slices.SortFunc(all, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(b.Key, a.Key)
	})
}

// dampAuthors leaves an author's best post its whole score, and each further one half as much above a quarter.
func dampAuthors(all []scored) {
	const floor = 0.25
	earlier := map[string]int{}
	for i := range all {
		author := all[i].Author.ID
		factor := floor + math.Ldexp(1-floor, -earlier[author])
		earlier[author]++
		if all[i].score > 0 {
			all[i].score *= factor
		}
	}
}
