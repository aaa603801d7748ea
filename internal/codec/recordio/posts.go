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

// MaxDocumentBytes is the limit of a feed or a list of feeds, which is read whole.
const MaxDocumentBytes = 16 << 20

// NewPostReader is NewReader for posts, which may also come as an XML feed or as server-sent events.
// With whole, all of the input is one record, whatever it looks like.
func NewPostReader(r io.Reader, whole bool, beforeWait func() error) (*Reader, error) {
	records, err := NewReader(r, beforeWait)
	if err == nil {
		records.posts, records.whole = true, whole
	}
	return records, err
}

var (
	// A stray line of HTML, or the second half of a line of JSON, starts neither.
	xmlStart    = regexp.MustCompile(`(?i)^\s*<(\?xml|!--|(!doctype\s+)?(\w+:)?(rss|feed|rdf|opml)[\s>])`)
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
	return r.whole || r.events != nil
}

func (r *Reader) nextWhole() (Record, error) {
	if r.line > 1 {
		return Record{}, io.EOF
	}
	r.line++
	data, err := io.ReadAll(io.LimitReader(r.in, MaxDocumentBytes+1))
	switch {
	case err != nil:
		return Record{}, err
	case len(data) > MaxDocumentBytes:
		return Record{Line: 1, Err: &input.LimitError{"the document", "16 MiB"}}, nil
	case len(bytes.TrimSpace(data)) == 0:
		return Record{}, io.EOF
	}
	return Record{Line: 1, Data: data, Whole: true}, nil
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
	for name, id := "", s.lastID; ; {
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
				s.data = append(append(s.data, value...), '\n')
			}
		case string(field) == "id" && input.CheckID("", string(value)) == nil:
			id = string(value)
			continue
		case len(field) == 0 || record.Line != 0 || slices.Contains([]string{"data", "id", "retry"}, string(field)):
			continue
		default:
			return line, nil // no event at all, which is for its decoder to say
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
	s.frame = append(input.AppendString(append(s.frame[:0], `{"event":`...), name), `,"payload":`...)
	if isObject {
		return append(append(s.frame, data...), '}')
	}
	return append(input.AppendString(s.frame, data), '}')
}
