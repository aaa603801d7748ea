package reactions

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
)

// The package's kinds of event.
const (
	// Reacted and Unreacted have a post's id, and a [Change].
	Reacted   eventlog.Kind = 40
	Unreacted eventlog.Kind = 41
	// Retracted has a user's id, and undoes their reaction with a [Change.Record], whichever post it is to.
	Retracted eventlog.Kind = 42
	// Expired has a time, by which the reactions that it removes were due.
	Expired eventlog.Kind = 43
)

// Kinds declares them.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{
		{Kind: Reacted, Name: "reacted", MayLag: true},
		{Kind: Unreacted, Name: "reaction undone", Admission: eventlog.Removal, MayLag: true},
		{Kind: Retracted, Name: "reaction retracted", Admission: eventlog.Removal, MayLag: true},
		{Kind: Expired, Name: "reactions expired", Admission: eventlog.Removal, MayLag: true},
	}
}

const (
	// Bookmark is the kind that is private: never counted, listed for others or notified.
	Bookmark = "bookmark"
	// Like is the kind that other networks' likes get.
	Like = "like"
	// MaxKindBytes has room for the longest emoji.
	MaxKindBytes = 64
)

// CheckKind refuses a kind of reaction that could not be stored or put in a path.
func CheckKind(kind string) error {
	switch {
	case kind == "":
		return errors.New("the kind is empty")
	case len(kind) > MaxKindBytes:
		return &input.LimitError{What: "the kind", Limit: strconv.Itoa(MaxKindBytes) + " bytes"}
	case strings.ContainsFunc(kind, unicode.IsSpace):
		return errors.New("the kind has a space")
	case kind != Bookmark && strings.EqualFold(kind, Bookmark):
		return fmt.Errorf("the kind %s would be public; write %q", input.Quote(kind), Bookmark)
	}
	return input.CheckID("the kind", kind)
}

// Change makes a reaction or, with Undo, ends it.
type Change struct {
	Post, User, Kind string
	Undo             bool
	// Exclusive ends the user's other reactions to the post, but for a bookmark.
	Exclusive bool
	// Linked are the other authors who are the same user. Undo and Exclusive cover their reactions too.
	Linked []string
	// Imported marks history, which notifies nobody. It is placed at the Unix millisecond CreatedAt, unless that is zero.
	Imported  bool
	CreatedAt int64
	// Record is what the user's network calls the reaction, and will retract it by. Of two, the later sorts last.
	Record string
	// Patience is how long the reaction waits for its post, if that is not stored. Zero is for ever.
	Patience time.Duration
}

const changeVersion = 1

const (
	exclusiveFlag = 1 << iota
	importedFlag
)

// Event returns the change as the log has it.
func (c *Change) Event() *eventlog.Event {
	var flags byte
	if c.Exclusive {
		flags |= exclusiveFlag
	}
	if c.Imported {
		flags |= importedFlag
	}
	data := append(make([]byte, 0, len(c.Post)+len(c.User)+len(c.Kind)+len(c.Record)+24), c.Post...)
	data = append(data, changeVersion, flags)
	data = pack.AppendBytes(data, c.User)
	data = pack.AppendBytes(data, c.Kind)
	data = pack.AppendBytes(data, c.Record)
	data = pack.AppendUint(data, uint64(c.CreatedAt))
	data = pack.AppendUint(data, uint64(c.Patience.Milliseconds()))
	data = pack.AppendUint(data, len(c.Linked))
	for _, author := range c.Linked {
		data = pack.AppendBytes(data, author)
	}
	e := &eventlog.Event{Kind: Reacted, ID: data[:len(c.Post)], Body: data[len(c.Post):]}
	if c.Undo {
		e.Kind = Unreacted
	}
	return e
}

// DecodeChange reads an event of the kind Reacted or Unreacted.
func DecodeChange(e *eventlog.Event) (Change, error) {
	r := pack.NewVersionedReader(e.Body, changeVersion)
	flags := r.Uint()
	c := Change{
		Post:      string(e.ID),
		Undo:      e.Kind == Unreacted,
		Exclusive: flags&exclusiveFlag != 0,
		Imported:  flags&importedFlag != 0,
		User:      r.Text(),
		Kind:      r.Text(),
		Record:    r.Text(),
		CreatedAt: int64(r.Uint()),
		Patience:  time.Duration(r.Uint()) * time.Millisecond,
	}
	for range r.Count() {
		c.Linked = append(c.Linked, r.Text())
	}
	err := r.Err()
	if err == nil && (len(c.Kind) > MaxKindBytes || c.CreatedAt < 0) {
		err = pack.ErrDamaged
	}
	if err != nil {
		return Change{}, fmt.Errorf("reading a reaction in the log: %w", err)
	}
	return c, nil
}

// keyAt returns the sort key of the reaction that an event makes. An import's position tells it from the others of its
// millisecond, so that no lookup is needed.
func (c *Change) keyAt(e *eventlog.Event) eventlog.SortKey {
	if !c.Imported {
		return e.Key
	}
	at := e.Key.UnixMilli() - 1 // the keys of imports end their millisecond, and a list ends at the newest event
	if c.CreatedAt != 0 {
		at = min(at, c.CreatedAt)
	}
	first, last := eventlog.ImportKeys(at)
	return first + eventlog.SortKey(e.Position)%(last-first+1)
}

// Retraction returns the event that undoes a user's reaction with a [Change.Record].
func Retraction(user, record string) *eventlog.Event {
	return &eventlog.Event{Kind: Retracted, ID: []byte(user), Body: pack.AppendBytes([]byte{changeVersion}, record)}
}

func decodeRetraction(e *eventlog.Event) (user, record string, err error) {
	r := pack.NewVersionedReader(e.Body, changeVersion)
	record = r.Text()
	return string(e.ID), record, r.Err()
}

func expiryEvent(second int64) *eventlog.Event {
	return &eventlog.Event{Kind: Expired, Body: pack.AppendUint([]byte{changeVersion}, uint64(second))}
}

func decodeExpiry(e *eventlog.Event) (second int64, err error) {
	r := pack.NewVersionedReader(e.Body, changeVersion)
	second = int64(r.Uint())
	return second, r.Err()
}
