package getstream

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Version 2's records are turned into version 3's, and then converted as those are.

type activityV2 struct {
	ID        name           `json:"id"`
	ForeignID name           `json:"foreign_id"`
	Actor     jsontext.Value `json:"actor"`
	Verb      string         `json:"verb"`
	Object    jsontext.Value `json:"object"`
	Time      moment         `json:"time"`
	// Origin is the feed that a copy in a follower's feed came from.
	Origin name   `json:"origin"`
	To     []name `json:"to"`
	Others fields `json:",embed"` //nolint:staticcheck // the JSON library has this option
}

// textFields are where apps keep a text, for which version 2 has no field.
var textFields = []string{"text", "message", "tweet", "content", "body", "caption", "comment"}

// enrichments are what the API adds to an activity. They hold only some of its reactions.
var enrichments = []string{"reaction_counts", "latest_reactions", "latest_reactions_extra", "own_reactions", "score"}

func decodeActivityV2(r *Record) (activity, error) {
	old, err := decode[activityV2](r.Data)
	if err != nil {
		return activity{}, err
	}
	a := activity{Type: old.Verb, foreignID: old.ForeignID, hasReactions: !isEmpty(old.Others["reaction_counts"])}
	a.isCopy = r.Feed != ""
	if a.User, err = actorOf(old.Actor); err != nil {
		return a, err
	}
	for _, field := range enrichments {
		delete(old.Others, field)
	}
	if isEmpty(old.Others["target"]) {
		delete(old.Others, "target")
	}
	a.ID = cmp.Or(old.ID, old.ForeignID)
	if a.ID == "" {
		a.ID = derivedID(encode(&old))
	}
	a.CreatedAt = old.Time
	a.Text = old.Others.take(textFields...)
	if image := old.Others.take("image", "image_url"); image != "" {
		a.Attachments = []attachment{{ImageURL: image}}
	}
	a.Custom = old.Others.with("object", old.Object).with("foreign_id", encode(old.ForeignID))
	// Without a feed, it is taken to be from the actor's own.
	a.FIDs = []name{cmp.Or(old.Origin, name(r.Feed), ownFeed)}
	for _, target := range old.To {
		fid, _, _ := strings.Cut(string(target), " ") // a token may follow
		a.FIDs = append(a.FIDs, name(fid))
	}
	return a, nil
}

// derivedID returns an id for a record that has none, which is the same in a second import.
func derivedID(record []byte) name {
	sum := sha256.Sum256(record)
	return name("getstream:" + hex.EncodeToString(sum[:12]))
}

// actorOf reads "ada", a reference such as "SU:ada" or "user:ada", or the user that the API has put in its place.
func actorOf(actor jsontext.Value) (name, error) {
	if actor.Kind() == '{' {
		enriched, err := decode[user](actor)
		return enriched.ID, err
	}
	id, err := decode[name](actor)
	if err != nil || id == "" {
		return "", errors.New(`an activity needs "actor", as text or as a user`)
	}
	if prefix, rest, _ := strings.Cut(string(id), ":"); rest != "" && (prefix == "SU" || strings.EqualFold(prefix, "user")) {
		return name(rest), nil
	}
	return id, nil
}

// reactionV2 is also version 2's comment.
type reactionV2 struct {
	ID        name   `json:"id"`
	Kind      name   `json:"kind"`
	User      name   `json:"user_id"`
	Activity  name   `json:"activity_id"`
	ForeignID name   `json:"activity_foreign_id"`
	Parent    name   `json:"parent"`
	Data      fields `json:"data"`
	CreatedAt moment `json:"created_at"`
	DeletedAt moment `json:"deleted_at"`
}

func (r *reactionV2) isComment() bool { return r.Kind.keyword() == "comment" }

func (c *Converter) activityOf(r *reactionV2) name {
	return cmp.Or(r.Activity, c.foreignIDs[r.ForeignID], r.ForeignID)
}

func (c *Converter) commentOf(r *reactionV2) comment {
	id := cmp.Or(r.ID, derivedID(encode(r)))
	text := r.Data.take(textFields...)
	return comment{Object: c.activityOf(r), content: content{
		ID:        id,
		User:      r.User,
		Parent:    r.Parent,
		Text:      text,
		Custom:    r.Data,
		CreatedAt: r.CreatedAt,
		DeletedAt: r.DeletedAt,
	}}
}

func (c *Converter) convertReactionV2(r *reactionV2, out *Output) error {
	switch {
	case r.isComment():
		return c.convertComment(new(c.commentOf(r)), out)
	case !r.DeletedAt.IsZero():
		return out.skip("reactions that were deleted")
	}
	return c.convertReaction(&reaction{
		User:      r.User,
		Activity:  c.activityOf(r),
		Comment:   r.Parent,
		Type:      r.Kind,
		Custom:    r.Data,
		CreatedAt: r.CreatedAt,
	}, out)
}
