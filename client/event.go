package client

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/millrace/millrace/post"
)

// Checkpoint is the type of an event that carries only a cursor. The other types are in package post.
const Checkpoint post.EventType = "checkpoint"

// Limit is the type of an event that counts the matches that [Limits.MatchesPerDay] has left out.
const Limit post.EventType = "limit"

// errorEvent ends a stream for good. The caller gets it as a Problem.
const errorEvent post.EventType = "error"

// Event is one message of a stream.
type Event struct {
	// Cursor resumes after this event. Save it once the event has been dealt with.
	Cursor string `json:"cursor"`
	// Type may be one that this package does not name. Ignore such events.
	Type post.EventType `json:"type"`
	// ID is that of the post or user that the event is about.
	ID string `json:"id,omitempty"`
	// Post is set for [post.Created] and [post.Edited], on a stream in the native format.
	Post          *post.Post `json:"post,omitempty"`
	MatchingRules []Rule     `json:"matching_rules,omitempty"`
	// Backfill marks a post from before its rules were added.
	Backfill bool `json:"backfill,omitempty"`
	// Highlights say where the rules matched, if [ReadOptions.Highlight] is set.
	Highlights []post.Highlight `json:"highlights,omitempty"`
	// LeftOut is set for [Limit], and takes in all that were left out earlier on that day.
	LeftOut int64 `json:"left_out,omitempty"`
	// JSON is the whole event as the server sent it, in the stream's format. The caller may keep it.
	JSON json.RawMessage `json:"-"`
}

// decodeEvent reads an event in any format. With raw, it reads no further than the cursor and the type.
func decodeEvent(line []byte, raw bool) (e Event, err error) {
	// In formats other than native, the cursor and the type are in an object that comes first.
	own, _ := bytes.CutPrefix(line, []byte(`{"millrace":`))
	decoder := json.NewDecoder(bytes.NewReader(own))
	if raw {
		err = e.decodeHead(decoder)
	} else {
		err = decoder.Decode(&e)
	}
	if err == nil && (e.Cursor == "" || e.Type == "") {
		err = errors.New("it has no cursor or no type")
	}
	e.JSON = bytes.Clone(line)
	if e.Post != nil {
		e.ID = e.Post.ID
	}
	return e, err
}

func (e *Event) decodeHead(decoder *json.Decoder) error {
	_, err := decoder.Token() // the opening brace
	for err == nil && decoder.More() && (e.Cursor == "" || e.Type == "") {
		var name json.Token
		name, err = decoder.Token()
		switch {
		case err != nil:
		case name == "cursor":
			err = decoder.Decode(&e.Cursor)
		case name == "type":
			err = decoder.Decode(&e.Type)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	return err
}
