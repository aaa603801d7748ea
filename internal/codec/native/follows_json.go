package native

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
)

// AppendFollowJSON appends a follow as an object, which ReadFollows reads back exactly.
func AppendFollowJSON(dst []byte, f Follow) []byte {
	dst = AppendString(append(dst, `{"follower":`...), f.Follower)
	if f.Feed {
		dst = append(dst, `,"feed":`...)
	} else {
		dst = append(dst, `,"followed":`...)
	}
	dst = strconv.AppendBool(append(AppendString(dst, f.Followed), `,"reposts":`...), !f.NoReposts)
	return append(strconv.AppendBool(append(dst, `,"replies":`...), !f.NoReplies), '}')
}

// An id may start with a brace, as some spellings of a UUID do, but no quote follows that.
var (
	objectStart     = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	objectUndecided = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*)?$`)
)

// holdsObjects reports whether the input starts with a JSON object, or a list of them.
func (r *Reader) holdsObjects() bool {
	var head []byte
	for more := true; more && len(head) < 1024 && objectUndecided.Match(head); {
		next, err := r.in.Peek(len(head) + 1)
		head, more = next, err == nil // the next read meets the error again
	}
	return objectStart.Match(head)
}

func readFollowObjects(records *Reader, yield func(Follow, error) bool) {
	var s scanner
	for {
		record, err := records.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(Follow{}, err)
			}
			return
		}
		follow, err := s.follow(record)
		if err != nil {
			follow = Follow{Err: err}
		}
		if follow.Line = record.Line; !yield(follow, nil) {
			return
		}
	}
}

func (s *scanner) follow(record Record) (f Follow, err error) {
	if err := cmp.Or(record.Err, CheckJSON(record.Data)); err != nil {
		return f, err
	}
	s.start(record.Data)
	var feed string
	for name := range s.fields {
		switch {
		case s.kind() == 'n':
		case name == "follower":
			f.Follower = s.name()
		case name == "followed":
			f.Followed = s.name()
		case name == "feed" && (s.kind() == 't' || s.kind() == 'f'): // as in CSV, it may say what "followed" is
			f.Feed = s.bool()
		case name == "feed":
			feed = s.name()
		case name == "reposts":
			f.NoReposts = !s.bool()
		case name == "replies":
			f.NoReplies = !s.bool()
		}
	}
	switch err := s.finish(); {
	case err != nil:
		return f, err
	case f.Follower == "" || (f.Followed == "") == (feed == ""):
		return f, errors.New(`a follow needs "follower", and either "followed" or "feed"`)
	case feed != "":
		f.Followed, f.Feed = feed, true
	}
	return f, cmp.Or(CheckID("the follower", f.Follower), CheckID("the followed id", f.Followed))
}
