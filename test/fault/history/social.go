package history

import (
	"fmt"
	"slices"
	"strings"
)

// Roster is a read of who has acted: a post's reactions or their count, or a user's notifications. It has waited for
// all that was acknowledged before it.
type Roster struct {
	Source
	Node       string
	Asked, Got Time
	// Groups has one for each notification, and otherwise just one.
	Groups []Group
	// Unread is the badge of notifications.
	Unread int
}

// The kinds of a Roster's Source.
const (
	OfReactions     = "reactions"
	OfCount         = "counted reactions"
	OfNotifications = "notifications"
)

// Group is some reactions or follows. It counts them all, and names some.
type Group struct {
	Count int
	Named []Switch
	Read  bool `json:",omitempty"`
}

// Marker is a request to mark as read what a page of notifications had seen.
type Marker struct{ Page, Span Span }

// ReactionOf returns the Switch for a user's reaction to a post.
func ReactionOf(user, post, kind string) Switch { return Switch{Reaction, user, post + "/" + kind} }

// Target returns the post and the kind of a reaction.
func (s Switch) Target() (post, kind string) {
	post, kind, _ = strings.Cut(s.To, "/")
	return post, kind
}

// concerns reports whether a roster has a switch while that is on. Nobody who is in one blocks, or is blocked.
func (h *History) concerns(r *Roster, s Switch) bool {
	post, _ := s.Target()
	switch {
	case r.Kind != OfNotifications:
		return s.Kind == Reaction && post == r.Name
	case s.Kind == Reaction:
		return h.Posts[post] != nil && h.Posts[post].Author == r.Name && s.Of != r.Name
	}
	return s.Kind == Follow && s.To == r.Name
}

func (r *Roster) String() string {
	return fmt.Sprintf("the %s of %s, from %s between %v and %v,", r.Kind, r.Name, r.Node, r.Asked, r.Got)
}

func (c *checker) checkRoster(r *Roster) {
	var named []Switch
	count := 0
	for _, group := range r.Groups {
		count += group.Count
		for _, s := range group.Named {
			if slices.Contains(named, s) {
				c.fail("doubled", "%v has %v twice", r, s)
			} else if !c.concerns(r, s) || !c.on(s, r.Asked, r.Got).may {
				c.fail("misplaced", "%v has %v, which was undone or never done", r, s)
			}
			named = append(named, s)
		}
	}
	least, most := 0, 0
	isCalm := true
	for s, changes := range c.Switches {
		if !c.concerns(r, s) {
			continue
		}
		on := c.on(s, r.Asked, r.Got)
		if on.must && count == len(named) && r.Kind != OfCount && !slices.Contains(named, s) {
			c.fail("lost", "%v lacks %v", r, s)
		}
		if on.must {
			least++
		}
		if on.may {
			most++
		}
		isCalm = isCalm && !slices.ContainsFunc(changes, func(change Change) bool {
			return change.Sent <= r.Got && change.Acked >= r.Asked
		})
	}
	if count < least || count > most {
		c.fail("miscounted", "%v counts %d, and not from %d to %d", r, count, least, most)
	}
	if r.Kind == OfNotifications && isCalm {
		c.checkUnread(r)
	}
}

// checkUnread is for notifications whose acts did not change while they were read.
func (c *checker) checkUnread(r *Roster) {
	unread := 0
	isSettled := true
	for _, group := range r.Groups {
		// A group names its newest acts, which decide.
		read := certainly(true)
		for _, s := range group.Named {
			read = read.and(c.hasRead(r, s))
		}
		if group.Read && !read.may || !group.Read && read.must {
			c.fail("unread", "%v is wrong about whether %v has been read", r, group.Named)
		}
		if !group.Read {
			unread++
		}
		isSettled = isSettled && read.may == read.must
	}
	if isSettled && unread != r.Unread {
		c.fail("miscounted", "%v has %d unread groups, and the badge %d", r, unread, r.Unread)
	}
}

// hasRead says whether the user's marker had passed an act when their notifications were read.
func (h *History) hasRead(r *Roster, s Switch) (read truth) {
	var made Span
	for _, change := range h.Switches[s] {
		if change.Acked < r.Asked {
			made = change.Span
		}
	}
	for _, marker := range h.Markers[r.Name] {
		read = read.or(truth{
			may:  marker.Span.Sent <= r.Got && made.Sent <= marker.Page.Acked,
			must: marker.Span.Acked < r.Asked && made.Acked < marker.Page.Sent,
		})
	}
	return read
}
