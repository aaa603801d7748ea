package notification

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

// act is one thing that someone did, which may notify a user.
type act struct {
	typ   Type
	key   eventlog.SortKey
	actor string
	// post is the one that its notification shows, and kind is a reaction's.
	post, kind string
	// written is the actor's own reply, quote, mention or repost.
	written *poststore.Stored
	// group is set by admit.
	group Group
}

// inbox is one user's notifications, for one request on one goroutine.
type inbox struct {
	*Service
	viewer *timeline.Viewer
	// types are those that are wanted. Without any, all are.
	types []Type
	// newest is the key up to which every act is stored.
	newest eventlog.SortKey
	// mentions is loaded when it is first needed.
	mentions []timeline.FeedWindow
	// ownPosts caches the key of each post that acts were aimed at. It is zero unless that is the user's, and may be shown.
	ownPosts map[string]eventlog.SortKey
}

func (s *Service) open(ctx context.Context, user string, types []Type) (in *inbox, err error) {
	in = &inbox{Service: s, types: types, ownPosts: map[string]eventlog.SortKey{}}
	if in.newest, err = s.Timelines.Newest(ctx); err != nil {
		return nil, err
	}
	if err := s.Stage.Available(); err != nil {
		return nil, err
	}
	if stored := s.Shared.Position(); s.Stage.Position() < stored {
		if err := s.Stage.Sync(ctx, stored); err != nil {
			return nil, err
		}
	}
	in.viewer, err = s.Timelines.Viewer(ctx, user)
	return in, err
}

func (in *inbox) wants(t Type) bool {
	return t != "" && (len(in.types) == 0 || slices.Contains(in.types, t))
}

// verdict is the filter's answer. A refusal says how much else it goes for.
type verdict uint8

const (
	admitted verdict = iota
	notThisAct
	notThisActor
	notThisGroup
)

// admit is the one filter. It decides whether an act notifies the user now, and sets its group.
func (in *inbox) admit(ctx context.Context, a *act) (verdict, error) {
	if !in.wants(a.typ) {
		return notThisAct, nil
	}
	heard, err := in.hears(ctx, a.actor)
	if err != nil || !heard {
		return notThisActor, err
	}
	if a.written != nil {
		visible, err := in.viewer.MaySee(ctx, a.written.ID, &a.written.Header)
		if err != nil || !visible {
			return notThisAct, err
		}
	}
	if a.typ != Reaction && a.typ != Repost {
		a.group = groupOf(a, 0)
		return admitted, nil
	}
	origin, err := in.keyOfOwn(ctx, a.post)
	if err != nil || origin == 0 {
		a.group = Group{Type: a.typ, Kind: a.kind, target: a.post, before: eventlog.MaxKey}
		return notThisGroup, err
	}
	a.group = groupOf(a, origin)
	return admitted, nil
}

// hears reports whether the user is told of anything that an actor does.
func (in *inbox) hears(ctx context.Context, actor string) (bool, error) {
	if in.viewer.Owns(actor) || in.viewer.Blocks(actor) || in.viewer.Mutes(actor) {
		return false, nil
	}
	isGone, err := in.viewer.IsGone(ctx, actor)
	return !isGone, err
}

func (in *inbox) keyOfOwn(ctx context.Context, id string) (eventlog.SortKey, error) {
	if key, known := in.ownPosts[id]; known {
		return key, nil
	}
	stored, err := in.Posts.FindHeader(ctx, id)
	visible := false
	if err == nil && in.viewer.Owns(stored.Author) {
		visible, err = in.viewer.MaySee(ctx, id, &stored.Header)
	}
	if !visible {
		stored.Key = 0
	}
	in.ownPosts[id] = stored.Key
	return stored.Key, err
}

// typeOf returns the one way in which a post is addressed to the user, or nothing.
func (in *inbox) typeOf(p *poststore.Stored) Type {
	reply := p.Targets[poststore.Reply]
	quote := p.Targets[poststore.Quote]
	isReply := in.viewer.Owns(reply.Author)
	isQuote := in.viewer.Owns(quote.Author)
	switch {
	case isReply && !reply.Refused:
		return Reply
	case isQuote && !quote.Refused:
		return Quote
	case isReply || isQuote:
		return ""
	case slices.ContainsFunc(in.mentions, func(w timeline.FeedWindow) bool { return w.Lists(p) }):
		return Mention
	}
	return ""
}
