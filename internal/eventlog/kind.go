package eventlog

import (
	"fmt"
	"slices"
)

// Kind is the type of an event. The values are stored, so one is never used again for something else.
type Kind uint8

// maxKind is the largest kind that fits the first byte of an event.
const maxKind Kind = 127

// The kinds about posts and users that every stage reads, and those that the sequencer itself acts on. A feature
// declares its own in its own package, and [Open] is given them.
const (
	PostCreated  Kind = 1
	PostEdited   Kind = 2
	PostDeleted  Kind = 3
	PostHidden   Kind = 4
	PostUnhidden Kind = 5
	// Tick does nothing. It lets retention purge every other frame of an idle log.
	Tick Kind = 7
	// PostImported is a post or an edit from the past, which is stored but goes to no stream.
	PostImported Kind = 8
	UserHidden   Kind = 12
	UserUnhidden Kind = 13
	UserErased   Kind = 14
	// UserProtected makes an account private, and UserUnprotected public again.
	UserProtected   Kind = 50
	UserUnprotected Kind = 51
	// PostBackfilled is a stored post again, for the one stream that Meta names. The sequencer leaves it out if the log
	// has a later version, which that stream has been offered as an edit.
	PostBackfilled Kind = 24
	// BackfillAdvanced starts a batch of those. The sequencer leaves out the whole batch unless the event's Version is
	// higher than the last that it has taken under the same ID.
	BackfillAdvanced Kind = 25
)

func builtinKinds() []KindSpec {
	return []KindSpec{
		{Kind: PostCreated, Name: "post created", MayLag: true},
		{Kind: PostEdited, Name: "post edited", MayLag: true},
		{Kind: PostImported, Name: "post imported", MayLag: true},
		{Kind: PostDeleted, Name: "post deleted", Admission: Removal, MayLag: true},
		{Kind: PostHidden, Name: "post hidden", Admission: Removal, MayLag: true},
		{Kind: PostUnhidden, Name: "post unhidden", MayLag: true},
		{Kind: UserHidden, Name: "user hidden", Admission: Removal},
		{Kind: UserUnhidden, Name: "user unhidden"},
		{Kind: UserErased, Name: "user erased", Admission: Removal},
		{Kind: UserProtected, Name: "account made private", Admission: Removal},
		{Kind: UserUnprotected, Name: "account made public"},
		{Kind: Tick, Name: "tick", Admission: Removal, MayLag: true},
		{Kind: PostBackfilled, Name: "post backfilled", MayLag: true},
		{Kind: BackfillAdvanced, Name: "backfill advanced", MayLag: true},
	}
}

// HasPost reports whether events of this kind carry a whole post.
func (k Kind) HasPost() bool { return k.IsLive() || k == PostImported }

// IsLive reports whether events of this kind carry a post for streams.
func (k Kind) IsLive() bool { return k == PostCreated || k == PostEdited }

// IsNotice reports whether events of this kind take a post or a user out of sight, or bring one back.
func (k Kind) IsNotice() bool {
	return k == PostDeleted || k == PostHidden || k == PostUnhidden || k.IsUserNotice()
}

// IsUserNotice is IsNotice for users alone.
func (k Kind) IsUserNotice() bool {
	return k == UserHidden || k == UserUnhidden || k == UserErased || k == UserProtected || k == UserUnprotected
}

func (k Kind) isOfBackfill() bool { return k == PostBackfilled || k == BackfillAdvanced }

// KindSpec declares a kind of event.
type KindSpec struct {
	Kind Kind
	// Name is for messages.
	Name      string
	Admission Admission
	// MayLag is set if its events are acknowledged before they are stored, and reads allow for that. A server that starts
	// with any other kind in its backlog applies that before it serves.
	MayLag bool
	// ChangesRules is set if its events may add rules to the stream that their ID names. See [Event.UnlessRulesChanged].
	ChangesRules bool
}

// Admission says when the sequencer takes an event. A batch is admitted as the strictest of its events is.
type Admission uint8

const (
	// WhenRoom is for ordinary writes. They wait while a stage is far behind, and are refused while the disk is low.
	WhenRoom Admission = iota
	// Removal is for what only takes things away. It waits only behind a flood of other removals, and is taken while
	// the disk is low.
	Removal
	// Derived is for what a stage writes as a result of earlier events. It is always taken, or that stage would stall.
	Derived
)

// kindSet has a bit for each kind.
type kindSet [4]uint64

func (s *kindSet) add(k Kind)      { s[k/64] |= 1 << (k % 64) }
func (s *kindSet) has(k Kind) bool { return s[k/64]&(1<<(k%64)) != 0 }

func (s *kindSet) within(other *kindSet) bool {
	return s[0]&^other[0]|s[1]&^other[1]|s[2]&^other[2]|s[3]&^other[3] == 0
}

// kindTable holds the declared kinds. It never changes.
type kindTable struct {
	known, mayLag, changeRules kindSet
	// neverWait are the kinds of Removal and of Derived.
	neverWait, derived kindSet
}

func newKindTable(declared []KindSpec) (kindTable, error) {
	var t kindTable
	names := map[Kind]string{}
	for _, spec := range slices.Concat(builtinKinds(), declared) {
		if spec.Kind == 0 || spec.Kind > maxKind {
			return t, fmt.Errorf("the event kind %q is %d, and must be from 1 to %d", spec.Name, spec.Kind, maxKind)
		}
		if other, taken := names[spec.Kind]; taken {
			return t, fmt.Errorf("the event kinds %q and %q are both %d", other, spec.Name, spec.Kind)
		}
		names[spec.Kind] = spec.Name
		t.known.add(spec.Kind)
		if spec.MayLag {
			t.mayLag.add(spec.Kind)
		}
		if spec.ChangesRules {
			t.changeRules.add(spec.Kind)
		}
		if spec.Admission != WhenRoom {
			t.neverWait.add(spec.Kind)
		}
		if spec.Admission == Derived {
			t.derived.add(spec.Kind)
		}
	}
	return t, nil
}

// Knows reports whether a kind was declared. One that was not comes from a later release.
func (l *Log) Knows(k Kind) bool { return l.kinds.known.has(k) }

// MayLag reports whether a kind was declared with [KindSpec.MayLag].
func (l *Log) MayLag(k Kind) bool { return l.kinds.mayLag.has(k) }
