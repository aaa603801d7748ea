package getstream

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
)

// Phase is a step of an import. Each needs those before it.
type Phase int

// The phases.
const (
	Feeds Phase = iota
	Users
	Follows
	Activities
	// Shares are the activities that have a parent.
	Shares
	Comments
	Reactions

	Phases
)

// Record is one thing in a file.
type Record struct {
	Phase Phase
	// Type is version 3's, or version 2's instruction.
	Type string
	V2   bool
	// Feed is that of version 2's instruction.
	Feed string
	Data []byte
}

// Options say how an app has used GetStream.
type Options struct {
	// UserGroups hold the feeds that a user posts to, and TimelineGroups those that they follow with. The id of such a
	// feed is its user's.
	UserGroups, TimelineGroups []string
	// PublicComments takes others' comments under a private account's activities, which become public replies.
	PublicComments bool
	Now            time.Time
}

// Converter holds what is not public or not imported, and the ids that version 2 gives in two ways.
type Converter struct {
	Options
	// feeds has the access of each declared feed that has its own, and groups that of the others in a group.
	feeds, groups map[string]access
	// declared holds the private feeds whose lines have been given.
	declared map[string]bool
	// audiences are those of the activities and comments that are not public.
	audiences map[name]audience
	// deletedComments gives each its parent, which takes its replies.
	deletedComments map[name]name
	// reposts gives each its original.
	reposts map[name]name
	// foreignIDs gives the id of each activity of version 2 that has both.
	foreignIDs map[name]name
	// moreFeeds has the named feeds that version 2's instructions add an activity to, each on a line of its own.
	moreFeeds map[name][]name
}

// NewConverter returns a converter that has read nothing.
func NewConverter(options Options) *Converter {
	return &Converter{
		Options:         options,
		feeds:           map[string]access{},
		groups:          map[string]access{},
		declared:        map[string]bool{},
		audiences:       map[name]audience{},
		deletedComments: map[name]name{},
		reposts:         map[name]name{},
		foreignIDs:      map[name]name{},
		moreFeeds:       map[name][]name{},
	}
}

var phases = map[string]Phase{
	"user": Users, "follow": Follows, "activity": Activities, "add_activities": Activities, "comment": Comments,
	"reaction": Reactions, "bookmark": Reactions,
}

// Read returns a line's records, and takes note of what others depend on. What is wrong with a record is left for
// Convert to report.
func (c *Converter) Read(data []byte) ([]Record, error) {
	var s input.Scanner
	s.Start(data)
	s.Raw()
	if err := cmp.Or(input.CheckJSON(data), s.Finish()); err != nil {
		return nil, err
	}
	records, err := split(data)
	for i := range records {
		r := &records[i]
		r.Phase = phases[r.Type]
		if r.V2 {
			c.noteV2(r)
		} else if err := c.note(r); err != nil {
			return nil, &UnsafeError{err}
		}
	}
	return records, err
}

// UnsafeError is a feed that cannot be read. It may be private, so nothing must be imported without it.
type UnsafeError struct{ Cause error }

func (e *UnsafeError) Error() string {
	return e.Cause.Error() + "; mend this feed, since it says who may see its activities"
}

func split(data []byte) (records []Record, err error) {
	l, err := decode[line](data)
	items := l.Results
	shared := Record{Type: "add_activities", V2: true}
	switch {
	case err != nil:
		return nil, err
	case l.Verb != nil:
		items = []jsontext.Value{data}
	case l.Results != nil:
	case l.Instruction != "" && l.Data != nil:
		shared = Record{Type: l.Instruction.keyword(), V2: true, Feed: string(l.FeedID)}
		if items = []jsontext.Value{l.Data}; l.Data.Kind() == '[' {
			items, err = decode[[]jsontext.Value](l.Data)
		}
	case l.Type.Kind() == '"' && l.Data.Kind() == '{':
		kind, err := decode[name](l.Type)
		return []Record{{Type: kind.keyword(), Data: l.Data}}, err
	default:
		return nil, errors.New(`the line is none of {"type","data"}, {"instruction","data"} or an activity with a "verb"`)
	}
	for _, item := range items {
		shared.Data = item
		records = append(records, shared)
	}
	return records, err
}

func (c *Converter) note(r *Record) error {
	switch r.Type {
	case "feed", "feed_group":
		f, err := decode[feed](r.Data)
		if err != nil {
			return err
		}
		return c.noteFeed(&f, r.Type == "feed_group")
	case "activity":
		if a, err := decode[content](r.Data); err == nil && a.Parent != "" {
			r.Phase = Shares
		}
	case "comment":
		if m, err := decode[comment](r.Data); err == nil && m.isDeleted() {
			c.deletedComments[m.ID] = m.Parent
		}
	}
	return nil
}

func (c *Converter) noteFeed(f *feed, isGroup bool) error {
	visibility := cmp.Or(f.Visibility, f.DefaultVisibility).keyword()
	group, id, _ := strings.Cut(f.fid(), ":")
	a := restricted
	switch {
	case group == "" || id == "" && !isGroup:
		return errors.New(`a feed needs "fid", or "group_id" and "id"`)
	case !f.DeletedAt.IsZero():
		a = deleted
	case visibility == "":
		return nil
	case visibility == "public" || visibility == "visible":
		a = open
	case !slices.Contains([]string{"followers", "members", "private"}, visibility):
		return fmt.Errorf("the visibility %s is none of public, visible, followers, members or private",
			input.Quote(visibility))
	}
	if isGroup {
		c.groups[group] = a
	} else {
		c.feeds[f.fid()] = a
	}
	return nil
}

func (c *Converter) noteV2(r *Record) {
	switch r.Type {
	case "add_activities":
		a, err := decodeActivityV2(r)
		if err != nil {
			return
		}
		if a.foreignID != "" && a.foreignID != a.ID {
			c.foreignIDs[a.foreignID] = a.ID
		}
		for _, fid := range a.FIDs {
			if c.placeOf(fid, a.User) == named {
				c.moreFeeds[a.ID] = append(c.moreFeeds[a.ID], fid)
			}
		}
	case "reaction":
		if m, err := decode[reactionV2](r.Data); err == nil && m.isComment() {
			r.Phase = Comments
			if !m.DeletedAt.IsZero() {
				c.deletedComments[m.ID] = m.Parent
			}
		}
	}
}
