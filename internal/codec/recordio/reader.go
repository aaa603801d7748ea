// Package recordio splits a file or a request body into records, which are lines or JSON objects, in constant memory.
package recordio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/unpack"
)

const bufferBytes = 64 << 10

// spareBuffers saves a small request from allocating many times its own size.
var spareBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferBytes) }}

func buffered(r io.Reader) *bufio.Reader {
	buffer := spareBuffers.Get().(*bufio.Reader)
	buffer.Reset(r)
	return buffer
}

// Record is one line of a file, or one object of a JSON document.
type Record struct {
	// Line is where the record starts, counted from 1.
	Line int
	// Data is valid until the next record is read.
	Data []byte
	// Err is set instead of Data when the record is too long. Reading goes on after it.
	Err error
	// Whole marks a record that is all of its input, and cannot be put on a line. It has been turned into UTF-8.
	Whole bool
}

// Reader divides a file or a request's body into records, in constant memory.
// It takes JSON lines, and also what JSON tools save: an array of objects, or
// indented objects one after another. Any of them may be compressed, as [unpack.Stream] allows.
type Reader struct {
	raw, in *bufio.Reader
	line    int
	// maxLine is the limit of a line, in bytes.
	maxLine  int
	held     []byte
	started  bool
	document bool
	// wrapped is set inside {"rules":[…]}, where other fields may follow the list.
	wrapped bool
	// posts allows the layouts that only posts come in.
	posts       bool
	whole       bool
	events      *eventStream
	twitterPart string

	// marked is set if the input starts with a byte order mark.
	marked      bool
	contentType string
}

// NewReader starts reading r. If beforeWait is not nil it is called whenever
// reading may block, so that the caller can pass on what it has collected.
func NewReader(r io.Reader, beforeWait func() error) (*Reader, error) {
	if beforeWait != nil {
		r = hookedReader{r, beforeWait}
	}
	raw := buffered(r)
	plain, err := unpack.Stream(raw)
	if err != nil {
		return nil, err
	}
	start, _ := plain.Peek(min(plain.Buffered(), 1)) // it is buffered
	return &Reader{
		raw:     raw,
		in:      buffered(transform.NewReader(plain, unicode.BOMOverride(transform.Nop))),
		line:    1,
		maxLine: input.MaxLineBytes,
		marked:  len(start) > 0 && (start[0] == 0xEF || start[0] >= 0xFE),
	}, nil
}

// AllowExports raises the limit of a line to that of an exported post.
func (r *Reader) AllowExports() { r.maxLine = input.MaxExportedBytes }

// Peek returns the next n bytes of text without consuming them.
func (r *Reader) Peek(n int) ([]byte, error) { return r.in.Peek(n) }

// Rest returns the input that has not been read.
func (r *Reader) Rest() io.Reader { return r.in }

// Release lets another reader have this one's buffers. It is optional, and ends the use of the reader and its records.
func (r *Reader) Release() {
	for _, buffer := range []*bufio.Reader{r.raw, r.in} {
		buffer.Reset(nil)
		spareBuffers.Put(buffer)
	}
	*r = Reader{}
}

// hookedReader calls a function before each read.
type hookedReader struct {
	io.Reader
	before func() error
}

func (h hookedReader) Read(p []byte) (int, error) {
	if err := h.before(); err != nil {
		return 0, err
	}
	return h.Reader.Read(p)
}

// Next returns the next JSON record, or io.EOF.
func (r *Reader) Next() (Record, error) {
	if !r.started && !r.whole {
		r.started = true
		if err := r.findLayout(); err != nil {
			return Record{}, err
		}
	}
	switch {
	case r.whole:
		return r.nextWhole()
	case r.events != nil:
		return r.nextEvent()
	case r.document:
		return r.nextObject()
	}
	return r.NextLine()
}

// NextLine returns the next line that is not blank, without its ending, or io.EOF.
func (r *Reader) NextLine() (Record, error) {
	for {
		record, err := r.readLine()
		if err != nil || record.Err != nil || len(bytes.TrimSpace(record.Data)) > 0 {
			return record, err
		}
	}
}

