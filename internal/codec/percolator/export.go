package percolator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// Stored is one stored query of an export.
type Stored struct {
	// Line is where its record starts. A search's reply has many in one.
	Line    int
	ID, Tag string
	Query   jsontext.Value
	// Err is set if there is no Query.
	Err error
}

// Reader reads exports: the replies to a search, a scroll, _mget or a get, the lines of elasticdump, the body of a _bulk,
// or the documents alone.
type Reader struct {
	// QueryField is the percolator field. Without it, that is "query", or else the only field that holds a query.
	QueryField string
	// TagField is the field that becomes a rule's tag.
	TagField string
	// Total is the most queries that a search's reply has said there are.
	Total int

	each func(Stored)
	line int
	// bulkID is that of the action before, in a _bulk.
	bulkID string
}

// Read calls each for the queries in a file, and for each record that should have one.
func (r *Reader) Read(file io.Reader, each func(Stored)) error {
	records, err := recordio.NewReader(file, nil)
	if err != nil {
		return err
	}
	records.AllowExports()
	r.each = each
	if start, _ := records.Peek(64); replyStart.Match(start) {
		return r.readReplies(records.Rest())
	}
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		r.line = record.Line
		if err := cmp.Or(record.Err, input.CheckJSON(record.Data)); err != nil {
			r.each(Stored{Line: r.line, ID: r.bulkID, Err: err})
			r.bulkID = ""
			continue
		}
		r.readValue(objectOf(record.Data))
	}
}

var replyStart = regexp.MustCompile(`^\s*\{\s*"(took|_scroll_id|pit_id|hits|docs)"`)

// readReplies goes by brackets and not by lines. Even a compact reply has the line breaks that its sources were sent with.
func (r *Reader) readReplies(file io.Reader) error {
	decoder := jsontext.NewDecoder(file)
	for r.line = 1; ; {
		reply, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		r.readValue(objectOf(reply))
		r.line += 1 + bytes.Count(reply, []byte("\n"))
	}
}

func (r *Reader) readValue(o object) {
	id := r.bulkID
	r.bulkID = ""
	hits := objectOf(o["hits"])
	switch {
	case o == nil:
		r.each(Stored{Line: r.line, ID: id, Err: errors.New("this is not a JSON object, or has a member twice")})
	case hits != nil:
		total, _ := scalarOf(either(objectOf(hits["total"])["value"], hits["total"]))
		count, _ := strconv.Atoi(total)
		r.Total = max(r.Total, count)
		r.readHits(hits["hits"])
	case o["docs"].Kind() == '[':
		r.readHits(o["docs"])
	case o["_source"] != nil || o["_index"] != nil && o["_id"] != nil:
		r.readHit(o)
	case len(o) == 1 && objectOf(either(o["index"], o["create"])) != nil:
		r.bulkID, _ = scalarOf(objectOf(either(o["index"], o["create"]))["_id"])
	default:
		own, _ := scalarOf(either(o["_id"], o["id"]))
		r.readDocument(cmp.Or(id, own), o)
	}
}

// either returns the first value, unless it is missing.
func either(first, second jsontext.Value) jsontext.Value {
	if first != nil {
		return first
	}
	return second
}

func (r *Reader) readHits(list jsontext.Value) {
	for _, hit := range listOf(list) {
		r.readHit(objectOf(hit))
	}
}

func (r *Reader) readHit(hit object) {
	id, _ := scalarOf(hit["_id"])
	source := objectOf(hit["_source"])
	if source == nil {
		r.each(Stored{Line: r.line, ID: id, Err: errors.New(`it has no "_source"; export the queries with their source`)})
		return
	}
	r.readDocument(id, source)
}

func (r *Reader) readDocument(id string, document object) {
	s := Stored{Line: r.line, ID: id}
	s.Tag, _ = scalarOf(member(document, r.TagField))
	s.Query, s.Err = r.queryIn(document)
	r.each(s)
}

// member returns the value under a name, whose dots may reach into objects.
func member(o object, name string) jsontext.Value {
	for dot := range len(name) {
		if name[dot] == '.' && o[name] == nil && o[name[:dot]] != nil {
			return member(objectOf(o[name[:dot]]), name[dot+1:])
		}
	}
	return o[name]
}

func (r *Reader) queryIn(document object) (jsontext.Value, error) {
	if query := member(document, cmp.Or(r.QueryField, "query")); query.Kind() == '{' {
		return query, nil
	}
	if r.QueryField != "" {
		return nil, fmt.Errorf("it has no query in the field %s", input.Quote(r.QueryField))
	}
	var holders []string
	for _, name := range slices.Sorted(maps.Keys(document)) {
		if kind, _, err := onlyMember(document[name]); err == nil && new(Translator).translatorOf(kind) != nil {
			holders = append(holders, name)
		}
	}
	if len(holders) != 1 {
		return nil, errors.New(`it has no "query"; name the percolator field with --query-field`)
	}
	return document[holders[0]], nil
}
