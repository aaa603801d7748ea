package poststore

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/fulltext"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// Search asks for the stored posts that a rule matches, as they would be served now.
type Search struct {
	Rule *rule.Rule
	// AnyOf may stand in place of Rule, in a Search without a Reader.
	AnyOf RuleSet
	Span  eventlog.Span
	// Reader, if set, narrows what may be found. WithPrivate also offers it followers-only posts, and those of private
	// accounts. Count ignores both.
	Reader      Reader
	WithPrivate bool
	// TrustPostings spares decoding the results that postings alone decide, as a count does. No result then has
	// a Post.
	TrustPostings bool
	// CaughtUp says that the caller has called AwaitEdits or, for Count, AwaitChanges.
	CaughtUp bool
	// Expected is about how many results the caller will take, so that no more candidates are read at first.
	Expected int
	// OutOfTime, if set, is asked between steps. The search ends early once it is true and some progress has been made.
	OutOfTime func() bool
	// Yield, if set, is called every few milliseconds within a post that is slow to match. A search does not end there,
	// unless its context does, or it could never get past that post.
	Yield func()
}

// RuleSet is several rules, of which a result must match any.
type RuleSet interface {
	// Narrowing returns the rules, or false if they are too many to look up, and every post is to be tried.
	Narrowing() ([]*rule.Rule, bool)
	// Matches is last called for a result just before that is given.
	Matches(*post.Post) bool
}

// Reader is someone who may see more than the public, or less.
type Reader interface {
	// MayList reports whether a post may be among the reader's results.
	MayList(ctx context.Context, id string, h *Header) (bool, error)
	// Redact reduces to their ids the posts inside a body whose authors are among Blocked.
	Redact(ctx context.Context, h *Header, body []byte) ([]byte, error)
	Blocked() []string
}

// Result is a post that a search has found. Body and Post are redacted, and valid until the next result.
type Result struct {
	Stored
	Post *post.Post
}

// ErrEnough ends a search when its caller returns it for a result. That result counts as given.
var ErrEnough = errors.New("the search has enough results")

// Search calls each with the results, in the order of the span. It returns the part of the span that it has not
// searched, if there is one. Deletes, hidings and edits are obeyed from their acknowledgement.
func (s *Store) Search(
	ctx context.Context, search Search, each func(*Result) error,
) (rest eventlog.Span, unfinished bool, err error) {
	if !search.CaughtUp {
		if err := s.AwaitEdits(ctx); err != nil {
			return rest, false, err
		}
	}
	candidates, unsure := candidatesOf(search)
	run := s.newSearchRun(search, candidates, each)
	run.unsure = unsure
	err = run.scan(ctx)
	return run.Span, run.unfinished, err
}

// AwaitEdits returns once every edit that has been acknowledged is stored.
func (s *Store) AwaitEdits(ctx context.Context) error {
	return s.stage.Sync(ctx, eventlog.Position(s.lastEdit.Load()))
}

// manyBlocked users have more terms between them than are worth looking up to narrow a search.
const manyBlocked = 200

func candidatesOfAny(set RuleSet) segment.Query {
	rules, few := set.Narrowing()
	if !few {
		return segment.And()
	}
	possible := make([]segment.Query, len(rules))
	for i, r := range rules {
		possible[i] = fulltext.NewPlan(r, withID).Possible
	}
	return segment.Or(possible...)
}

// candidatesOf returns the query of a search, and one that holds for those of its documents that may not match.
func candidatesOf(search Search) (candidates, unsure segment.Query) {
	if search.AnyOf != nil {
		return segment.And(candidatesOfAny(search.AnyOf), searchable(false)), segment.And()
	}
	plan := fulltext.NewPlan(search.Rule, withID)
	if search.Reader == nil {
		return segment.And(plan.Possible, searchable(false)), plan.Unsure
	}
	// A post that carries one by a blocked user is served with less than was indexed, so a negation may hold for it.
	carriesBlocked := segment.And()
	if blocked := search.Reader.Blocked(); len(blocked) < manyBlocked {
		carriers := make([]Feed, len(blocked))
		for i, user := range blocked {
			carriers[i] = carrierFeed(user)
		}
		carriesBlocked = inFeeds(carriers)
	}
	possible := segment.Or(plan.Possible, segment.And(carriesBlocked, plan.IfRedacted))
	return segment.And(possible, searchable(search.WithPrivate)), segment.Or(plan.Unsure, carriesBlocked)
}

func searchable(withPrivate bool) segment.Query {
	if withPrivate {
		return segment.Not(notAPost.query())
	}
	return segment.Not(segment.Or(notAPost.query(), isPrivate.query()))
}

