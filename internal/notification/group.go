package notification

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// Type is what a notification is about.
type Type string

// The types.
const (
	Reaction       Type = "reaction"
	Repost         Type = "repost"
	Follow         Type = "follow"
	Reply          Type = "reply"
	Quote          Type = "quote"
	Mention        Type = "mention"
	FollowRequest  Type = "follow_request"
	FollowAccepted Type = "follow_accepted"
)

// Types returns them all.
func Types() []Type {
	return []Type{Reaction, Repost, Follow, Reply, Quote, Mention, FollowRequest, FollowAccepted}
}

func (t Type) isGrouped() bool { return t == Reaction || t == Repost || t == Follow }

// period is how long a group takes new acts.
const period = 12 * time.Hour

// Group is the acts that make one notification: those of a type, on a post, in a span of keys. It follows from any one
// of them alone, so no undoing of another changes it.
type Group struct {
	Type Type
	// Kind is a reaction's.
	Kind string
	// target is the post that was reacted to or reposted.
	target        string
	after, before eventlog.SortKey
}

// groupOf returns an act's group. Periods are counted from origin, and the first also holds all that came before it.
func groupOf(a *act, origin eventlog.SortKey) Group {
	if !a.typ.isGrouped() {
		return Group{Type: a.typ, after: a.key - 1, before: a.key + 1}
	}
	periods := max(0, a.key.UnixMilli()-origin.UnixMilli()) / period.Milliseconds()
	start := time.UnixMilli(origin.UnixMilli() + periods*period.Milliseconds())
	g := Group{Type: a.typ, Kind: a.kind, target: a.post, before: eventlog.KeyAt(start.Add(period))}
	if periods > 0 {
		g.after = eventlog.KeyAt(start) - 1
	}
	return g
}

// within returns the part of a span in which the group may have acts.
func (g Group) within(span eventlog.Span) eventlog.Span {
	span.After = max(span.After, g.after)
	span.Before = min(span.Before, g.before)
	return span
}

// ID names the group for good. It starts with its type, so nobody takes it for a post's id.
func (g Group) ID() string {
	data := pack.AppendUint(nil, uint64(g.before))
	data = pack.AppendUint(data, uint64(g.before-g.after))
	data = pack.AppendBytes(data, g.Kind)
	data = append(data, g.target...)
	return string(g.Type) + "." + base64.RawURLEncoding.EncodeToString(data)
}

// ParseID reverses [Group.ID].
func ParseID(id string) (Group, error) {
	name, encoded, _ := strings.Cut(id, ".")
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	r := pack.NewReader(data)
	g := Group{Type: Type(name), before: eventlog.SortKey(r.Uint())}
	g.after = g.before - eventlog.SortKey(r.Uint())
	g.Kind = r.Text()
	g.target = string(r.Rest())
	if err != nil || r.Err() != nil || !slices.Contains(Types(), g.Type) || g.after < 0 || g.after >= g.before {
		return Group{}, fault.New(fault.Malformed, "invalid_notification",
			`That is not the id of a notification. Send its "id" unchanged; a post's id or a cursor will not do.`)
	}
	return g, nil
}
