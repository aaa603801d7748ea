package getstream

import (
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/native"
)

// access says who may read a feed.
type access uint8

const (
	open access = iota
	// restricted is for its followers, its members or its owner.
	restricted
	deleted
)

func (c *Converter) accessOf(fid name) access {
	if own, declared := c.feeds[string(fid)]; declared {
		return own
	}
	group, _, _ := strings.Cut(string(fid), ":")
	return c.groups[group]
}

// place says what a feed is to the author of an activity in it.
type place uint8

const (
	named place = iota
	own
	// wall is another user's feed.
	wall
	// inbox is a feed of one reader: a timeline, or their notifications.
	inbox
)

// ownFeed stands for the feed of an activity's author.
const ownFeed name = ":"

func (c *Converter) placeOf(fid, author name) place {
	group, id, _ := strings.Cut(string(fid), ":")
	isUsers, isTimeline := slices.Contains(c.UserGroups, group), slices.Contains(c.TimelineGroups, group)
	switch {
	case fid == ownFeed || (isUsers || isTimeline) && id == string(author):
		return own
	case isUsers:
		return wall
	case isTimeline || strings.HasPrefix(group, "notification"):
		return inbox
	}
	return named
}

// audience says who may see an activity and its comments. The zero value is everyone.
type audience struct {
	// feeds are the private ones whose members may.
	feeds []string
	// account is the private account whose followers may.
	account name
	// nobody marks one that is not imported.
	nobody bool
}

// declare gives the line that makes a restricted feed private, the first time that it is needed.
func (c *Converter) declare(fid name, out *Output) {
	if c.accessOf(fid) != restricted || c.declared[string(fid)] {
		return
	}
	c.declared[string(fid)] = true
	switch group, id, _ := strings.Cut(string(fid), ":"); {
	case slices.Contains(c.UserGroups, group):
		out.set(native.UserLine{Type: native.PrivateUserLine, User: id})
	case c.placeOf(fid, "") == named:
		out.set(native.UserLine{Type: native.PrivateFeedLine, Feed: string(fid)})
	}
}

// placeActivity returns who may see an activity, and the named feeds that list it.
func (c *Converter) placeActivity(a *activity, out *Output) (_ audience, feeds []string) {
	var public, private []string
	var inOwn, isPublic, dropped bool
	for _, fid := range slices.Concat(a.FIDs, c.moreFeeds[a.ID]) {
		where, access := c.placeOf(fid, a.User), c.accessOf(fid)
		isAccount := slices.Contains(c.UserGroups, strings.Split(string(fid), ":")[0])
		switch {
		case access == deleted || where == inbox || access == restricted && where != named && (where == wall || !isAccount):
			dropped = true
		case where == own:
			inOwn = true
			isPublic = isPublic || access == open
		case access == restricted:
			c.declare(fid, out)
			private = append(private, string(fid))
		default:
			isPublic = true
			public = append(public, string(fid))
			out.loseIf(where == wall, "a place among another user's posts: the activity is in a named feed instead")
		}
	}
	var to audience
	for _, group := range c.UserGroups {
		if fid := name(group+":") + a.User; c.accessOf(fid) == restricted {
			c.declare(fid, out)
			to.account = a.User
		}
	}
	switch {
	case isPublic || inOwn:
		out.loseIf(dropped, "places in timelines, notification feeds, deleted feeds and private users' feeds")
		out.loseIf(len(private) > 0, "places in private feeds, of activities that are in others too")
		return to, slices.Compact(slices.Sorted(slices.Values(public)))
	case len(private) > 0:
		to.feeds = slices.Compact(slices.Sorted(slices.Values(private)))
		return to, to.feeds
	}
	return audience{nobody: true}, nil
}
