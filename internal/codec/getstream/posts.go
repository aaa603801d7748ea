package getstream

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// postOf returns what activities and comments have in common.
func (c *Converter) postOf(from *content, out *Output) post.Post {
	p := post.Post{
		ID:        string(from.ID),
		Author:    post.Author{ID: string(from.User)},
		Text:      from.Text,
		CreatedAt: cmp.Or(from.CreatedAt.Time, from.UpdatedAt.Time, c.Now).UTC(),
		EditedAt:  from.EditedAt.UTC(),
		Meta:      from.Custom.encode(),
	}
	for _, user := range from.Mentioned {
		p.Mentions = append(p.Mentions, string(user))
	}
	for _, a := range from.Attachments {
		url := cmp.Or(a.AssetURL, a.ImageURL, a.ThumbURL)
		out.loseIf(url == "", "attachments without a URL")
		if url == "" {
			continue
		}
		media := post.Media{Type: a.Type.keyword(), URL: url, ThumbnailURL: a.ThumbURL, Meta: a.Custom.encode()}
		if a.AssetURL == "" {
			media.Type = cmp.Or(media.Type, "image")
		} else {
			media.ThumbnailURL = cmp.Or(a.ThumbURL, a.ImageURL)
		}
		p.Media = append(p.Media, media)
	}
	return p
}

// leaveOut skips an activity or a comment, and so all that is under it.
func (c *Converter) leaveOut(id name, out *Output, what string) error {
	c.audiences[id] = audience{nobody: true}
	return out.skip(what)
}

func (c *Converter) convertActivity(a *activity, out *Output) error {
	visibility := cmp.Or(a.Visibility.keyword(), "public")
	isRepost := a.Parent != "" && a.Text == "" && len(a.Attachments) == 0
	parent := c.audiences[a.Parent]
	switch {
	case a.ID == "" || a.User == "" || len(a.FIDs) == 0:
		c.audiences[a.ID] = audience{nobody: a.ID != ""}
		return errors.New(`an activity needs "id", "user_id" and "fids"`)
	case !a.DeletedAt.IsZero():
		return c.leaveOut(a.ID, out, "activities that were deleted")
	case !a.ExpiresAt.IsZero():
		return c.leaveOut(a.ID, out, "activities that expire")
	case visibility != "public":
		return c.leaveOut(a.ID, out, "activities that are private, or visible by a tag")
	case isRepost && (parent.nobody || parent.feeds != nil || parent.account != ""):
		return c.leaveOut(a.ID, out, "shares of activities that are not public")
	}
	to, feeds := c.placeActivity(a, out)
	if to.nobody {
		if a.isCopy {
			return out.skip("activities that were added straight to timelines or notification feeds")
		}
		return c.leaveOut(a.ID, out, "activities that are only in timelines, notification feeds, deleted feeds or private users' feeds")
	}
	if to.feeds != nil || to.account != "" {
		c.audiences[a.ID] = to
	}
	out.loseIf(!isEmpty(a.Poll), "polls: meta.poll_id names each")
	out.loseIf(!isEmpty(a.Collections), "collections: meta.collection_refs names each")
	out.loseIf(a.hasReactions, "counts of reactions: import the reactions themselves")
	a.Custom = a.Custom.with("filter_tags", a.FilterTags).with("interest_tags", a.InterestTags).
		with("poll_id", a.Poll).with("collection_refs", a.Collections)
	p := c.postOf(&a.content, out)
	p.Feeds = feeds
	if to.feeds != nil {
		p.Visibility = post.Followers
	}
	if a.Type != "post" {
		p.Type = a.Type
	}
	if a.Location != nil {
		p.Geo = &post.Point{Lat: a.Location.Lat, Lon: a.Location.Lng}
	}
	if isRepost {
		p.RepostOf = &post.Ref{ID: string(a.Parent)}
		c.reposts[a.ID] = cmp.Or(c.reposts[a.Parent], a.Parent)
	} else if a.Parent != "" {
		p.QuoteOf = &post.Ref{ID: string(a.Parent)}
	}
	out.Line = encode(&p)
	return nil
}

func (m *comment) isDeleted() bool {
	return !m.DeletedAt.IsZero() || m.Status.keyword() == "deleted" || m.Status.keyword() == "removed"
}

func (c *Converter) convertComment(m *comment, out *Output) error {
	status := cmp.Or(m.Status.keyword(), "active")
	// A repost shows its original, with that one's replies.
	object := cmp.Or(c.reposts[m.Object], m.Object)
	to := c.audiences[object]
	switch {
	case m.ID == "" || m.User == "" || m.Object == "":
		return errors.New(`a comment needs "id", "user_id" and "object_id"`)
	case m.isDeleted():
		return c.leaveOut(m.ID, out, "comments that were deleted")
	case status != "active" && status != "hidden":
		return fmt.Errorf("the status %s is none of active, deleted, removed or hidden", input.Quote(status))
	case cmp.Or(m.ObjectType.keyword(), "activity") != "activity":
		return c.leaveOut(m.ID, out, "comments on anything but an activity")
	case to.nobody:
		return c.leaveOut(m.ID, out, "comments on what is not carried over")
	case to.feeds == nil && to.account != "" && to.account != m.User && !c.PublicComments:
		return c.leaveOut(m.ID, out, "comments under private accounts' activities, which would be public (see --public-comments)")
	case status == "hidden":
		out.set(native.UserLine{Type: native.HiddenPostLine, Post: string(m.ID)})
	}
	p := c.postOf(&m.content, out)
	p.ReplyTo = &post.Ref{ID: string(cmp.Or(c.livingComment(m.Parent), object))}
	p.ConversationID = string(object)
	if to.feeds != nil {
		p.Visibility = post.Followers
		p.Feeds = to.feeds
	}
	out.Line = encode(&p)
	return nil
}

// livingComment returns a comment or, if that was deleted, the nearest above it that was not. It is empty at the top.
func (c *Converter) livingComment(id name) name {
	for range len(c.deletedComments) + 1 { // the parents of a damaged file may go round
		parent, isDeleted := c.deletedComments[id]
		if !isDeleted {
			return id
		}
		id = parent
	}
	return ""
}
