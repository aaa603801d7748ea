//go:build linux

package main

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/test/fault/history"
)

// Reactions are to a few posts that stay as they are. Their authors and those who react are never in a block.

func (w *workload) notified() []string { return w.users[6:9] }
func (w *workload) reacting() []string { return w.users[8:13] }

// setUpTargets writes enough posts for every database to have some.
func (c *caller) setUpTargets(ctx context.Context) {
	for i, id := range numbered("target", 9) {
		c.post(ctx, draft{ID: id, Author: c.notified()[i%len(c.notified())], Text: "target"})
		c.targets = append(c.targets, id)
	}
}

// reactable returns the To of each reaction's Switch.
func (w *workload) reactable() (all []string) {
	for _, post := range w.targets {
		all = append(all, history.ReactionOf("", post, "like").To, history.ReactionOf("", post, "star").To)
	}
	return all
}

func rosterPath(source history.Source) string {
	switch source.Kind {
	case history.OfReactions:
		return "/v1/posts/" + source.Name + "/reactions?limit=200&wait=true"
	case history.OfCount:
		return "/v1/posts?wait=true&id=" + source.Name
	}
	return "/v1/users/" + source.Name + "/notifications?type=reaction,follow&limit=200&wait=true"
}

// noteRoster records a reply, and returns its cursor "newest".
func (w *workload) noteRoster(source history.Source, r reply) string {
	type named struct{ ID string }
	var body struct {
		Items []struct {
			Type, Kind string
			User, Post named
			Counts     struct{ Reactions map[string]int }
			Actors     []named
			ActorCount int `json:"actor_count"`
			Read       bool
		}
		Unread int
		Newest string
	}
	w.decode(r.body, &body)
	roster := &history.Roster{Source: source, Node: r.node, Asked: r.asked, Got: r.got, Unread: body.Unread}
	var whole history.Group
	for _, item := range body.Items {
		switch source.Kind {
		case history.OfReactions:
			whole.Count++
			whole.Named = append(whole.Named, history.ReactionOf(item.User.ID, source.Name, item.Kind))
		case history.OfCount:
			for _, count := range item.Counts.Reactions {
				whole.Count += count
			}
		default:
			group := history.Group{Count: item.ActorCount, Read: item.Read}
			for _, actor := range item.Actors {
				act := history.ReactionOf(actor.ID, item.Post.ID, item.Kind)
				if item.Type == "follow" {
					act = history.Switch{Kind: history.Follow, Of: actor.ID, To: source.Name}
				}
				group.Named = append(group.Named, act)
			}
			roster.Groups = append(roster.Groups, group)
		}
	}
	if source.Kind != history.OfNotifications {
		roster.Groups = []history.Group{whole}
	}
	w.record(func() { w.history.Rosters = append(w.history.Rosters, roster) })
	return body.Newest
}

// rostersOf returns those that a reaction to a post changes.
func (w *workload) rostersOf(post string) []history.Source {
	var author string
	w.record(func() { author = w.history.Posts[post].Author })
	return []history.Source{
		{Kind: history.OfReactions, Name: post},
		{Kind: history.OfCount, Name: post},
		{Kind: history.OfNotifications, Name: author},
	}
}

func (w *workload) readRosterEverywhere(ctx context.Context, source history.Source) {
	w.askAll(ctx, get(rosterPath(source)), func(r reply) { w.noteRoster(source, r) }, http.StatusOK)
}

// readAllRosters reads each until it has an answer.
func (c *caller) readAllRosters(ctx context.Context) {
	for _, post := range c.targets {
		for _, source := range c.rostersOf(post) {
			if o := c.retry(ctx, get(rosterPath(source)), http.StatusOK); o.ok {
				c.noteRoster(source, o.reply)
			}
		}
	}
}

// markAsRead reads a user's notifications through one node, marks them through another, and looks at them on all.
func (c *caller) markAsRead(ctx context.Context) {
	source := history.Source{Kind: history.OfNotifications, Name: pick(c.random, c.notified())}
	page := c.retry(ctx, get(rosterPath(source)), http.StatusOK)
	if !page.ok {
		return
	}
	o := c.retry(ctx, request{
		method: http.MethodPost,
		path:   "/v1/users/" + source.Name + "/notifications/read",
		body:   object{"cursor": c.noteRoster(source, page.reply)},
	}, http.StatusOK)
	marker := history.Marker{Page: history.Span{Sent: page.asked, Acked: page.got}, Span: o.span()}
	c.record(func() { c.history.Markers[source.Name] = append(c.history.Markers[source.Name], marker) })
	c.readRosterEverywhere(ctx, source)
}
