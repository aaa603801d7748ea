package native

import (
	"encoding/json"
	"strconv"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// Event is one message of a stream. The server writes events with the Append
// functions below, which must agree with it.
type Event struct {
	Cursor        string                       `json:"cursor" doc:"Resume from here to get every later event."`
	Type          string                       `json:"type" doc:"post, edit, delete, hide, unhide, hide_user, unhide_user, erase_user, limit, checkpoint or error. Ignore types that you do not know."`
	Post          *post.Post                   `json:"post,omitempty" doc:"For post and edit."`
	MatchingRules []MatchingRule               `json:"matching_rules,omitempty" doc:"For post and edit. Empty unless the stream's kind is rules."`
	Backfill      bool                         `json:"backfill,omitempty" doc:"For post: it is from before its matching_rules were added."`
	Highlights    []post.Highlight             `json:"highlights,omitempty" doc:"For post and edit, with highlight=true: where matching_rules matched. start and end count code points."`
	Enrichments   map[string][]json.RawMessage `json:"enrichments,omitempty" doc:"On an enriched stream: what was found for the post, by enrichment."`
	ID            string                       `json:"id,omitempty" doc:"The post's id, for delete, hide and unhide; the user's, for the types that end in _user."`
	LeftOut       int64                        `json:"left_out,omitempty" doc:"For limit: the matches past matches_per_day so far that day."`
	Code          string                       `json:"code,omitempty" doc:"For error, which ends the stream."`
	Detail        string                       `json:"detail,omitempty" doc:"For error."`
}

// MatchingRule names a rule that a post matched.
type MatchingRule struct {
	ID  string `json:"id"`
	Tag string `json:"tag,omitempty"`
}

// The types of event that are not about a post.
const (
	CheckpointEvent = "checkpoint"
	LimitEvent      = "limit"
	ErrorEvent      = "error"
)

// AppendMatchingRule appends the JSON of a [MatchingRule].
func AppendMatchingRule(dst []byte, id, tag string) []byte {
	dst = append(dst, `{"id":`...)
	dst = input.AppendString(dst, id)
	if tag != "" {
		dst = append(dst, `,"tag":`...)
		dst = input.AppendString(dst, tag)
	}
	return append(dst, '}')
}

// appendEventStart opens an event. Cursors and types need no escaping.
func appendEventStart(dst, cursor []byte, kind string) []byte {
	dst = append(dst, `{"cursor":"`...)
	dst = append(dst, cursor...)
	dst = append(dst, `","type":"`...)
	dst = append(dst, kind...)
	return append(dst, '"')
}

// AppendPostEvent appends an event around an encoded post and its encoded rules, which commas separate.
func AppendPostEvent(dst, cursor []byte, kind post.EventType, encoded, rules []byte) []byte {
	dst = appendEventStart(dst, cursor, string(kind))
	dst = append(dst, `,"post":`...)
	dst = append(dst, encoded...)
	dst = append(dst, `,"matching_rules":[`...)
	dst = append(dst, rules...)
	return append(dst, "]}"...)
}

// AppendBackfill appends the member that marks a backfilled post, if it is one.
func AppendBackfill(dst []byte, backfill bool) []byte {
	if backfill {
		return append(dst, `,"backfill":true`...)
	}
	return dst
}

// AppendNotice appends an event that carries only the id of a post or a user.
func AppendNotice(dst, cursor []byte, kind post.EventType, id []byte) []byte {
	dst = appendEventStart(dst, cursor, string(kind))
	dst = append(dst, `,"id":`...)
	dst = input.AppendString(dst, id)
	return append(dst, '}')
}

// AppendCheckpoint appends an event that carries only a cursor.
func AppendCheckpoint(dst, cursor []byte) []byte {
	dst = appendEventStart(dst, cursor, CheckpointEvent)
	return append(dst, '}')
}

// AppendLimit appends the event that says how many matches a stream's daily limit has left out.
func AppendLimit(dst, cursor []byte, leftOut int64) []byte {
	dst = appendEventStart(dst, cursor, LimitEvent)
	dst = append(dst, `,"left_out":`...)
	dst = strconv.AppendInt(dst, leftOut, 10)
	return append(dst, '}')
}

// AppendError appends the event that says why a stream ends.
func AppendError(dst, cursor []byte, code, detail string) []byte {
	dst = appendEventStart(dst, cursor, ErrorEvent)
	dst = append(dst, `,"code":`...)
	dst = input.AppendString(dst, code)
	dst = append(dst, `,"detail":`...)
	dst = input.AppendString(dst, detail)
	return append(dst, '}')
}

// EventHead returns the cursor and type of an event in any format, and reads no further than it must.
func EventHead(line []byte) (cursor, kind string, err error) {
	var s input.Scanner
	s.Start(line)
	return eventHead(&s)
}

func eventHead(s *input.Scanner) (cursor, kind string, err error) {
	for name := range s.Fields {
		switch name {
		case OwnField:
			return eventHead(s)
		case "cursor":
			cursor = s.Text()
		case "type":
			kind = s.Text()
		}
		if cursor != "" && kind != "" {
			break
		}
	}
	return cursor, kind, s.Err()
}
