package network

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// The collections of Bluesky's records that are read.
const (
	BlueskyPosts    = "app.bsky.feed.post"
	BlueskyReposts  = "app.bsky.feed.repost"
	BlueskyFollows  = "app.bsky.graph.follow"
	BlueskyLikes    = "app.bsky.feed.like"
	BlueskyProfiles = "app.bsky.actor.profile"
)

// jetstreamFrame is a frame of either version. Version 2 wraps its event in "payload", with the commit's fields at
// the top.
type jetstreamFrame struct {
	Type    string          `json:"$type"`
	Payload *jetstreamFrame `json:"payload"`
	DID     string          `json:"did"`
	Micros  count           `json:"time_us"`
	Time    string          `json:"time"`
	Kind    string          `json:"kind"`
	jetstreamCommit
	Commit  *jetstreamCommit `json:"commit"`
	Account *struct {
		Active bool     `json:"active"`
		Status string   `json:"status"`
		Time   verbatim `json:"time"`
	} `json:"account"`
	Sync *struct {
		Rev string `json:"rev"`
	} `json:"sync"`

	Error   string `json:"error"`
	Name    string `json:"name"`
	Message string `json:"message"`
}

type jetstreamCommit struct {
	Rev        verbatim       `json:"rev"`
	Operation  string         `json:"operation"`
	Collection string         `json:"collection"`
	Key        string         `json:"rkey"`
	Record     jsontext.Value `json:"record"`
}

func (d *Decoder) jetstream(data []byte) error {
	var frame jetstreamFrame
	if err := unmarshal(data, &frame); err != nil {
		return err
	}
	f := cmp.Or(frame.Payload, &frame)
	commit := cmp.Or(f.Commit, &f.jetstreamCommit)
	var e Event
	at := parseTime(f.Time)
	if micros := f.Micros.orZero(); micros > 0 {
		at = time.UnixMicro(micros).UTC()
	}
	switch {
	case f.Type == "" && f.Kind == "":
		return errors.New(`"kind" is missing`)
	case f.Error != "" || f.Name != "":
		e.Notice = cmp.Or(f.Error, f.Name) + ": " + f.Message
	case f.Sync != nil && len(f.DID)+len(f.Sync.Rev) <= input.MaxIDBytes:
		d.resyncs.begin(f.DID, f.Sync.Rev, at)
	case f.Account == nil && commit.Operation == "":
	case !strings.HasPrefix(f.DID, "did:") || strings.Contains(f.DID, "/"):
		return errors.New(`"did" is missing, or is not a DID`)
	case f.Account != nil:
		e = Event{Kind: accountKind(f.Account.Active, f.Account.Status), Reason: Inactive, ID: f.DID}
		if relayed := parseTime(f.Account.Time); !relayed.IsZero() {
			e.Revision = relayed.UnixMicro()
		}
	default:
		e = commit.event(f.DID, at, &d.budget)
		e.Original = data
		e.Revision = revisionMicros(string(commit.Rev))
		e.Historic = e.Kind == Posted && d.resyncs.isOld(f.DID, string(commit.Rev), at, e.Post.CreatedAt)
	}
	if !at.IsZero() {
		e.Micros = at.UnixMicro()
	}
	e.Revision = cmp.Or(e.Revision, e.Micros)
	d.emit(e)
	return nil
}

func accountKind(active bool, status string) Kind {
	switch {
	case active:
		return UserUnhidden
	case status == "deleted":
		return UserErased
	case status == "desynchronized" || status == "throttled":
		return Skipped // trouble between servers, and no judgement on the account
	}
	return UserHidden
}

func (c *jetstreamCommit) event(did string, at time.Time, budget *memoryBudget) Event {
	if c.Collection == BlueskyProfiles {
		return c.profileEvent(did)
	}
	if c.Collection == BlueskyLikes {
		return c.likeEvent(did)
	}
	if c.Collection != BlueskyPosts && c.Collection != BlueskyReposts && c.Collection != BlueskyFollows {
		return Event{}
	}
	uri := "at://" + did + "/" + c.Collection + "/" + c.Key
	switch {
	case c.Key == "":
		return Event{Kind: Broken, Err: errors.New(`"rkey" is missing`)}
	case c.Operation == "delete" && c.Collection == BlueskyFollows:
		return Event{Kind: Unfollowed, ID: did, Alias: uri}
	case c.Operation == "delete":
		return Event{Kind: Deleted, ID: uri}
	case c.Operation != "create" && c.Operation != "update":
		return Event{}
	case c.Record.Kind() != '{':
		return Event{Kind: Broken, Err: errors.New(`"record" is missing`)}
	case c.Collection == BlueskyFollows:
		var follow struct {
			Subject string `json:"subject"`
		}
		if unmarshal(c.Record, &follow) != nil || !strings.HasPrefix(follow.Subject, "did:") {
			return Event{Kind: Broken, Err: errors.New(`the follow's "subject" is not a DID`)}
		}
		return Event{Kind: Followed, ID: did, Target: follow.Subject, Alias: uri}
	}
	var record blueskyRecord
	if err := unmarshal(c.Record, &record); err != nil {
		return Event{Kind: Broken, Err: err}
	}
	p := &post.Post{ID: uri, Author: post.Author{ID: did}, CreatedAt: cmp.Or(parseTime(record.CreatedAt), at)}
	if c.Collection == BlueskyPosts {
		p.URL = "https://bsky.app/profile/" + did + "/post/" + c.Key
		// Each picture's URL repeats the DID.
		if err := input.CheckID("the id", did); err != nil {
			return Event{Kind: Broken, Err: err}
		}
		record.fill(p, budget)
	} else {
		p.RepostOf = record.Subject.ref()
		if p.RepostOf == nil {
			return Event{Kind: Broken, Err: errors.New(`the repost has no "subject"`)}
		}
	}
	if c.Operation == "update" {
		p.Version = EditVersion(at)
		p.EditedAt = at
		return Event{Kind: Edited, Post: p}
	}
	return Event{Kind: Posted, Post: p}
}

// likeEvent skips the likes of anything but a post, such as a feed.
func (c *jetstreamCommit) likeEvent(did string) Event {
	var like struct {
		Subject struct {
			URI string `json:"uri"`
		} `json:"subject"`
	}
	switch {
	case c.Key == "":
		return Event{Kind: Broken, Err: errors.New(`"rkey" is missing`)}
	case c.Operation == "delete":
		return Event{Kind: Unliked, ID: did, Alias: c.Key}
	case c.Operation != "create", unmarshal(c.Record, &like) != nil,
		!strings.Contains(like.Subject.URI, "/"+BlueskyPosts+"/"):
		return Event{}
	}
	return Event{Kind: Liked, ID: did, Target: like.Subject.URI, Alias: c.Key}
}

// profileEvent reads the labels of an account, which is where "!no-unauthenticated" and "bot" are set. A profile that
// was deleted has none.
func (c *jetstreamCommit) profileEvent(did string) Event {
	var profile struct {
		Labels jsontext.Value `json:"labels"`
	}
	if c.Key != "self" || c.Operation != "delete" && unmarshal(c.Record, &profile) != nil {
		return Event{}
	}
	return Event{Kind: UserLabeled, ID: did, Labels: selfLabels(profile.Labels)}
}
