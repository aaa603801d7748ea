package stream

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/rule"
)

// ID is the position at which a stream was made. A stream made again under the same name has another.
type ID = eventlog.Position

// Stream is a named selection of posts.
type Stream struct {
	ID        ID
	Name      string
	CreatedAt time.Time
	Settings
}

// Kind says how a stream selects posts.
type Kind string

// The kinds of stream.
const (
	Rules    Kind = "rules"
	Firehose Kind = "firehose"
	Sample   Kind = "sample"
	Links    Kind = "links"
	Mentions Kind = "mentions"
)

// Settings are what a stream's owner chooses. Their JSON form is stored.
type Settings struct {
	Kind    Kind          `json:"kind"`
	Percent int           `json:"percent,omitzero"`
	Users   []string      `json:"users,omitzero"`
	Format  output.Format `json:"format,omitzero"`
	// Enrich names the enrichments that the stream waits for, in sorted order.
	Enrich []string `json:"enrich,omitempty"`
	// Notices asks for a delete, hide or unhide event about every public post and every user.
	Notices bool `json:"notices,omitzero"`
	// MatchedNotices asks for those about the posts that it has delivered and their authors, and for all edits of them.
	MatchedNotices bool `json:"matched_notices,omitzero"`
	// Dedupe, if set, is the period for which it leaves out copies of a post that it has delivered.
	Dedupe string `json:"dedupe,omitzero"`
	// Feed, if set, is where the stream's matches are filed.
	Feed   string `json:"feed,omitzero"`
	Limits Limits `json:"limits,omitzero"`
	// IfFeed is set on settings from a tied key, to the Feed that they were based on. They then apply only if the
	// operator has changed neither that nor Limits since, so that a race cannot undo the operator's change.
	IfFeed *string `json:"if_feed,omitzero"`
}

// MaxUsers is the most users that a mentions stream may name.
const MaxUsers = 100_000

var validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.:@-]{0,127}$`)

// CheckName refuses what cannot be a stream's name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fault.New(fault.Invalid, "invalid_stream",
			"%.40q cannot name a stream. Use up to 128 letters, digits and _ . : @ -, starting with a letter or digit.", name)
	}
	return nil
}

// Enriched reports whether the stream waits for any enrichment.
func (s *Settings) Enriched() bool { return len(s.Enrich) > 0 }

// CheckFixed refuses settings that would change what is fixed at creation, or what their sender may not change.
func (s *Settings) CheckFixed(next *Settings) error {
	switch {
	case s.Kind != next.Kind:
		return fault.New(fault.Conflict, "kind_fixed",
			"This stream is of kind %s, which cannot change. Send that kind, or delete the stream first.", s.Kind)
	case !slices.Equal(s.Enrich, next.Enrich):
		return fault.New(fault.Conflict, "enrich_fixed",
			`This stream was made with "enrich":%q, which cannot change. Send that, or delete the stream first.`, s.Enrich)
	case next.IfFeed != nil && (s.Limits != next.Limits || s.Feed != next.Feed && s.Feed != *next.IfFeed):
		return fault.New(fault.Conflict, "settings_changed",
			"The stream's settings were changed while this request was under way. Send it again.")
	}
	return nil
}

// Check fills in defaults, and refuses settings that do not fit together or would have no effect.
func (s *Settings) Check(enrichments []string) error {
	s.Enrich = slices.Compact(slices.Sorted(slices.Values(s.Enrich)))
	s.Format = cmp.Or(s.Format, output.Native)
	s.Kind = cmp.Or(s.Kind, Rules)
	for _, name := range s.Enrich {
		if !slices.Contains(enrichments, name) {
			return invalid(`%.40q in "enrich" is not an enrichment. Use %s.`, name, strings.Join(enrichments, " or "))
		}
	}
	if _, ok := input.ParsePeriod(s.Dedupe); !ok && s.Dedupe != "" {
		return invalid(`"dedupe" must be a time from a second to 100 years, such as "1h" or "7d".`)
	}
	switch {
	case !slices.Contains([]Kind{Rules, Firehose, Sample, Links, Mentions}, s.Kind):
		return invalid(`"kind" must be rules, firehose, sample, links or mentions.`)
	case s.Kind == Sample && (s.Percent < 1 || s.Percent > 100):
		return invalid(`A sample stream needs "percent", a whole number from 1 to 100.`)
	case s.Kind != Sample && s.Percent != 0:
		return invalid(`"percent" is only for streams of kind sample.`)
	case s.Kind == Mentions && (len(s.Users) == 0 || len(s.Users) > MaxUsers):
		return invalid(`A mentions stream needs "users", a list of 1 to 100,000 handles or ids.`)
	case s.Kind != Mentions && len(s.Users) > 0:
		return invalid(`"users" is only for streams of kind mentions.`)
	case !s.Format.Valid():
		return invalid(`"format" must be native, original, as1 or as2.`)
	case input.CheckID("", s.Feed) != nil:
		return invalid(`"feed" may have up to 512 bytes, and no control characters.`)
	case min(s.Limits.Rules, s.Limits.Terms, s.Limits.MatchesPerDay) < 0:
		return invalid(`Each of "limits" must be a whole number above 0, or be left out.`)
	case s.Kind != Rules && (s.Limits.Rules != 0 || s.Limits.Terms != 0):
		return invalid(`The limits "rules" and "terms" are only for streams of kind rules.`)
	case s.Kind == Mentions:
		return s.checkUsers()
	}
	return nil
}

func (s *Settings) checkUsers() error {
	for _, value := range s.ImpliedRules() {
		r, err := rule.Parse(value)
		if err != nil || r.Explain(nil).Clause.Kind != "mention" {
			return invalid(`%.40q in "users" is not a handle or an id that could be mentioned.`, value[1:])
		}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_stream", format, args...)
}

// ImpliedRules returns the rules that stand for a stream of any kind but Rules, so that all kinds are matched alike.
func (s *Settings) ImpliedRules() (rules []string) {
	switch s.Kind {
	case Firehose:
		return []string{"sample:100"}
	case Sample:
		return []string{"sample:" + strconv.Itoa(s.Percent)}
	case Links:
		return []string{"has:links"}
	case Mentions:
		for _, user := range s.Users {
			rules = append(rules, "@"+strings.TrimPrefix(user, "@"))
		}
	case Rules:
	}
	return rules
}

// NotFound is the refusal for a name that no stream has.
func NotFound(name string) error {
	return fault.New(fault.NotFound, "stream_not_found",
		"There is no stream %.40q. Make it with PUT /v1/streams/{name}.", name)
}
