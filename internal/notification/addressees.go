package notification

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/post"
)

// addresseesOf returns the users whom an event may notify, perhaps twice, and a type that has the same source as it.
func (p *pusher) addresseesOf(ctx context.Context, e *eventlog.Event) (t Type, users []string, err error) {
	var authors []string
	switch e.Kind {
	case graph.RelationChanged:
		return addresseeOfRelation(e)
	case reactions.Reacted:
		t = Reaction
		author, err := p.Posts.AuthorOf(ctx, string(e.ID))
		if err != nil {
			return t, nil, err
		}
		authors = []string{author}
	default:
		if t, authors, err = p.addresseesOfPost(ctx, e); err != nil {
			return t, nil, err
		}
	}
	for _, author := range authors {
		if author == "" {
			continue
		}
		owner, err := p.Users.Owner(ctx, author)
		if err != nil {
			return t, nil, err
		}
		users = append(users, owner)
	}
	return t, users, nil
}

func addresseeOfRelation(e *eventlog.Event) (Type, []string, error) {
	c, err := graph.DecodeChange(e)
	switch {
	case err != nil || c.End || c.Origin == graph.Imported || c.Target.Kind() != poststore.OfUser:
		return "", nil, err
	case c.Origin == graph.Approved:
		return FollowAccepted, []string{c.Owner}, nil
	case c.Kind == graph.Request:
		return FollowRequest, []string{c.Target.Name()}, nil
	default:
		return Follow, []string{c.Target.Name()}, nil
	}
}

func (p *pusher) addresseesOfPost(ctx context.Context, e *eventlog.Event) (t Type, authors []string, err error) {
	h, err := poststore.DecodeHeader(e.Header)
	if err != nil {
		return t, nil, err
	}
	if h.RepostOf != "" {
		return Repost, []string{h.Targets[poststore.Repost].Author}, nil
	}
	authors = []string{h.Targets[poststore.Reply].Author, h.Targets[poststore.Quote].Author}
	if len(h.Mentions) == 0 {
		return Reply, authors, nil
	}
	// The header has the names in lower case, and an id need not be.
	var written post.Post
	if err := p.decoder.DecodeStored(e.Body, &written); err != nil {
		return t, nil, fmt.Errorf("reading a post in the log: %w", err)
	}
	for _, name := range written.Mentions {
		if !slices.Contains(h.Mentions, strings.ToLower(name)) {
			continue
		}
		named, err := p.usersNamed(ctx, name, e.Key)
		if err != nil {
			return t, nil, err
		}
		authors = append(authors, named...)
	}
	return Reply, authors, nil
}

// usersNamed returns whom a mention at a key is for. Any name may be the id of a user who has no profile, so it is taken
// for one only if it is nobody else's.
func (p *pusher) usersNamed(ctx context.Context, name string, key eventlog.SortKey) (users []string, err error) {
	lower := strings.ToLower(name)
	tenures, err := p.Users.TenuresOfHandle(ctx, lower)
	if err != nil {
		return nil, err
	}
	if holder := tenures.HolderAt(key); holder != "" {
		users = append(users, holder)
	}
	profiles, err := p.Users.Profiles(ctx, []string{name, lower})
	for id := range profiles {
		users = append(users, id)
	}
	if len(users) == 0 {
		users = append(users, name)
	}
	return users, err
}
