package screen

import (
	"context"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/timeline"
)

// watchedGroups is how many of the newest notifications a screen is told of changes to.
const watchedGroups = 20

// shownNotifications is what a screen has of a user's notifications.
type shownNotifications struct {
	// at is the key up to which it has been sent the new ones.
	at eventlog.SortKey
	// groups are the newest, down to the key floor. It is nil before the first read.
	groups []shownGroup
	floor  eventlog.SortKey
	badge  notification.Badge
	// names are the subjects under which acts are addressed to the user.
	names []subject
}

type shownGroup struct {
	group notification.Group
	key   eventlog.SortKey
	// content is a hash.
	content uint64
}

func describeGroup(n *notification.Notification) shownGroup {
	content := hashOf(n.Actors...) + hashOf(strconv.Itoa(n.ActorCount))
	if n.Item != nil {
		content += hashOf(n.Item.Post)
	}
	return shownGroup{n.Group, n.Key, content}
}

// updateNotifications adds an event for each group that is new or differs from what the screen has, and for the badge.
// The first read starts with Ready.
func (sc *Screen) updateNotifications(ctx context.Context, newest eventlog.SortKey) error {
	old := sc.notifications
	page, err := sc.readNotifications(ctx, newest)
	if err != nil {
		return err
	}
	now := shownNotifications{at: newest, groups: []shownGroup{}, floor: page.Next, badge: page.Badge}
	if now.names, err = sc.names(ctx); err != nil {
		return err
	}
	watched := page.Items[:min(len(page.Items), watchedGroups)]
	if len(watched) < len(page.Items) {
		now.floor = watched[len(watched)-1].Key
	}
	for i := range watched {
		now.groups = append(now.groups, describeGroup(&watched[i]))
	}
	sc.notifications = now

	if old.groups == nil {
		ready := Event{Type: Ready, Badge: &page.Badge}
		if sc.request.Resumes {
			ready.Notifications = append([]notification.Notification{}, watched...)
		}
		sc.add(ready)
		old.floor = eventlog.MaxKey
		old.badge = page.Badge
	}
	before := len(sc.events)
	if page.Next > old.at {
		sc.add(Event{Type: Reset})
	}
	sc.addDifferences(&old, page)
	if page.ReadUpTo != old.badge.ReadUpTo || page.Unread != old.badge.Unread && len(sc.events) == before {
		sc.add(Event{Type: Read, Badge: &page.Badge})
	}
	return nil
}

// readNotifications returns the watched groups, and more of them if they are all new.
func (sc *Screen) readNotifications(ctx context.Context, newest eventlog.SortKey) (*notification.Page, error) {
	span := eventlog.Span{Before: newest + 1}
	page, err := sc.service.Notifications.Read(ctx, sc.request.User, nil, span, watchedGroups)
	if err != nil || page.Next <= sc.notifications.at {
		return page, err
	}
	return sc.service.Notifications.Read(ctx, sc.request.User, nil, span, timeline.MaxLimit)
}

func (sc *Screen) addDifferences(old *shownNotifications, page *notification.Page) {
	for _, was := range old.groups {
		isListed := slices.ContainsFunc(page.Items, func(n notification.Notification) bool { return n.Group == was.group })
		if !isListed && was.key >= page.Next {
			sc.add(Event{Type: NotificationRemoved, ID: was.group.ID(), Badge: &page.Badge})
		}
	}
	for i := range slices.Backward(page.Items) {
		now := describeGroup(&page.Items[i])
		wasShown := slices.ContainsFunc(old.groups, func(was shownGroup) bool { return was.group == now.group })
		isOfInterest := wasShown || now.key > old.at || now.key >= old.floor
		if isOfInterest && !slices.Contains(old.groups, now) {
			sc.add(Event{Type: Notification, Notifications: page.Items[i : i+1], Badge: &page.Badge})
		}
	}
}

func (sc *Screen) names(ctx context.Context) (names []subject, err error) {
	viewer, err := sc.service.Timelines.Viewer(ctx, sc.request.User)
	if err != nil {
		return nil, err
	}
	for _, author := range viewer.Authors() {
		names = append(names, subjectOf(author))
	}
	mentions, err := viewer.Mentions(ctx)
	for _, window := range mentions {
		names = append(names, subjectOf(window.Feed.Name()))
	}
	return names, err
}
