package graph

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Kind is the type of a relation. The values are stored, and stand in queries.
type Kind uint8

// The kinds of relation. Only a follow may have a named feed as its target.
const (
	Follow Kind = iota + 1
	Mute
	Block
	// Request is a follow of a private account that waits to be approved.
	Request
)

// Options are what a follow leaves out. The values are stored.
type Options uint8

// The options.
const (
	NoReposts Options = 1 << iota
	NoReplies
)

// OptionsOf returns the options of a follow that does or does not want these.
func OptionsOf(reposts, replies bool) (o Options) {
	if !reposts {
		o |= NoReposts
	}
	if !replies {
		o |= NoReplies
	}
	return o
}

// Origin is how a follow or a request came about. The values are stored.
type Origin uint8

// The origins.
const (
	// Imported is for all that is not its owner's act at this moment, and so notifies nobody.
	Imported Origin = iota
	Direct
	// Approved is for a follow that was a request. Such a change has no effect unless the request still stands.
	Approved
	// Repeated is for a change that is Direct, but for a relation that was there already. No row has it.
	Repeated
)

// Change makes or, with End, ends a relation. Ending a follow withdraws a request too, and a block ends the requests
// between its two users.
type Change struct {
	Owner   string
	Kind    Kind
	Target  poststore.Feed
	Options Options
	End     bool
	Origin  Origin
}

// Version 2 added requests and the origin.
const relationVersion = 2

// Event returns the change as the log has it.
func (c *Change) Event() *eventlog.Event {
	end := byte(0)
	if c.End {
		end = 1
	}
	body := pack.AppendBytes([]byte{relationVersion, byte(c.Kind), byte(c.Options), end}, c.Target)
	return &eventlog.Event{Kind: RelationChanged, ID: []byte(c.Owner), Body: append(body, byte(c.Origin))}
}

// DecodeChange reads an event of the kind [RelationChanged].
func DecodeChange(e *eventlog.Event) (Change, error) {
	r := pack.NewVersionedReader(e.Body, relationVersion)
	kind := r.Uint()
	options := r.Uint()
	c := Change{
		Owner:   string(e.ID),
		Kind:    Kind(kind),
		Options: Options(options),
		End:     r.Uint() != 0,
		Target:  poststore.Feed(r.Text()),
	}
	var origin uint64
	if r.Version() >= 2 {
		origin = r.Uint()
	}
	c.Origin = Origin(origin)
	valid := c.Target != "" && kind >= uint64(Follow) && kind <= uint64(Request) &&
		options <= uint64(NoReposts|NoReplies) && origin <= uint64(Repeated)
	err := r.Err()
	if err == nil && !valid {
		err = pack.ErrDamaged
	}
	if err != nil {
		return c, fmt.Errorf("reading a change to a relation: %w", err)
	}
	return c, nil
}

// CheckParties refuses a change that names an erased user.
func (s *Store) CheckParties(ctx context.Context, c *Change) error {
	if err := s.CheckNotErased(ctx, c.Owner); err != nil || c.Target.Kind() != poststore.OfUser {
		return err
	}
	return s.CheckNotErased(ctx, c.Target.Name())
}
