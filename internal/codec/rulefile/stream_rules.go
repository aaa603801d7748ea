package rulefile

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// StreamLine is one line of an export of rules: a stream's settings, one of its rules, or items of a list.
type StreamLine struct {
	// Stream is empty for a shared list.
	Stream string
	List   string
	Items  []string
	// Settings is a JSON object as PUT /v1/streams/{name} takes it, or empty if the line is a rule.
	Settings string
	RuleLine
}

// AppendStreamSettings appends the line for a stream, whose settings are a JSON object.
func AppendStreamSettings(dst []byte, stream string, settings []byte) []byte {
	dst = appendMember(dst, `{"stream":`, stream)
	dst = append(dst, `,"settings":`...)
	dst = append(dst, settings...)
	return append(dst, '}')
}

// AppendStreamRule appends the line for a rule.
func AppendStreamRule(dst []byte, stream string, r Rule) []byte {
	dst = appendMember(dst, `{"stream":`, stream)
	dst = appendMember(dst, `,"id":`, r.ID)
	dst = appendMember(dst, `,"value":`, r.Value)
	if r.Tag != "" {
		dst = appendMember(dst, `,"tag":`, r.Tag)
	}
	return append(dst, '}')
}

func appendMember(dst []byte, prefix, value string) []byte {
	dst = append(dst, prefix...)
	return input.AppendString(dst, value)
}

// ReadStreamLines yields the lines of an export of rules. It goes on after a *LineError, and ends after any other error.
func ReadStreamLines(r io.Reader) iter.Seq2[StreamLine, error] {
	return func(yield func(StreamLine, error) bool) {
		records, err := recordio.NewReader(r, nil)
		var s input.Scanner
		for err == nil {
			var record recordio.Record
			record, err = records.Next()
			if err != nil {
				break
			}
			line, fault := scanStreamLine(&s, record)
			if fault != nil {
				line = StreamLine{}
				fault = &input.LineError{Line: record.Line, Err: fault}
			}
			if !yield(line, fault) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(StreamLine{}, err)
		}
	}
}

func scanStreamLine(s *input.Scanner, record recordio.Record) (l StreamLine, err error) {
	if err := cmp.Or(record.Err, input.CheckJSON(record.Data)); err != nil {
		return l, err
	}
	s.Start(record.Data)
	l.Line = record.Line
	for name := range s.Fields {
		switch {
		case name == "stream":
			l.Stream = s.Name()
		case name == "id":
			l.ID = s.Name()
		case name == "value":
			l.Value = s.Text()
		case name == "tag":
			l.Tag = s.Name()
		case name == "settings" && s.Kind() == '{':
			l.Settings = s.Raw()
		case name == "list":
			l.List = s.Name()
		case name == "items":
			if l.Items, err = scanItems(s, l.Items); err != nil {
				return l, err
			}
		}
	}
	switch err := s.Finish(); {
	case err != nil:
		return l, err
	case l.List != "" && l.Items == nil:
		return l, errors.New(`it has a "list" and no "items"`)
	case l.List != "":
	case l.Stream == "":
		return l, errors.New(`it has no "stream"; for a file of one stream's rules, use: millrace rules add STREAM --file FILE`)
	case (l.Settings == "") == (l.Value == ""):
		return l, errors.New(`it needs either a rule's "value" or a stream's "settings", which is an object`)
	}
	return l, nil
}
