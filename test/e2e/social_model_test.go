package e2e_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// socialModel adds the manual's account of reactions, threads, requests and notifications to that of timelines. Each
// answer is worked out from all that has happened.
type socialModel struct {
	model
	// acts holds what each post is aimed at. It has every post.
	acts      map[string]*modelAct
	reactions []placedReaction
	// ties holds each follow of a user and each request, by follower and then by the followed.
	ties map[[2]string]modelTie
	// readUpTo holds the place up to which each user has read their notifications.
	readUpTo map[string]int
}

type modelAct struct {
	parent, quoted string
	// refused holds the ids of those targets whose authors blocked this one's when it came.
	refused  map[string]bool
	imported bool
	// hour is that of the test's clock when the post came.
	hour int
}

type placedReaction struct {
	post, user, kind string
	place, hour      int
}

type modelTie struct {
	place                       int
	pending, approved, imported bool
	// halfDay is the half of a UTC day in which it began.
	halfDay int64
}

func (m *socialModel) absent(user string) bool { return m.hiddenUsers[user] || m.erased[user] }

func (m *socialModel) blocks(user, other string) bool { return m.shuns[user+" blocks/"+other] }

func (m *socialModel) blocked(user, other string) bool {
	return m.blocks(user, other) || m.blocks(other, user)
}

// shunned reports whether another user's acts are kept out of a viewer's lists.
func (m *socialModel) shunned(viewer, other string) bool {
	return m.absent(other) || m.blocked(viewer, other) || m.shuns[viewer+" mutes/"+other]
}

// maySee is for a post that is asked for by its id, which a mute does not hide.
func (m *socialModel) maySee(p *modelPost, viewer string) bool {
	return p != nil && m.visible(p, viewer, "users/"+p.author)
}

func (m *socialModel) mayList(p *modelPost, viewer string) bool { return m.visible(p, viewer, "") }

func (m *socialModel) inOrder() []*modelPost {
	return slices.SortedFunc(maps.Values(m.posts), func(a, b *modelPost) int { return a.place - b.place })
}

// target returns the id of the post that p is a "reply" to, or a "quote" or "repost" of, unless that was refused.
func (m *socialModel) target(p *modelPost, kind string) string {
	act := m.acts[p.id]
	id := map[string]string{"reply": act.parent, "quote": act.quoted, "repost": p.original}[kind]
	if act.refused[id] {
		return ""
	}
	return id
}

// aimedAt returns the replies, quotes or reposts of a post, oldest first, whoever may see them.
func (m *socialModel) aimedAt(id, kind string) []*modelPost {
	return slices.DeleteFunc(m.inOrder(), func(p *modelPost) bool { return m.target(p, kind) != id })
}

// listed returns the ids of those that a viewer is shown, newest first.
func (m *socialModel) listed(id, kind, viewer string) (ids []string) {
	for _, p := range slices.Backward(m.aimedAt(id, kind)) {
		if m.mayList(p, viewer) {
			ids = append(ids, p.id)
		}
	}
	return ids
}

// listedReactions returns "USER KIND" for each reaction to a post that a viewer is shown, newest first.
func (m *socialModel) listedReactions(id, viewer string) (lines []string) {
	for _, r := range slices.Backward(m.reactions) {
		if r.post == id && r.kind != "bookmark" && !m.shunned(viewer, r.user) {
			lines = append(lines, r.user+" "+r.kind)
		}
	}
	return lines
}

func (m *socialModel) addReaction(r placedReaction, exclusive bool) {
	m.reactions = slices.DeleteFunc(m.reactions, func(old placedReaction) bool {
		return exclusive && old.post == r.post && old.user == r.user && old.kind != r.kind && old.kind != "bookmark"
	})
	if !slices.ContainsFunc(m.reactions, r.same) {
		m.reactions = append(m.reactions, r)
	}
}

func (r placedReaction) same(other placedReaction) bool {
	return r.post == other.post && r.user == other.user && r.kind == other.kind
}

// card is what an item says beside its post.
type card struct {
	Counts struct {
		Replies, Reposts, Quotes int
		Reactions                map[string]int
	}
	Viewer struct {
		Reactions []string
		Repost    string
	}
}

func (c card) String() string {
	return fmt.Sprint(c.Counts, slices.Sorted(slices.Values(c.Viewer.Reactions)), c.Viewer.Repost)
}

// audienceOf returns a viewer who may see a post, and has no more relations than that takes.
func (m *socialModel) audienceOf(p *modelPost) string {
	if !p.private && !m.protected[p.author] {
		return ""
	}
	fan := "a follower of " + p.author
	m.follows[fan] = map[string]modelFollow{"users/" + p.author: {}}
	return fan
}

// cardFor gives as counts the lengths of the lists that the post's audience is shown.
func (m *socialModel) cardFor(p *modelPost, viewer string) (c card) {
	audience := m.audienceOf(p)
	c.Counts.Replies = len(m.listed(p.id, "reply", audience))
	c.Counts.Reposts = len(m.listed(p.id, "repost", audience))
	c.Counts.Quotes = len(m.listed(p.id, "quote", audience))
	c.Counts.Reactions = map[string]int{}
	for _, line := range m.listedReactions(p.id, audience) {
		c.Counts.Reactions[strings.Fields(line)[1]]++
	}
	for _, r := range m.reactions {
		if r.post == p.id && r.user == viewer {
			c.Viewer.Reactions = append(c.Viewer.Reactions, r.kind)
		}
	}
	if repost := m.repostBy(viewer, p.id); repost != nil {
		c.Viewer.Repost = repost.id
	}
	return c
}

