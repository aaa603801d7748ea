package api

import (
	"math"
	"time"

	"github.com/millrace/millrace/internal/stream"
)

// streamLimits has null for a limit that is not set.
type streamLimits struct {
	Rules         *int64 `json:"rules" required:"false" minimum:"1" doc:"The most rules. If not set, a tied key may bring the stream to 25,000."`
	Terms         *int64 `json:"terms" required:"false" minimum:"1" doc:"The most words and operators in all its rules. If not set, a tied key may bring the stream to 500,000."`
	MatchesPerDay *int64 `json:"matches_per_day" required:"false" minimum:"1" doc:"The most posts and edits in a day in UTC. Limit events count the rest."`
}

func describeLimits(limits stream.Limits) *streamLimits {
	ifSet := func(limit int64) *int64 {
		if limit == 0 {
			return nil
		}
		return &limit
	}
	return &streamLimits{Rules: ifSet(limits.Rules), Terms: ifSet(limits.Terms), MatchesPerDay: ifSet(limits.MatchesPerDay)}
}

func (l *streamLimits) limits() stream.Limits {
	orZero := func(limit *int64) int64 {
		if limit == nil {
			return 0
		}
		return *limit
	}
	return stream.Limits{Rules: orZero(l.Rules), Terms: orZero(l.Terms), MatchesPerDay: orZero(l.MatchesPerDay)}
}

type streamState struct {
	Rules      int64          `json:"rules" doc:"How many rules it has."`
	Terms      int64          `json:"terms" doc:"The words and operators in all its rules."`
	Throttled  bool           `json:"throttled" doc:"It costs more than its share, so it is matched apart from the other streams and may lag."`
	Indexing   bool           `json:"indexing" doc:"It is matched apart for some seconds, while it takes in a large change to its rules."`
	LagSeconds float64        `json:"lag_seconds" doc:"While it is matched apart: the age of the oldest post that it has yet to match."`
	Backfill   *backfillState `json:"backfill,omitempty" doc:"The backfill that is under way. Left out once all have finished."`
	Today      streamUsage    `json:"today" doc:"Since midnight in UTC."`
	Total      streamUsage    `json:"total" doc:"Since the stream was made."`
}

type backfillState struct {
	Since   time.Time `json:"since" doc:"The time that it reaches back to."`
	Until   time.Time `json:"until" doc:"When its rules were added."`
	Through time.Time `json:"through" doc:"How far it has looked."`
	Posts   int64     `json:"posts" doc:"Matches found so far."`
	Paused  string    `json:"paused,omitempty" doc:"The code of what holds it up, such as budget_exceeded. It goes on by itself."`
	Queued  int       `json:"queued" doc:"Later backfills of this stream, which wait for it."`
}

func describeBackfill(state *stream.State) *backfillState {
	b := state.Backfill
	if b == nil {
		return nil
	}
	return &backfillState{
		Since:   b.Since.Time(),
		Until:   b.Until.Time(),
		Through: (b.Through + 1).Time(),
		Posts:   b.Posts,
		Paused:  b.Paused,
		Queued:  state.Backfills - 1,
	}
}

type streamUsage struct {
	Matches       int64   `json:"matches" doc:"Posts and edits that it got."`
	LeftOut       int64   `json:"left_out" doc:"Those that it matched past matches_per_day."`
	Deliveries    int64   `json:"deliveries" doc:"Events about posts and users that were sent to its readers and webhooks, replays included."`
	Duplicates    int64   `json:"duplicates" doc:"Those that dedupe left out."`
	MatchingShare float64 `json:"matching_share" doc:"An estimate of its part of the matching time of all streams, from 0 to 1."`
}

func describeState(state *stream.State) *streamState {
	return &streamState{
		Rules:      state.Rules,
		Terms:      state.Terms,
		Throttled:  state.Throttled,
		Indexing:   state.Indexing,
		LagSeconds: float64(state.LagMillis) / 1000,
		Backfill:   describeBackfill(state),
		Today:      describeUsage(state.Today),
		Total:      describeUsage(state.Total),
	}
}

func describeUsage(usage stream.Usage) streamUsage {
	return streamUsage{
		Matches:       usage.Matches,
		LeftOut:       usage.LeftOut,
		Duplicates:    usage.Duplicates,
		Deliveries:    usage.Deliveries,
		MatchingShare: math.Round(usage.MatchingShare*1e6) / 1e6,
	}
}