// searchRun confirms the candidates of a query. Its span shrinks to what is left.
type searchRun struct {
	Search
	store *Store
	query segment.Query
	// unsure holds for the candidates that must be confirmed in spite of TrustPostings.
	unsure     segment.Query
	each       func(*Result) error
	whole      eventlog.Span
	unfinished bool

	decoder native.Decoder
	post    post.Post
}

func (s *Store) newSearchRun(search Search, q segment.Query, each func(*Result) error) *searchRun {
	return &searchRun{Search: search, store: s, query: q, each: each, whole: search.Span}
}

func (run *searchRun) scan(ctx context.Context) error {
	err := run.store.index.Read(ctx, func(snapshot *segment.Snapshot) error { return run.scanSnapshot(ctx, snapshot) })
	if errors.Is(err, ErrEnough) {
		run.unfinished = true
		return nil
	}
	return err
}

func (run *searchRun) scanSnapshot(ctx context.Context, snapshot *segment.Snapshot) error {
	scan := snapshot.Scan(run.query, run.Span)
	var hits []segment.Hit
	for batch := min(max(run.Expected, 1), readStep); !scan.Done(); {
		hit, found, err := scan.Step(ctx)
		if err != nil {
			return err
		}
		if found {
			hits = append(hits, hit)
		}
		late := run.OutOfTime != nil && !scan.Done() && scan.Rest() != run.whole && run.OutOfTime()
		if len(hits) < batch && !scan.Done() && !late {
			continue
		}
		if err := run.confirmAll(ctx, snapshot, hits); err != nil || run.unfinished {
			return err
		}
		hits = hits[:0]
		batch = min(2*batch, readStep)
		if late {
			run.Span = narrower(run.Span, scan.Rest())
			run.unfinished = true
			break
		}
	}
	return nil
}

func narrower(a, b eventlog.Span) eventlog.Span {
	return eventlog.Span{After: max(a.After, b.After), Before: min(a.Before, b.Before), Forward: a.Forward}
}

// confirmAll sets unfinished if the time runs out before the last hit.
func (run *searchRun) confirmAll(ctx context.Context, snapshot *segment.Snapshot, hits []segment.Hit) error {
	posts, err := readPosts(ctx, snapshot, hits)
	if err != nil {
		return err
	}
	if err := run.store.fetchAll(ctx, posts); err != nil {
		return err
	}
	for i := range posts {
		if i > 0 && run.OutOfTime != nil && run.OutOfTime() {
			run.unfinished = true
			return nil
		}
		matches, err := run.confirm(ctx, &posts[i], run.TrustPostings && run.unsure.RulesOut(posts[i].hit))
		if err != nil {
			return err
		}
		run.Span = run.Span.Past(posts[i].Key)
		if !matches {
			continue
		}
		if err := run.each(&Result{posts[i], &run.post}); err != nil {
			return err
		}
	}
	return nil
}

// confirm redacts a post, and evaluates the rule on what is left. trusted says that it matches as it was indexed.
func (run *searchRun) confirm(ctx context.Context, p *Stored, trusted bool) (bool, error) {
	restriction, err := run.store.ofStored(ctx, p)
	withheld := Deleted | Hidden
	if run.Reader == nil || !run.WithPrivate {
		withheld |= Protected
	}
	if err != nil || restriction&withheld != 0 {
		return false, err
	}
	if run.Reader != nil {
		listed, err := run.Reader.MayList(ctx, p.ID, &p.Header)
		if err != nil || !listed {
			return false, err
		}
	}
	if p.Unavailable != nil {
		return false, errors.Join(fault.New(fault.Unavailable, "archive_unavailable",
			"The search needs posts in the archive, which cannot be read now. Try again, or search later posts with since."),
			p.Unavailable)
	}
	indexed := p.Body
	p.Body, err = run.store.Redact(ctx, &p.Header, p.Body)
	if err == nil && run.Reader != nil {
		p.Body, err = run.Reader.Redact(ctx, &p.Header, p.Body)
	}
	if err != nil {
		return false, err
	}
	if trusted && bytes.Equal(p.Body, indexed) {
		return true, nil
	}
	if err := run.decoder.DecodeStored(p.Body, &run.post); err != nil {
		return false, fmt.Errorf("reading a stored post: %w", err)
	}
	if run.AnyOf != nil {
		return run.AnyOf.Matches(&run.post), ctx.Err() // it may have given up
	}
	matches := run.Rule.MatchesWith(&run.post, func() bool {
		if run.Yield != nil {
			run.Yield()
		}
		return ctx.Err() == nil
	})
	return matches, ctx.Err()
}
