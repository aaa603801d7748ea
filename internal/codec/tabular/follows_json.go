package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// AppendFollowJSON appends a follow as an object, which ReadFollows reads back exactly.
func AppendFollowJSON(dst []byte, f Follow) []byte {
	dst = append(dst, `{"follower":`...)
	dst = input.AppendString(dst, f.Follower)
	if f.Feed {
		dst = append(dst, `,"feed":`...)
	} else {
		dst = append(dst, `,"followed":`...)
	}
	dst = input.AppendString(dst, f.Followed)
	if f.Pending {
		dst = append(dst, `,"status":"pending"`...)
	}
	return fmt.Appendf(dst, `,"reposts":%t,"replies":%t}`, !f.NoReposts, !f.NoReplies)
}

// An id may start with a brace, as some spellings of a UUID do, but no quote follows that.
var (
	objectStart     = regexp.MustCompile(`^\s*((\[\s*)?\{\s*"|window\.YTD\.)`)
	objectUndecided = regexp.MustCompile(`^\s*((\[\s*)?(\{\s*)?|w[indow.YTD]*)$`)
)

// holdsObjects reports whether the input starts with a JSON object or a list of them, as a file of Twitter's archive
// does too.
func holdsObjects(r *recordio.Reader) bool {
	var head []byte
	for more := true; more && len(head) < 1024 && objectUndecided.Match(head); {
		next, err := r.Peek(len(head) + 1)
		head = next
		more = err == nil // the next read meets the error again
	}
	return objectStart.Match(head)
}

func readFollowObjects(records *recordio.Reader, owner string, yield func(Follow, error) bool) {
	var s input.Scanner
	for {
		record, err := records.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(Follow{}, err)
			}
			return
		}
		if part := records.TwitterPart(); part != "" && part != "following" {
			yield(Follow{}, fmt.Errorf("this is %s of Twitter's archive; give following.js", input.Quote(part)))
			return
		}
		follow, err := scanFollow(&s, record, owner)
		if errors.Is(err, errNoFollower) {
			yield(Follow{}, err)
			return
		}
		if err != nil {
			follow = Follow{Err: err}
		}
		follow.Line = record.Line
		if !yield(follow, nil) {
			return
		}
	}
}

func scanFollow(s *input.Scanner, record recordio.Record, owner string) (f Follow, err error) {
	if err := cmp.Or(record.Err, input.CheckJSON(record.Data)); err != nil {
		return f, err
	}
	s.Start(record.Data)
	var feed string
	var state status
	var statusErr error
	for name := range s.Fields {
		switch {
		case name == "following" && s.Kind() == '{':
			if owner == "" {
				return f, errNoFollower
			}
			f.Follower = owner
			f.Followed = scanTwitterAccount(s)
		case name != "follower" && name != "followed" && name != "reposts" && name != "replies" && name != "feed":
			if column := (statusColumn{name: name, kind: statusKindOf(name)}); column.kind != notStatus {
				said, err := column.read(s.Scalar())
				state = max(state, said)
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
	f.setStatus(state)
	switch err := cmp.Or(s.Finish(), statusErr); {
	case err != nil:
		return f, err
	case owner != "" && f.Follower != owner:
		return f, errHasFollowers
	case f.Follower == "" || (f.Followed == "") == (feed == ""):
		return f, errors.New(`a follow needs "follower", and either "followed" or "feed"`)
	case feed != "":
		f.Followed = feed
		f.Feed = true
	}
	return f, cmp.Or(input.CheckID("the follower", f.Follower), input.CheckID("the followed id", f.Followed))
}
