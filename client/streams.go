package client

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// Stream is a named selection of posts. A setting that is left empty takes its default.
type Stream struct {
	Name string `json:"name"`
	// Kind is "rules" (the default), "firehose", "sample", "links" or "mentions". It cannot change.
	Kind string `json:"kind,omitempty"`
	// Percent is for the kind "sample", and Users for "mentions".
	Percent int      `json:"percent,omitempty"`
	Users   []string `json:"users,omitempty"`
	// Format is "native" (the default), "original", "as1" or "as2".
	Format string `json:"format,omitempty"`
	// Enrich may hold "links", to expand short links before matching. It cannot change.
	Enrich []string `json:"enrich,omitempty"`
	// Deletes is "none" (the default), "all" for an event about every delete, hide and unhide, or "matched" for those
	// about the posts that the stream has delivered, with their edits that no longer match.
	Deletes string `json:"deletes,omitempty"`
	// Dedupe is a time such as "1h". A post whose words equal those of one delivered within it is left out.
	Dedupe string `json:"dedupe,omitempty"`
	// Feed names a feed to file the matches under.
	Feed string `json:"feed,omitempty"`
	// Limits can be changed only by a key that is not tied to streams.
	Limits Limits `json:"limits,omitzero"`

	// Rules, which is their number, State and CreatedAt are set by the server.
	State     StreamState `json:"state,omitzero"`
	Rules     int         `json:"rules,omitempty"`
	CreatedAt time.Time   `json:"created_at,omitzero"`
}

// Limits bound a stream. Zero means that a limit is not set; a tied key is then held to the server's defaults.
type Limits struct {
	Rules int64 `json:"rules,omitempty"`
	// Terms bounds the words and operators in all its rules.
	Terms int64 `json:"terms,omitempty"`
	// MatchesPerDay bounds its posts and edits in a day in UTC. Events of the type [Limit] count the rest.
	MatchesPerDay int64 `json:"matches_per_day,omitempty"`
}

// StreamState is what a stream holds and has used, and how it is being matched.
type StreamState struct {
	Rules int64 `json:"rules"`
	Terms int64 `json:"terms"`
	// A stream is matched apart from the others, LagSeconds behind, while it is Throttled for costing more than its
	// share or is Indexing a large change to its rules.
	Throttled  bool    `json:"throttled"`
	Indexing   bool    `json:"indexing"`
	LagSeconds float64 `json:"lag_seconds"`
	// Backfill is the one that is under way, or nil once all have finished.
	Backfill *Backfill `json:"backfill,omitempty"`
	// Today starts at midnight in UTC.
	Today Usage `json:"today"`
	Total Usage `json:"total"`
}

// Usage is what a stream has used over some time.
type Usage struct {
	// Matches are the posts and edits that it got, and LeftOut those past [Limits.MatchesPerDay].
	Matches int64 `json:"matches"`
	LeftOut int64 `json:"left_out"`
	// Duplicates are those that [Stream.Dedupe] left out.
	Duplicates int64 `json:"duplicates"`
	// Deliveries are the events sent to its readers and webhooks, replays included.
	Deliveries int64 `json:"deliveries"`
	// MatchingShare estimates its part of the matching time of all streams, from 0 to 1.
	MatchingShare float64 `json:"matching_share"`
}

// PutStream makes a stream, or replaces its settings and keeps its rules and cursors.
func (c Client) PutStream(ctx context.Context, s Stream) (Stream, error) {
	return Call[Stream](ctx, c, http.MethodPut, Path("streams", s.Name), s)
}

// Stream reads a stream's settings and state.
func (c Client) Stream(ctx context.Context, name string) (Stream, error) {
	return Call[Stream](ctx, c, http.MethodGet, Path("streams", name), nil)
}

// Streams yields every stream that the key may use, by name. An error is the last that it yields.
func (c Client) Streams(ctx context.Context) iter.Seq2[Stream, error] {
	return list[Stream](ctx, c, Path("streams"), url.Values{})
}

