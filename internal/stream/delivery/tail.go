package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// tailRules are looked up for one post.
const tailRules = 10

// Tail is the newest of a stream's matches, for a person to watch.
type Tail struct {
	// Matches are newest first. Skipped counts the earlier ones in memory that did not fit.
	Matches []Match
	Skipped int
	Cursor  string
}

// Match is a post and why a stream has it.
type Match struct {
	Post *post.Post
	// Receipt stands for the post as it is shown here. See [Delivery.Withdrawn].
	Receipt string
	// Rules are up to tailRules of the RuleCount that matched, less any deleted since. Reasons are the same, parsed.
	Rules     []rulefile.Rule
	RuleCount int
	Reasons   []*rule.Rule
}

// Tail returns up to limit of the newest matches after a cursor, or without one of all that are in memory.
// Unlike a reader it skips what does not fit, so it costs the same however busy the stream is.
// A throttled stream's matches are not in memory, so it has none of those.
func (d *Delivery) Tail(ctx context.Context, name, cursor string, limit int) (tail Tail, _ error) {
	s, err := d.catalog.Get(ctx, name)
	if err != nil {
		return tail, err
	}
	if cursor == "" {
		cursor = "start"
	}
	r, err := d.Open(ctx, name, Request{Cursor: cursor})
	if err != nil {
		return tail, err
	}
	defer r.Close()
	runs, through := r.source.Hub.Snapshot(r.mailbox)
	tail.Cursor = string(r.cursorAt(max(r.at, through)))
	for _, run := range slices.Backward(runs) {
		for i := len(run.List) - 1; i >= 0 && run.List[i].Position > r.at; i-- {
			if run.List[i].Kind != matches.Matched {
				continue
			}
			if limit == 0 {
				tail.Skipped++
				continue
			}
			limit--
			m, err := r.matchAt(ctx, s, &run, i)
			if err != nil {
				return tail, err
			}
			if m.Post != nil {
				tail.Matches = append(tail.Matches, m)
			}
		}
	}
	return tail, nil
}

// matchAt returns a match without a post if the hit has none that may be shown.
func (r *Reader) matchAt(ctx context.Context, s *stream.Stream, run *matches.Hits, i int) (m Match, err error) {
	if _, err = r.read(ctx, run.List[i].Position); err == nil {
		_, err = r.prepare(ctx, nil, run.List[i].Batch())
	}
	if err != nil || r.event.Post == nil {
		return m, err
	}
	if m.Receipt, err = r.receiptFor(ctx, &r.event.logged); err != nil {
		return m, err
	}
	m.Post = new(post.Post)
	if err := new(native.Decoder).DecodeStored(r.event.Post, m.Post); err != nil {
		return m, err
	}
	var matching []native.MatchingRule
	if err := json.Unmarshal(slices.Concat([]byte("["), run.RulesOf(i), []byte("]")), &matching); err != nil {
		return m, err
	}
	m.RuleCount = len(matching)
	var ids []string
	for _, matched := range matching[:min(len(matching), tailRules)] {
		ids = append(ids, matched.ID)
	}
	m.Rules, err = r.catalog.RulesByID(ctx, s.ID, ids)
	for _, stored := range m.Rules {
		parsed, err := r.catalog.LoadRule(ctx, s.ID, stored)
		if err != nil {
			return m, err
		}
		if parsed != nil {
			m.Reasons = append(m.Reasons, parsed)
		}
	}
	return m, err
}

// receiptFor joins an event's cursor and a digest of what may be shown of its post, which changes with any restriction.
func (d *Delivery) receiptFor(ctx context.Context, e *eventlog.Event) (string, error) {
	body, err := d.screen.ForStream(ctx, e)
	return fmt.Sprintf("%s.%x", d.log.AppendCursor(nil, e.Position), xxhash.Sum64(body)), err
}

// Withdrawn returns the receipts of matches that may no longer be shown as they were: the post, or one inside it, has
// been deleted or hidden, or has left the log.
func (d *Delivery) Withdrawn(ctx context.Context, receipts []string) (withdrawn []string, _ error) {
	for _, receipt := range receipts {
		current, err := d.renewReceipt(ctx, receipt)
		if err != nil {
			return nil, err
		}
		if current != receipt {
			withdrawn = append(withdrawn, receipt)
		}
	}
	return withdrawn, nil
}

// renewReceipt returns nothing if the receipt names no post in the log.
func (d *Delivery) renewReceipt(ctx context.Context, receipt string) (string, error) {
	cursor, _, _ := strings.Cut(receipt, ".")
	at, err := d.log.ParseCursor(cursor)
	if err != nil || at <= d.log.Floor() {
		return "", nil //nolint:nilerr // such a post cannot be vouched for
	}
	frame, err := d.log.After(ctx, at-1)
	if errors.Is(err, eventlog.ErrPurged) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var e eventlog.Event
	frame.Read(at, &e)
	if !e.Kind.HasPost() && e.Kind != eventlog.PostBackfilled {
		return "", nil
	}
	return d.receiptFor(ctx, &e)
}
