package notification

import (
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/timeline"
)

const (
	// MaxUnread is where the badge stops counting.
	MaxUnread = 1000
	// shownActors is how many of a group's actors its notification names.
	shownActors = 3
)

// Service reads notifications, and is the projection of how far they have been read. Its methods may be called from any
// goroutine.
type Service struct {
	DB        *sqldb.DB
	Log       *eventlog.Log
	Sequencer *eventlog.Sequencer
	Posts     *poststore.Store
	Reactions *reactions.Store
	Users     *graph.Store
	Timelines *timeline.Service
	// Stage covers the projections of reactions and of this package, which may fall behind the Shared one.
	Stage, Shared *projection.Stage
}

// Notification is a group as its user sees it now.
type Notification struct {
	Group
	// Key is that of its newest act, and orders the list.
	Key eventlog.SortKey
	// Item is the user's own post for a reaction or a repost, and the actor's for a reply, a quote or a mention.
	Item *timeline.Item
	// Actors are the profiles of the newest few, in JSON.
	Actors     []string
	ActorCount int
	Read       bool

	post     string
	actorIDs []string
}

// Time returns when its newest act came.
func (n *Notification) Time() time.Time { return n.Key.Time() }

// Page is the first notifications in a span. They are newest first, whichever way it was read.
type Page struct {
	Items []Notification
	// Next and Newest are as in a [timeline.Page].
	Next, Newest eventlog.SortKey
	Badge
}

// Badge says how much of a list is unread.
type Badge struct {
	// Unread counts the groups that have an act after the key ReadUpTo.
	Unread   int
	ReadUpTo eventlog.SortKey
}

// Read returns a page of a user's notifications, with the badge of the same list. Without types, that has them all.
func (s *Service) Read(ctx context.Context, user string, types []Type, span eventlog.Span, limit int) (*Page, error) {
	in, err := s.open(ctx, user, types)
	if err != nil {
		return nil, err
	}
	page, err := in.page(ctx, span, limit)
	if err != nil {
		return nil, err
	}
	page.Badge, err = in.badge(ctx)
	if err != nil {
		return nil, err
	}
	for i := range page.Items {
		page.Items[i].Read = page.Items[i].Key <= page.ReadUpTo
	}
	return page, nil
}

// Badge returns that of a user's whole list.
func (s *Service) Badge(ctx context.Context, user string) (Badge, error) {
	in, err := s.open(ctx, user, nil)
	if err != nil {
		return Badge{}, err
	}
	return in.badge(ctx)
}

func (in *inbox) badge(ctx context.Context) (badge Badge, err error) {
	badge.ReadUpTo, err = in.readUpTo(ctx, in.viewer.User())
	if err != nil {
		return badge, err
	}
	for _, err := range in.groups(ctx, eventlog.Span{After: badge.ReadUpTo, Before: in.newest + 1}) {
		if err != nil {
			return badge, err
		}
		badge.Unread++
		if badge.Unread == MaxUnread {
			break
		}
	}
	return badge, nil
}

// page lists each group at its newest act, so a new act moves its group to the top, where polling finds it.
func (in *inbox) page(ctx context.Context, span eventlog.Span, limit int) (page *Page, err error) {
	span.Before = min(span.Before, in.newest+1)
	page = &Page{Newest: max(span.After, span.Before-1)}
	if span.Forward {
		end, err := in.endOfGroups(ctx, span, limit)
		if err != nil {
			return nil, err
		}
		if end < span.Before {
			page.Next = end - 1
			page.Newest = end - 1
		}
		span = eventlog.Span{After: span.After, Before: end}
	}
	for first, err := range in.groups(ctx, span) {
		if err != nil {
			return nil, err
		}
		n, isHere, err := in.notificationAt(ctx, first)
		if err != nil {
			return nil, err
		}
		if !isHere {
			continue
		}
		if len(page.Items) == limit {
			page.Next = page.Items[limit-1].Key
			break
		}
		page.Items = append(page.Items, n)
	}
	page.Items, err = in.complete(ctx, page.Items)
	return page, err
}

