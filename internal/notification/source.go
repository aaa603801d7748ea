package notification

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
)

// source returns the first acts of some types that are addressed to a user, in a span and in its order. They are fewer
// than limit only at its end. It says where to look, never what to show.
type source func(ctx context.Context, which *selection, span eventlog.Span, limit int) ([]act, error)

// selection narrows what a source reads. It saves work, and a source may pass over it.
type selection struct {
	// only is the one group that is wanted, if its Type is set.
	only Group
	// The span that is read lies within each of exceptGroups.
	exceptGroups []Group
	exceptActors []string
}

// sources returns those that have a type which is wanted.
func (in *inbox) sources() (wanted []source) {
	if in.wants(Reply) || in.wants(Quote) || in.wants(Mention) {
		wanted = append(wanted, in.readAnswers)
	}
	for _, t := range []Type{Reaction, Repost, Follow, FollowRequest, FollowAccepted} {
		if in.wants(t) {
			wanted = append(wanted, in.sourceOf(t))
		}
	}
	return wanted
}

func (in *inbox) sourceOf(t Type) source {
	switch t {
	case Reaction:
		return in.readReactions
	case Repost:
		return in.readReposts
	case Follow:
		return in.relationSource(t, in.Users.NewFollowers)
	case FollowRequest:
		return in.relationSource(t, in.Users.NewRequests)
	case FollowAccepted:
		return in.relationSource(t, in.Users.Approvals)
	default:
		return in.readAnswers
	}
}

// readAnswers reads replies, quotes and mentions together, so that a post which is several of them comes once.
func (in *inbox) readAnswers(ctx context.Context, which *selection, span eventlog.Span, limit int) (_ []act, err error) {
	if in.mentions == nil {
		if in.mentions, err = in.viewer.Mentions(ctx); err != nil {
			return nil, err
		}
	}
	var feeds []poststore.Feed
	for _, author := range in.viewer.Authors() {
		feeds = append(feeds, poststore.AnswersFeed(author))
	}
	for _, window := range in.mentions {
		feeds = append(feeds, window.Feed)
	}
	posts, err := in.Posts.Addressed(ctx, poststore.Addressed{In: feeds, NotBy: which.exceptActors}, span, limit)
	acts := make([]act, len(posts))
	for i := range posts {
		p := &posts[i]
		acts[i] = act{typ: in.typeOf(p), key: p.Key, actor: p.Author, post: p.ID, written: p}
	}
	return acts, err
}

func (in *inbox) reposts(which *selection) poststore.Addressed {
	q := poststore.Addressed{NotBy: which.exceptActors}
	for _, author := range in.viewer.Authors() {
		q.In = append(q.In, poststore.RepostedFeed(author))
	}
	if which.only.Type != "" {
		q.AlsoIn = poststore.ActFeed(poststore.Repost, which.only.target)
	}
	for _, g := range which.exceptGroups {
		q.NotIn = append(q.NotIn, poststore.ActFeed(poststore.Repost, g.target))
	}
	return q
}

func (in *inbox) readReposts(ctx context.Context, which *selection, span eventlog.Span, limit int) ([]act, error) {
	posts, err := in.Posts.Addressed(ctx, in.reposts(which), span, limit)
	return repostActs(posts), err
}

func repostActs(posts []poststore.Stored) []act {
	acts := make([]act, len(posts))
	for i := range posts {
		p := &posts[i]
		acts[i] = act{typ: Repost, key: p.Key, actor: p.Author, post: p.RepostOf, written: p}
	}
	return acts
}

func (in *inbox) received(which *selection) reactions.List {
	list := reactions.Notifying(in.viewer.Authors()).NotBy(which.exceptActors)
	if which.only.Type != "" {
		list = list.Among(reactions.ToPost(which.only.target, which.only.Kind))
	}
	except := make([]reactions.List, len(which.exceptGroups))
	for i, g := range which.exceptGroups {
		except[i] = reactions.ToPost(g.target, g.Kind)
	}
	return list.Less(except...)
}

func (in *inbox) readReactions(ctx context.Context, which *selection, span eventlog.Span, limit int) ([]act, error) {
	found, err := in.Reactions.Read(ctx, in.received(which), span, limit)
	acts := make([]act, len(found))
	for i, r := range found {
		acts[i] = act{typ: Reaction, key: r.Key, actor: r.User, post: r.Post, kind: r.Kind}
	}
	return acts, err
}

type relationLister func(ctx context.Context, user string, span eventlog.Span, limit int) ([]graph.Relation, error)

func (in *inbox) relationSource(t Type, list relationLister) source {
	return func(ctx context.Context, which *selection, span eventlog.Span, limit int) ([]act, error) {
		if len(which.exceptGroups) > 0 {
			return nil, nil // one group has all the follows of its period
		}
		found, err := list(ctx, in.viewer.User(), span, limit)
		acts := make([]act, len(found))
		for i, r := range found {
			acts[i] = act{typ: t, key: r.Since, actor: r.Other.Name()}
		}
		return acts, err
	}
}

// count returns how many acts of a group the filter admits in a span, and reads as few of them as it can.
func (in *inbox) count(ctx context.Context, g Group, span eventlog.Span) (count int, err error) {
	which := &selection{only: g, exceptActors: append(in.viewer.Excluded(), in.viewer.Authors()...)}
	switch g.Type {
	case Reaction:
		// Those of users who are hidden or erased are withheld by their store.
		return in.Reactions.Total(ctx, in.received(which), span)
	case Repost:
		count, unsure, err := in.Posts.CountAddressed(ctx, in.reposts(which), span)
		for _, a := range repostActs(unsure) {
			verdict, err := in.admit(ctx, &a)
			if err != nil {
				return 0, err
			}
			if verdict == admitted {
				count++
			}
		}
		return count, err
	default:
		for r := in.newReader(in.sourceOf(g.Type), g, span); ; count++ {
			_, found, err := r.next(ctx)
			if !found {
				return count, err
			}
		}
	}
}
