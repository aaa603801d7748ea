package tabular

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// AppendFollowJSON appends a follow as an object, which ReadFollows reads back exactly.
func AppendFollowJSON(dst []byte, f Follow) []byte {
	dst = input.AppendString(append(dst, `{"follower":`...), f.Follower)
	if f.Feed {
		dst = append(dst, `,"feed":`...)
	} else {
		dst = append(dst, `,"followed":`...)
	}
	dst = strconv.AppendBool(append(input.AppendString(dst, f.Followed), `,"reposts":`...), !f.NoReposts)
	return append(strconv.AppendBool(append(dst, `,"replies":`...), !f.NoReplies), '}')
}

// An id may start with a brace, as some spellings of a UUID do, but no quote follows that.
var (
	objectStart     = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	objectUndecided = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*)?$`)
)

// holdsObjects reports whether the input starts with a JSON object, or a list of them.
func holdsObjects(r *recordio.Reader) bool {
	var head []byte
	for more := true; more && len(head) < 1024 && objectUndecided.Match(head); {
		next, err := r.Peek(len(head) + 1)
		head, more = next, err == nil // the next read meets the error again
	}
	return objectStart.Match(head)
}

func readFollowObjects(records *recordio.Reader, yield func(Follow, error) bool) {
	var s input.Scanner
	for {
		record, err := records.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(Follow{}, err)
			}
			return
		}
		follow, err := scanFollow(&s, record)
		if err != nil {
			follow = Follow{Err: err}
		}
		follow.Line = record.Line
		if !yield(follow, nil) {
			return
		}
	}
}

func scanFollow(s *input.Scanner, record recordio.Record) (f Follow, err error) {
	if err := cmp.Or(record.Err, input.CheckJSON(record.Data)); err != nil {
		return f, err
	}
	s.Start(record.Data)
	var feed string
	var statusErr error
	for name := range s.Fields {
		switch {
		case name != "follower" && name != "followed" && name != "reposts" && name != "replies" && name != "feed":
			if status := (statusColumn{name: name, kind: statusKindOf(name)}); status.kind != notStatus {
				inForce, err := status.inForce(s.Scalar())
				f.NotInForce = f.NotInForce || !inForce
				statusErr = cmp.Or(statusErr, err)
			} else {
				statusErr = cmp.Or(statusErr, input.CheckUnknown(name, s.Raw(), followGuards))
			}
		case s.Kind() == 'n':
		case name == "follower":
			f.Follower = s.Name()
		case name == "followed":
			f.Followed = s.Name()
		case name == "feed" && (s.Kind() == 't' || s.Kind() == 'f'): // as in CSV, it may say what "followed" is
			f.Feed = s.Bool()
		case name == "feed":
			feed = s.Name()
		case name == "reposts":
			f.NoReposts = !s.Bool()
		case name == "replies":
			f.NoReplies = !s.Bool()
		}
	}
	switch err := cmp.Or(s.Finish(), statusErr); {
	case err != nil:
		return f, err
	case f.Follower == "" || (f.Followed == "") == (feed == ""):
		return f, errors.New(`a follow needs "follower", and either "followed" or "feed"`)
	case feed != "":
		f.Followed, f.Feed = feed, true
	}
	return f, cmp.Or(input.CheckID("the follower", f.Follower), input.CheckID("the followed id", f.Followed))
}
