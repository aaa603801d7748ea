package tabular

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// Reaction is a line of a file of reactions.
type Reaction struct {
	Line             int
	Post, User, Kind string
	// CreatedAt may be zero.
	CreatedAt time.Time
	// Record is what the user's network calls it.
	Record string
	// Undone marks a row that a database has kept after the reaction ended.
	Undone bool
	// Err is set instead of the rest if the line is broken.
	Err error
}

// AppendReaction appends a reaction as an object, which ReadReactions reads back exactly.
func AppendReaction(dst []byte, r *Reaction) []byte {
	dst = input.AppendString(append(dst, `{"post":`...), r.Post)
	dst = input.AppendString(append(dst, `,"user":`...), r.User)
	dst = input.AppendString(append(dst, `,"kind":`...), r.Kind)
	if !r.CreatedAt.IsZero() {
		dst = r.CreatedAt.UTC().AppendFormat(append(dst, `,"created_at":"`...), time.RFC3339Nano)
		dst = append(dst, '"')
	}
	if r.Record != "" {
		dst = input.AppendString(append(dst, `,"record":`...), r.Record)
	}
	if r.Undone {
		dst = append(dst, `,"deleted":true`...)
	}
	return append(dst, '}')
}

// ReadReactions reads JSON objects in constant memory. An error ends the input.
func ReadReactions(r io.Reader) iter.Seq2[Reaction, error] {
	return func(yield func(Reaction, error) bool) {
		records, err := recordio.NewReader(r, nil)
		if err != nil {
			yield(Reaction{}, err)
			return
		}
		defer records.Release()
		var s input.Scanner
		for {
			record, err := records.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Reaction{}, err)
				}
				return
			}
			reaction, err := scanReaction(&s, record)
			if err != nil {
				reaction = Reaction{Err: err}
			}
			reaction.Line = record.Line
			if !yield(reaction, nil) {
				return
			}
		}
	}
}

// reactionGuards are the fields that keep a row from being a reaction.
var reactionGuards = []input.Guard{{Name: "deleted", Typos: 1}, {Name: "deleted_at", Typos: 1}}

func scanReaction(s *input.Scanner, record recordio.Record) (r Reaction, err error) {
	if err := cmp.Or(record.Err, input.CheckJSON(record.Data)); err != nil {
		return r, err
	}
	s.Start(record.Data)
	for name := range s.Fields {
		switch name {
		case "post":
			r.Post = s.Name()
		case "user":
			r.User = s.Name()
		case "kind":
			r.Kind = s.Name()
		case "record":
			r.Record = s.Name()
		case "created_at":
			r.CreatedAt = scanTime(s)
		case "deleted", "deleted_at":
			r.Undone = input.IsSet(s.Scalar()) || r.Undone
		default:
			err = cmp.Or(err, input.CheckUnknown(name, s.Raw(), reactionGuards))
		}
	}
	if err := cmp.Or(s.Finish(), err); err != nil {
		return r, err
	}
	if r.Post == "" || r.User == "" || r.Kind == "" {
		return r, errors.New(`a reaction needs "post", "user" and "kind"`)
	}
	return r, cmp.Or(input.CheckID("the post", r.Post), input.CheckID("the user", r.User),
		input.CheckID("the record", r.Record))
}

func scanTime(s *input.Scanner) time.Time {
	text := s.Scalar()
	if text == "" || text == "null" {
		return time.Time{}
	}
	t, err := input.ReadTime(text)
	if err != nil {
		s.Failf("is not a time: %v", err)
	} else if t.UnixMilli() <= 0 {
		s.Failf("must be after the start of 1970")
	}
	return t
}