func (m *socialModel) itemOf(p *modelPost, viewer string) string {
	act := m.acts[p.id]
	return fmt.Sprint(p.id, " ", m.cardFor(p, viewer), " parent ", m.inset(act.parent, viewer),
		" quoted ", m.inset(act.quoted, viewer))
}

func (m *socialModel) repostBy(user, id string) *modelPost {
	for _, p := range m.aimedAt(id, "repost") {
		if p.author == user && !p.deleted {
			return p
		}
	}
	return nil
}

// inset describes an item's parent or quoted post.
func (m *socialModel) inset(id, viewer string) string {
	if p := m.posts[id]; m.maySee(p, viewer) {
		return id + ":" + p.text
	}
	return id + ":"
}

// repliesUnder draws the replies to a post, oldest first. One that the viewer is not shown leaves a "?" if any under it
// is shown.
func (m *socialModel) repliesUnder(id, viewer string) string {
	var drawn []string
	for _, reply := range m.aimedAt(id, "reply") {
		under := m.repliesUnder(reply.id, viewer)
		if m.mayList(reply, viewer) {
			drawn = append(drawn, reply.id+"("+under+")")
		} else if under != "" {
			drawn = append(drawn, reply.id+"?("+under+")")
		}
	}
	return strings.Join(drawn, " ")
}

// followsInForce counts a user's followers, and those whom they follow.
func (m *socialModel) followsInForce(user string) (followers, following int) {
	for pair, tie := range m.ties {
		if tie.pending || m.blocked(pair[0], pair[1]) {
			continue
		}
		if pair[1] == user && !m.absent(pair[0]) {
			followers++
		}
		if pair[0] == user && !m.absent(pair[1]) {
			following++
		}
	}
	return followers, following
}

// modelGroup is an item in a list of notifications.
type modelGroup struct {
	// name is the same for as long as the group's id must be.
	name, subject string
	// place is that of its newest act, and actors are newest first.
	place  int
	actors []string
}

// notifications returns a user's, newest first.
func (m *socialModel) notifications(user string) []*modelGroup {
	type act struct {
		place                 int
		actor, subject, group string
	}
	var acts []act
	onOwnPost := func(p *modelPost, subject, actor string, place, hour int) {
		if m.maySee(p, user) && p.author == user {
			acts = append(acts, act{place, actor, subject + " " + p.id, fmt.Sprint(max(0, hour-m.acts[p.id].hour) / 12)})
		}
	}
	for _, r := range m.reactions {
		if r.kind != "bookmark" {
			onOwnPost(m.posts[r.post], "reaction "+r.kind, r.user, r.place, r.hour)
		}
	}
	for _, p := range m.posts {
		aimedAtUser := func(kind string) bool {
			target := m.posts[m.target(p, kind)]
			return target != nil && target.author == user
		}
		switch {
		case m.acts[p.id].imported || !m.mayList(p, user):
		case p.original != "":
			onOwnPost(m.posts[m.target(p, "repost")], "repost", p.author, p.place, m.acts[p.id].hour)
		case aimedAtUser("reply"):
			acts = append(acts, act{p.place, p.author, "reply " + p.id, ""})
		case aimedAtUser("quote"):
			acts = append(acts, act{p.place, p.author, "quote " + p.id, ""})
		case slices.Contains(p.mentions, user) && !m.refusedBy(p, user):
			acts = append(acts, act{p.place, p.author, "mention " + p.id, ""})
		}
	}
	for pair, tie := range m.ties {
		switch {
		case tie.imported:
		case pair[1] == user && tie.pending:
			acts = append(acts, act{tie.place, pair[0], "follow_request", fmt.Sprint(tie.place)})
		case pair[1] == user && !tie.approved:
			acts = append(acts, act{tie.place, pair[0], "follow", fmt.Sprint(tie.halfDay)})
		case pair[0] == user && tie.approved:
			acts = append(acts, act{tie.place, pair[1], "follow_accepted", fmt.Sprint(tie.place)})
		}
	}

	slices.SortFunc(acts, func(a, b act) int { return cmp.Compare(b.place, a.place) })
	var groups []*modelGroup
	named := map[string]*modelGroup{}
	for _, a := range acts {
		if a.actor == user || m.shunned(user, a.actor) {
			continue
		}
		name := a.subject + " " + a.group
		if named[name] == nil {
			named[name] = &modelGroup{name: name, subject: a.subject, place: a.place}
			groups = append(groups, named[name])
		}
		named[name].actors = append(named[name].actors, a.actor)
	}
	return groups
}

// refusedBy reports whether a post was aimed at one of a user's while they blocked its author.
func (m *socialModel) refusedBy(p *modelPost, user string) bool {
	for id := range m.acts[p.id].refused {
		if m.posts[id].author == user {
			return true
		}
	}
	return false
}