// endOfGroups returns the key before which a forward span has acts of no more than limit groups.
func (in *inbox) endOfGroups(ctx context.Context, span eventlog.Span, limit int) (eventlog.SortKey, error) {
	for first, err := range in.groups(ctx, span) {
		if err != nil || limit == 0 {
			return first.key, err
		}
		limit--
	}
	return span.Before, nil
}

// notificationAt returns the notification of an act's group, unless that has a newer act.
func (in *inbox) notificationAt(ctx context.Context, a act) (n Notification, isHere bool, err error) {
	n = Notification{Group: a.group, Key: a.key, post: a.post}
	if !a.typ.isGrouped() {
		n.actorIDs = []string{a.actor}
		n.ActorCount = 1
		return n, true, nil
	}
	// Reading a small group costs less than counting it.
	const small = 16
	whole := a.group.within(eventlog.Span{Before: in.newest + 1})
	newest, err := in.actsOf(ctx, a.group, whole, small+1)
	// If the act has been undone since it was read, the group stays at its place: the reader will not come to it again.
	if err != nil || len(newest) == 0 || newest[0].key > a.key {
		return n, false, err
	}
	n.actorIDs = actorsOf(newest[:min(len(newest), shownActors)])
	n.ActorCount = len(newest)
	if len(newest) > small {
		n.ActorCount, err = in.count(ctx, a.group, whole)
	}
	return n, err == nil, err
}

func actorsOf(acts []act) []string {
	actors := make([]string, len(acts))
	for i := range acts {
		actors[i] = acts[i].actor
	}
	return actors
}

// complete gives notifications their posts and profiles. It drops any whose post has gone meanwhile.
func (in *inbox) complete(ctx context.Context, list []Notification) ([]Notification, error) {
	var posts, actors []string
	for i := range list {
		actors = append(actors, list[i].actorIDs...)
		if id := list[i].post; id != "" && !slices.Contains(posts, id) {
			posts = append(posts, id)
		}
	}
	profiles, err := in.Timelines.Profiles(ctx, actors)
	if err != nil {
		return nil, err
	}
	items, err := in.Timelines.Items(ctx, in.viewer.User(), posts)
	if err != nil {
		return nil, err
	}
	for i := range list {
		n := &list[i]
		n.Actors = profiles[:len(n.actorIDs)]
		profiles = profiles[len(n.actorIDs):]
		if at := slices.IndexFunc(items, func(item timeline.Item) bool { return item.ID == n.post }); at >= 0 {
			n.Item = &items[at]
		}
	}
	return slices.DeleteFunc(list, func(n Notification) bool { return n.post != "" && n.Item == nil }), nil
}

// Actors returns the profiles, in JSON and newest first, of a group's first actors in a span. next is zero at its end.
func (s *Service) Actors(
	ctx context.Context, user string, g Group, span eventlog.Span, limit int,
) (profiles []string, next eventlog.SortKey, err error) {
	in, err := s.open(ctx, user, nil)
	if err != nil {
		return nil, 0, err
	}
	isWhole := span.After == 0 && span.Before == eventlog.MaxKey
	span.Before = min(span.Before, in.newest+1)
	acts, err := in.actsOf(ctx, g, g.within(span), limit+1)
	if err != nil {
		return nil, 0, err
	}
	if isWhole && len(acts) == 0 {
		return nil, 0, fault.New(fault.NotFound, "notification_not_found",
			"That user has no such notification. All that it was about may have been undone.")
	}
	if len(acts) > limit {
		acts = acts[:limit]
		next = acts[limit-1].key
	}
	if span.Forward {
		slices.Reverse(acts)
	}
	profiles, err = s.Timelines.Profiles(ctx, actorsOf(acts))
	return profiles, next, err
}
