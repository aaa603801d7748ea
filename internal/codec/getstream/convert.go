package getstream

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/post"
)

// Output is what a record becomes.
type Output struct {
	// Line is for the import of the record's phase: of users, follows, posts or reactions. It is nil if there is none.
	Line []byte
	// Settings are lines for an import of users, which must be in force before Line is sent.
	Settings [][]byte
	// Lost says, in the plural, what is not carried over: the record, or parts of it.
	Lost []string
}

func (o *Output) set(line native.UserLine) { o.Settings = append(o.Settings, encode(&line)) }

func (o *Output) loseIf(lost bool, what string) {
	if lost && !slices.Contains(o.Lost, what) {
		o.Lost = append(o.Lost, what)
	}
}

// skip leaves a whole record behind.
func (o *Output) skip(what string) error {
	o.Lost = []string{what}
	return nil
}

// Convert converts a record. All of the input must have been read, and the records of earlier phases converted.
func (c *Converter) Convert(r *Record) (out Output, err error) {
	switch {
	case r.Type == "user":
		err = convertAs(r, &out, c.convertUser)
	case r.V2 && r.Type == "add_activities":
		var a activity
		if a, err = decodeActivityV2(r); err == nil {
			err = c.convertActivity(&a, &out)
		}
	case r.V2 && r.Type == "follow":
		err = convertAs(r, &out, func(target *name, out *Output) error {
			return c.convertFollow(&follow{Source: name(r.Feed), Target: *target}, out)
		})
	case r.V2 && r.Type == "reaction":
		err = convertAs(r, &out, c.convertReactionV2)
	case r.Type == "feed" || r.Type == "feed_group":
		err = convertAs(r, &out, c.convertFeed)
	case r.Type == "follow":
		err = convertAs(r, &out, c.convertFollow)
	case r.Type == "activity":
		err = convertAs(r, &out, c.convertActivity)
	case r.Type == "comment":
		err = convertAs(r, &out, c.convertComment)
	case r.Type == "reaction":
		err = convertAs(r, &out, c.convertReaction)
	case r.Type == "bookmark":
		err = convertAs(r, &out, func(b *reaction, out *Output) error {
			b.Type = "bookmark"
			return c.convertReaction(b, out)
		})
	case slices.Contains([]string{"feed_view", "collection", "object", "poll", "poll_vote"}, r.Type):
		err = out.skip("records of the type " + r.Type)
	default:
		err = fmt.Errorf("there is no type of record %s", input.Quote(r.Type))
	}
	return out, err
}

func convertAs[T any](r *Record, out *Output, convert func(*T, *Output) error) error {
	value, err := decode[T](r.Data)
	if err != nil {
		return err
	}
	return convert(&value, out)
}

func (c *Converter) convertFeed(f *feed, out *Output) error {
	out.loseIf(f.Name != "" || f.Description != "" || len(f.Custom) > 0, "names, descriptions and custom fields of feeds")
	out.loseIf(!isEmpty(f.Ranking) || !isEmpty(f.Aggregation) || !isEmpty(f.Selectors),
		"rankings, aggregations and selectors of feed groups")
	fid := name(f.fid())
	if _, hasOwn := c.feeds[f.fid()]; !hasOwn && f.CreatedBy == "" {
		return nil // it is a group
	}
	c.declare(fid, out)
	if c.accessOf(fid) == restricted && c.placeOf(fid, "") == named {
		out.loseIf(true, "members of private feeds, which GetStream's files lack: their followers become members")
	}
	return nil
}

func (c *Converter) convertUser(u *user, out *Output) error {
	if u.ID == "" {
		return errors.New(`a user needs "id"`)
	}
	id := string(u.ID)
	if !u.DeletedAt.IsZero() || !u.DeactivatedAt.IsZero() {
		out.set(native.UserLine{Type: native.HiddenUserLine, User: id})
	}
	if !u.DeletedAt.IsZero() {
		return out.skip("profiles of deleted users, who are hidden")
	}
	for kind, targets := range map[native.LineType][]name{native.BlockLine: u.Blocked, native.MuteLine: u.Muted} {
		for _, target := range targets {
			out.set(native.UserLine{Type: kind, User: id, Target: string(target)})
		}
	}
	custom := u.Custom
	if custom == nil {
		custom = u.Data
	}
	profile := post.Author{
		ID:        id,
		Name:      cmp.Or(u.Name, custom.take("name")),
		AvatarURL: cmp.Or(u.Image, custom.take("image", "profileImage", "avatar_url")),
		Bio:       custom.take("bio"),
		Meta:      custom.encode(),
	}
	out.loseIf(!isEmpty(u.Teams) || u.Role != "" && u.Role.keyword() != "user", "roles and teams of users")
	out.Line = encode(&native.UserLine{Type: native.ProfileLine, User: id, Profile: encode(&profile)})
	return nil
}

type followLine struct {
	Follower string `json:"follower"`
	Followed string `json:"followed,omitempty"`
	Feed     string `json:"feed,omitempty"`
	Status   string `json:"status"`
}

func (c *Converter) convertFollow(f *follow, out *Output) error {
	group, follower, _ := strings.Cut(string(f.Source), ":")
	_, followed, _ := strings.Cut(string(f.Target), ":")
	line := followLine{Follower: follower, Status: cmp.Or(f.Status.keyword(), "accepted")}
	switch target := c.placeOf(f.Target, ""); {
	case follower == "" || followed == "":
		return errors.New(`a follow needs a source and a target, each a group and an id, as in "user:ada"`)
	case line.Status == "rejected":
		return out.skip("follows that were rejected")
	case c.accessOf(f.Source) == deleted || c.accessOf(f.Target) == deleted:
		return out.skip("follows by or of deleted feeds")
	case !slices.Contains(c.TimelineGroups, group) && !slices.Contains(c.UserGroups, group):
		return out.skip("follows by feeds that are no user's timeline (see --timeline-group)")
	case target == inbox:
		return out.skip("follows of timelines and of notification feeds")
	case target == named && line.Status == "pending":
		return out.skip("requests to follow a feed that is no user's")
	case target == named:
		line.Feed = string(f.Target)
	default:
		line.Followed = followed
	}
	c.declare(f.Target, out)
	out.loseIf(len(f.Custom) > 0, "custom fields of follows")
	out.Line = encode(&line)
	return nil
}

func (c *Converter) convertReaction(r *reaction, out *Output) error {
	target := cmp.Or(r.Comment, r.Object, r.Activity)
	if r.User == "" || target == "" || r.Type == "" {
		return errors.New(`a reaction needs "user_id", "activity_id" and "type"`)
	}
	if c.audiences[target].nobody || c.audiences[r.Activity].nobody {
		return out.skip("reactions to what is not carried over")
	}
	out.loseIf(len(r.Custom) > 0, "custom fields of reactions and bookmarks")
	out.loseIf(r.Folder != "", "folders of bookmarks")
	out.Line = tabular.AppendReaction(nil, &tabular.Reaction{
		Post:      string(target),
		User:      string(r.User),
		Kind:      string(r.Type),
		CreatedAt: r.CreatedAt.Time,
	})
	return nil
}
