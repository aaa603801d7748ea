package notification

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/stream/delivery"
)

// A webhook reads the log behind the store. Each event says whom it may have notified, and the filter says whether it
// still does. So nothing is written for a webhook, and a retry leaves out what has been undone meanwhile.

// eventPrefix goes before a Type in the type of a webhook's event.
const eventPrefix = "notification."

// pushCheckpoints is how often a webhook that has nothing to send is told how far the log has been read.
const pushCheckpoints = 10 * time.Second

// place is how far a webhook has got. One event of the log may notify many users, who are taken in order of rank.
type place struct {
	position eventlog.Position
	rank     uint64
}

// lastRank is that of a place which follows all of its event's notifications.
const lastRank = math.MaxUint64

func rankOf(user string) uint64 { return xxhash.Sum64String(user) >> 1 }

func (p place) isBefore(other place) bool {
	return p.position < other.position || p.position == other.position && p.rank < other.rank
}

// cursorAt returns a cursor of the log, with the rank after a dot unless that is the last.
func (s *Service) cursorAt(p place) []byte {
	cursor := s.Log.AppendCursor(nil, p.position)
	if p.rank == lastRank {
		return cursor
	}
	return fmt.Appendf(cursor, ".%016x", p.rank)
}

func (s *Service) parseCursor(cursor string) (p place, err error) {
	p.rank = lastRank
	if ofLog, digits, found := strings.Cut(cursor, "."); found {
		if rank, err := strconv.ParseUint(digits, 16, 63); err == nil {
			cursor, p.rank = ofLog, rank
		}
	}
	p.position, err = s.Log.ParseCursor(cursor)
	return p, err
}

// EventTypes implements webhook.Notifications.
func (s *Service) EventTypes() (names []string) {
	for _, t := range Types() {
		names = append(names, eventPrefix+string(t))
	}
	return names
}

// CheckCursor implements webhook.Notifications.
func (s *Service) CheckCursor(cursor string) error {
	_, err := s.parseCursor(cursor)
	return err
}

// Push implements webhook.Notifications.
func (s *Service) Push(ctx context.Context, eventTypes []string, after, until string, sink delivery.Sink) (err error) {
	p := &pusher{Service: s, sink: sink, end: place{math.MaxUint64, lastRank}, flushed: time.Now()}
	for _, name := range eventTypes {
		p.types = append(p.types, Type(strings.TrimPrefix(name, eventPrefix)))
	}
	p.at, err = s.parseCursor(after)
	if err == nil && until != "" {
		p.end, err = s.parseCursor(until)
	}
	for err == nil && p.at.isBefore(p.end) {
		grown := s.Log.Grown()
		if p.at.isBefore(place{s.Log.Head(), lastRank}) {
			err = p.sendFrame(ctx)
		} else if err = p.flush(); err == nil {
			select {
			case <-grown:
			case <-time.After(pushCheckpoints):
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	if errors.Is(err, eventlog.ErrPurged) {
		return eventlog.Expired()
	}
	return err
}

type pusher struct {
	*Service
	types   []Type
	sink    delivery.Sink
	at, end place
	// inboxes are those of the present frame's addressees.
	inboxes map[string]*inbox
	decoder native.Decoder
	flushed time.Time
}

func (p *pusher) flush() error {
	p.flushed = time.Now()
	cursor := p.cursorAt(p.at)
	if err := p.sink.Send(cursor, func(dst []byte) []byte { return native.AppendCheckpoint(dst, cursor) }); err != nil {
		return err
	}
	return p.sink.Flush()
}

// sendFrame deals with the rest of one frame.
func (p *pusher) sendFrame(ctx context.Context) error {
	after := p.at.position
	if p.at.rank != lastRank {
		after--
	}
	f, err := p.Log.After(ctx, after)
	if err != nil {
		return err
	}
	p.inboxes = map[string]*inbox{}
	for e := range eventlog.EventsOf([]*eventlog.Frame{f}, eventlog.PostCreated, reactions.Reacted, graph.RelationChanged) {
		if e.Position <= after || e.Position > p.end.position {
			continue
		}
		if err := p.sendEvent(ctx, e, f.End()); err != nil {
			return err
		}
	}
	p.at = place{f.End(), lastRank}
	// A busy log never lets the reader catch up, and a batch that is not full must go all the same.
	if time.Since(p.flushed) > time.Second {
		return p.flush()
	}
	return ctx.Err()
}

// sendEvent sends the notifications of one event, whose frame ends at a position.
func (p *pusher) sendEvent(ctx context.Context, e *eventlog.Event, frameEnd eventlog.Position) error {
	if e.Kind == eventlog.PostCreated {
		h, err := poststore.DecodeHeader(e.Header)
		if err != nil || h.Unstored || !h.IsAct() && len(h.Mentions) == 0 {
			return err
		}
	}
	if err := p.Stage.Sync(ctx, frameEnd); err != nil {
		return err
	}
	t, users, err := p.addresseesOf(ctx, e)
	if err != nil {
		return err
	}
	slices.SortFunc(users, func(a, b string) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	for _, user := range users {
		next := place{e.Position, rankOf(user)}
		if !p.at.isBefore(next) || p.end.isBefore(next) {
			continue
		}
		p.at = next
		n, found, err := p.notificationOf(ctx, user, t, e.Key)
		if found {
			cursor := p.cursorAt(next)
			err = p.sink.Send(cursor, func(dst []byte) []byte { return appendPush(dst, cursor, user, &n) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// notificationOf returns a notification of only the act at a key, if that notifies the user.
func (p *pusher) notificationOf(
	ctx context.Context, user string, t Type, key eventlog.SortKey,
) (n Notification, found bool, err error) {
	in := p.inboxes[user]
	if in == nil {
		if in, err = p.open(ctx, user, p.types); err != nil {
			return n, false, err
		}
		p.inboxes[user] = in
	}
	if isGone, err := in.viewer.IsGone(ctx, user); err != nil || isGone {
		return n, false, err
	}
	a, found, err := in.newReader(in.sourceOf(t), Group{}, eventlog.Span{After: key - 1, Before: key + 1}).next(ctx)
	if !found {
		return n, false, err
	}
	list, err := in.complete(ctx, []Notification{{Group: a.group, Key: key, post: a.post, actorIDs: []string{a.actor}}})
	if len(list) == 0 {
		return n, false, err
	}
	return list[0], true, nil
}

func appendPush(dst, cursor []byte, user string, n *Notification) []byte {
	at := n.Time().Format(time.RFC3339Nano)
	dst = fmt.Appendf(dst, `{"cursor":"%s","type":"%s%s","at":%q,"id":%q`, cursor, eventPrefix, n.Type, at, n.ID())
	dst = input.AppendString(append(dst, `,"user":`...), user)
	dst = append(append(dst, `,"actor":`...), n.Actors[0]...)
	if n.Kind != "" {
		dst = input.AppendString(append(dst, `,"kind":`...), n.Kind)
	}
	if n.Item != nil {
		dst = append(append(dst, `,"post":`...), n.Item.Post...)
	}
	return append(dst, '}')
}
