package recordio

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

// NewPostReader is NewReader for posts, which may also come as an XML feed, as server-sent events or as a network's
// export.
// With whole, all of the input is one record, whatever it looks like.
func NewPostReader(r io.Reader, whole bool, beforeWait func() error) (*Reader, error) {
	records, err := NewReader(r, beforeWait)
	if err == nil {
		records.posts = true
		records.whole = whole
	}
	return records, err
}

var (
	// A stray line of HTML, or the second half of a line of JSON, starts neither.
	xmlStart    = regexp.MustCompile(`(?i)^\s*<(\?(php)?xml|!--|(!doctype\s+)?(\w+:)?(rss|feed|rdf|opml)[\s>])`)
	eventsStart = regexp.MustCompile(`^\s*(:[^"{[\d]|(event|data|id|retry):)`)
)

// postsUndecided reports whether too little of a first line that is not JSON has come to tell what it starts.
func postsUndecided(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	return len(head) > 0 && len(head) < 32 && head[0] != '{' && head[0] != '[' && !bytes.Contains(head, []byte("\n"))
}

func (r *Reader) findPostLayout(head []byte) bool {
	r.whole = xmlStart.Match(head)
	if eventsStart.Match(head) {
		r.events = new(eventStream)
	}
	return r.whole || r.events != nil || r.findOutbox(head)
}

// eventStream is the state of a stream of server-sent events.
type eventStream struct {
	data, frame []byte
	lastID      string
}

// LastEventID returns the id that a stream of server-sent events had given by the end of the last record.
func (r *Reader) LastEventID() string {
	if r.events == nil {
		return ""
	}
	return r.events.lastID
}

// nextEvent returns the data of the next server-sent event.
func (r *Reader) nextEvent() (Record, error) {
	s := r.events
	s.data = s.data[:0]
	var record Record
	name := ""
	id := s.lastID
	for {
		line, err := r.readLine()
		if err != nil && (record.Line == 0 || !errors.Is(err, io.EOF)) {
			return Record{}, err
		}
		field, value, _ := bytes.Cut(line.Data, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case line.Err != nil:
			record.Err = line.Err
		case len(line.Data) == 0 && record.Line != 0:
			// An event that the end of the input cut short must not move the id.
			if err == nil {
				s.lastID = id
			}
			if record.Err == nil {
				record = record.with(s.named(name))
			}
			return record, nil
		case string(field) == "event":
			name = string(value)
		case string(field) == "data" && len(value) > 0:
			if len(s.data) <= input.MaxLineBytes {
				s.data = append(s.data, value...)
				s.data = append(s.data, '\n')
			}
		case string(field) == "id" && input.CheckID("", string(value)) == nil:
			id = string(value)
			continue
		case len(field) == 0 || record.Line != 0 || slices.Contains([]string{"data", "id", "retry"}, string(field)):
			continue
		default:
			return line, nil // not an event; the record's decoder reports it
		}
		if record.Line == 0 {
			record.Line = line.Line
		}
	}
}

// named returns an event's data. Where the name says what it means, as Mastodon's do, the two are joined as its
// WebSocket would send them.
func (s *eventStream) named(name string) []byte {
	data := bytes.TrimSpace(s.data)
	isObject := bytes.HasPrefix(data, []byte("{"))
	isMastodon := name == "status.update" || name == "notification" || name == "conversation" ||
		strings.HasPrefix(name, "announcement")
	if len(data) > 0 && (name == "" || isObject && !isMastodon) {
		return data
	}
	s.frame = append(s.frame[:0], `{"event":`...)
	s.frame = input.AppendString(s.frame, name)
	s.frame = append(s.frame, `,"payload":`...)
	if isObject {
		s.frame = append(s.frame, data...)
	} else {
		s.frame = input.AppendString(s.frame, data)
	}
	return append(s.frame, '}')
}