// DeleteStream deletes a stream and its rules.
func (c Client) DeleteStream(ctx context.Context, name string) error {
	return c.send(ctx, http.MethodDelete, Path("streams", name), nil)
}

// Rule is a standing rule of a stream.
type Rule struct {
	// ID is unique in the stream. Without one, a rule gets one derived from its value and tag.
	ID string `json:"id,omitempty"`
	// Value is the rule itself. It is empty in [Event.MatchingRules].
	Value string `json:"value"`
	// Tag is sent with each match.
	Tag string `json:"tag,omitempty"`
}

// RuleChange holds up to 100,000 rules to add, and as many ids to delete.
// Deletes go first, and adding a known id replaces that rule.
type RuleChange struct {
	Add    []Rule   `json:"add,omitempty"`
	Delete []string `json:"delete,omitempty"`
	// Backfill, if set, also has the stream deliver the new rules' stored matches from this far back.
	Backfill time.Duration `json:"-"`
	// DryRun only checks the change.
	DryRun bool `json:"-"`
}

// RulesChanged is the result of a [RuleChange].
type RulesChanged struct {
	// Added is in the order of [RuleChange.Add].
	Added   []AddedRule `json:"added"`
	Deleted int         `json:"deleted"`
}

// AddedRule is a rule with its id, and any ways in which it may not mean what it seems to.
type AddedRule struct {
	Rule
	Warnings []string `json:"warnings,omitempty"`
}

// ChangeRules makes the whole change or none of it; see [Problem.BadRules].
// The change applies to every post sent after it returns.
func (c Client) ChangeRules(ctx context.Context, stream string, change RuleChange) (RulesChanged, error) {
	body := struct {
		RuleChange
		Reach string `json:"backfill,omitempty"`
	}{RuleChange: change}
	if change.Backfill != 0 {
		body.Reach = change.Backfill.String()
	}
	return Call[RulesChanged](ctx, c, http.MethodPost,
		Path("streams", stream, "rules")+"?dry_run="+strconv.FormatBool(change.DryRun), body)
}

// Rules yields every rule of a stream, by id. An error is the last that it yields.
func (c Client) Rules(ctx context.Context, stream string) iter.Seq2[Rule, error] {
	return c.FindRules(ctx, stream, RuleFilter{})
}

// RuleFilter selects the rules that satisfy all of its fields that are set.
type RuleFilter struct {
	// Text is part of the value, the tag or the id, in any letter case.
	Text string
	// Tag is the whole tag.
	Tag string
	// IDs lists up to 100 ids.
	IDs []string
}

// Query returns the filter as the query of a request for a stream's rules.
func (f RuleFilter) Query() url.Values {
	query := url.Values{"id": f.IDs}
	if f.Text != "" {
		query.Set("text", f.Text)
	}
	if f.Tag != "" {
		query.Set("tag", f.Tag)
	}
	return query
}

// FindRules is [Client.Rules] for those that pass a filter.
func (c Client) FindRules(ctx context.Context, stream string, filter RuleFilter) iter.Seq2[Rule, error] {
	return list[Rule](ctx, c, Path("streams", stream, "rules"), filter.Query())
}

func list[Item Stream | Rule | Key | List | FeedSettings | string](
	ctx context.Context, c Client, path string, filter url.Values,
) iter.Seq2[Item, error] {
	type page struct {
		Streams, Rules, Keys, Lists, Feeds, Items []Item // a page has one of these
		Next                                      string
	}
	return func(yield func(Item, error) bool) {
		cursor := ""
		for {
			query := maps.Clone(filter)
			query.Set("cursor", cursor)
			p, err := Call[page](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, item := range slices.Concat(p.Streams, p.Rules, p.Keys, p.Lists, p.Feeds, p.Items) {
				if !yield(item, nil) {
					return
				}
			}
			if p.Next == "" {
				return
			}
			cursor = p.Next
		}
	}
}
