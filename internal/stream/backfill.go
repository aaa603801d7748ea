package stream

import (
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// BackfillStarted is the kind of event for a [BackfillRequest]. It is in the same frame as the [Change] that it is for,
// and just after it. So every post is either before it, and past, or after it, and live.
const BackfillStarted eventlog.Kind = 27

const backfillVersion = 1

// NotBackfilled is the warning for a rule that is sent again, with a request for a backfill.
const NotBackfilled = "the stream has this rule already, so no new backfill starts for it; to get one, delete the rule first"

// Backfill is the delivery of the stored past matches of the rules that one change added.
type Backfill struct {
	// ID is the position of its request.
	ID     eventlog.Position
	Stream ID
	// It is for the posts with keys from Since and before Until.
	Since, Until eventlog.SortKey
	// Payer is the id of the tied key whose daily budget pays for it, if any.
	Payer string
	BackfillProgress
}

// BackfillRequest asks for a backfill.
type BackfillRequest struct {
	Reach time.Duration
	Payer string
}

// Event encodes the request.
func (r BackfillRequest) Event() *eventlog.Event {
	body := pack.AppendUint([]byte{backfillVersion}, uint64(r.Reach))
	return &eventlog.Event{Kind: BackfillStarted, Body: pack.AppendBytes(body, r.Payer)}
}

// DecodeBackfillRequest reads the body of an event.
func DecodeBackfillRequest(body []byte) (BackfillRequest, error) {
	r := pack.NewVersionedReader(body, backfillVersion)
	request := BackfillRequest{Reach: time.Duration(r.Uint()), Payer: r.Text()}
	return request, backfillError(r.Err())
}

// BackfillProgress is how far a backfill has got.
type BackfillProgress struct {
	// Step counts the batches that it has written.
	Step uint32
	// Through is the key up to which it has looked, and Posts how many it has found.
	Through eventlog.SortKey
	Posts   int64
	// Paused, if set, is the code of the refusal that keeps it from going on.
	Paused string
}

// Done reports whether every post has been looked at.
func (b *Backfill) Done() bool { return b.Through >= b.Until-1 }

// ProgressEvent encodes the backfill's progress. If checked is set, the sequencer takes the event and its batch only if
// the stream has gained no rule after that position.
func (b *Backfill) ProgressEvent(checked eventlog.Position) *eventlog.Event {
	body := pack.AppendUint([]byte{backfillVersion}, b.ID)
	body = pack.AppendUint(body, uint64(b.Through))
	body = pack.AppendUint(body, uint64(b.Posts))
	body = pack.AppendBytes(body, b.Paused)
	id := fmt.Appendf(nil, "\x00backfill %d", b.ID) // no post's id has a control character
	e := &eventlog.Event{Kind: eventlog.BackfillAdvanced, ID: id, Version: b.Step, Body: body}
	if checked != 0 {
		e.UnlessRulesChanged(eventID(b.Stream), checked)
	}
	return e
}

// DecodeBackfillProgress reads an event, and returns the id of its backfill too.
func DecodeBackfillProgress(e *eventlog.Event) (eventlog.Position, BackfillProgress, error) {
	r := pack.NewVersionedReader(e.Body, backfillVersion)
	id := eventlog.Position(r.Uint())
	p := BackfillProgress{Step: e.Version, Through: eventlog.SortKey(r.Uint()), Posts: int64(r.Uint()), Paused: r.Text()}
	return id, p, backfillError(r.Err())
}

// Recipient says whom a backfilled post is for. It is the Meta of an event of kind eventlog.PostBackfilled.
type Recipient struct {
	Stream ID
	// Rules are the ids of the backfill's rules that the post matched.
	Rules []string
	// FeedFloor is the key at which the stream's feed was last emptied, if it was.
	FeedFloor eventlog.SortKey
}

// Append appends the stored form of r.
func (r *Recipient) Append(dst []byte) []byte {
	dst = pack.AppendUint(append(dst, backfillVersion), r.Stream)
	dst = pack.AppendUint(dst, uint64(r.FeedFloor))
	dst = pack.AppendUint(dst, len(r.Rules))
	for _, id := range r.Rules {
		dst = pack.AppendBytes(dst, id)
	}
	return dst
}

// DecodeRecipient reads what Append wrote.
func DecodeRecipient(meta []byte) (Recipient, error) {
	r := pack.NewVersionedReader(meta, backfillVersion)
	recipient := Recipient{Stream: ID(r.Uint()), FeedFloor: eventlog.SortKey(r.Uint())}
	for range r.Count() {
		recipient.Rules = append(recipient.Rules, r.Text())
	}
	return recipient, backfillError(r.Err())
}

func backfillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reading an event of a backfill: %w", err)
}