func (r *Reader) readLine() (Record, error) {
	record := Record{Line: r.line}
	data, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.held = r.held[:0]
		for errors.Is(err, bufio.ErrBufferFull) {
			r.hold(data)
			data, err = r.in.ReadSlice('\n')
		}
		r.hold(data)
		data = r.held
	}
	if err != nil && (len(data) == 0 || !errors.Is(err, io.EOF)) {
		return Record{}, err
	}
	r.line++
	data = bytes.TrimSuffix(data, []byte("\n"))
	data = bytes.TrimSuffix(data, []byte("\r"))
	// Files that were concatenated have a byte order mark at the start of each.
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(data) > r.maxLine {
		record.Err = &input.LimitError{What: "the line", Limit: fmt.Sprintf("%d MiB", r.maxLine>>20)}
		return record, nil
	}
	record.Data = data
	return record, nil
}

// hold collects a long record, and stops a little past the limit.
func (r *Reader) hold(data []byte) {
	if len(r.held) <= r.maxLine+len("\r\n") {
		r.held = append(r.held, data...)
	}
}

func (record Record) with(data []byte) Record {
	if len(data) > input.MaxLineBytes {
		record.Err = &input.LimitError{What: "the line", Limit: "4 MiB"}
	} else {
		record.Data = data
	}
	return record
}

var (
	// A line that is merely broken, such as "{" or "[1]", starts none of these.
	listStart     = regexp.MustCompile(`^\s*(\{\s*"(?i:rules|add|data)"\s*:\s*)?\[\s*([{\]])`)
	indentedStart = regexp.MustCompile(`^\s*\{[ \t\r]*\n\s*"`)
	// undecided is input that could still turn into either.
	undecided = regexp.MustCompile(`^\s*(\{\s*("@?\w*("\s*(:\s*(\[\s*)?)?)?)?|\[\s*)?$`)
)

// findLayout looks at no more input than it needs, so that a live feed is not held up.
func (r *Reader) findLayout() error {
	var head []byte
	for (undecided.Match(head) || scriptUndecided.Match(head) || r.posts && postsUndecided(head)) && len(head) < 1024 {
		if _, err := r.in.Peek(len(head) + 1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		head, _ = r.in.Peek(r.in.Buffered())
	}
	if found, err := r.findTwitterArchive(head); found {
		return err
	}
	if r.posts && r.findPostLayout(head) {
		return nil
	}
	// A page of X's posts is no mere list: their authors follow it.
	if found := listStart.FindSubmatchIndex(head); found != nil && (!r.posts || found[2] < 0) {
		r.startList(found[4], found[2] >= 0)
	} else {
		r.document = indentedStart.Match(head)
	}
	return nil
}

// nextObject returns the next object of a document. It only matches brackets;
// the record's decoder checks the rest, so one bad object does not end the file.
func (r *Reader) nextObject() (Record, error) {
	var record Record
	var depth int
	var quoted, escaped, trailer bool
	r.held = r.held[:0]
	for {
		c, err := r.in.ReadByte()
		if errors.Is(err, io.EOF) && record.Line > 0 {
			return record.with(r.held), nil
		} else if err != nil {
			return Record{}, err
		}
		if c == '\n' {
			r.line++
		}
		if record.Line == 0 {
			if c == ']' && r.wrapped {
				r.wrapped = false
				trailer = true
				depth = 1
			} else if c <= ' ' || c == ',' || c == '[' || c == ']' {
				continue
			}
			record.Line = r.line
		}
		if len(r.held) <= input.MaxLineBytes {
			r.held = append(r.held, c)
		}
		switch {
		case c == '\n':
			quoted, escaped = false, false
			if r.startsNewObject() {
				depth = 0
			}
		case quoted:
			quoted = c != '"' || escaped
			escaped = c == '\\' && !escaped
		case c == '"':
			quoted = true
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
		if depth <= 0 && !quoted && (c == '}' || c == '\n') {
			if trailer {
				return r.nextObject()
			}
			return record.with(r.held), nil
		}
	}
}

// startsNewObject reports whether the next line opens an object where none can
// belong, which means that the one before was cut short.
func (r *Reader) startsNewObject() bool {
	last := bytes.TrimSpace(r.held[max(0, len(r.held)-16):])
	next, _ := r.in.Peek(1)
	return string(next) == "{" && len(last) > 0 && !bytes.ContainsAny(last[len(last)-1:], "[,:")
}
