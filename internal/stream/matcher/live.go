package matcher

import (
	"time"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
)

// liveStream is a stream as a lane or a runner has it, at that one's position.
type liveStream struct {
	id   stream.ID
	name string
	// rules is nil in a lane while the stream is throttled.
	rules *streamRules
	// count is that of the last day with a match, and earlier that of the one before.
	count, earlier stream.DayCount
	// lastPost is the position of the last post that matched, and verdict is the kind of its hit.
	lastPost eventlog.Position
	verdict  matches.Kind
	// remembers is set if its settings call for memos, and dedupe is that setting, parsed.
	remembers bool
	dedupe    time.Duration
	// settings has no Users, which may be many.
	settings stream.Settings

	// These are for lanes. The stream's hits up to savedThrough were saved before the lane started.
	mailbox      *matches.Mailbox
	savedThrough eventlog.Position
	throttling   throttling

	// memory is empty in a lane while the stream is throttled.
	memory stream.Memory
}

func (s *liveStream) setSettings(settings stream.Settings) {
	s.settings = settings
	s.settings.Users = nil
	s.dedupe, _ = input.ParsePeriod(settings.Dedupe) // it has been checked, and is zero if it is not set
	s.remembers = s.dedupe > 0 || settings.MatchedNotices
}

// hitFor returns the stream's hit for one of its rules that a post matched, and what the hit has of that rule. It counts
// the post at the first such rule, and then reports true.
func (s *liveStream) hitFor(post *result, rule string) (_ matches.Hit, _ string, isFirst bool) {
	isFirst = s.lastPost != post.position
	if isFirst {
		s.lastPost = post.position
		s.verdict = s.admit(post)
	}
	switch s.verdict {
	case matches.OverLimit:
		return matches.Hit{Position: post.position, Kind: s.verdict, Detail: uint64(s.count.LeftOut)}, "", isFirst
	case matches.Duplicate:
		return matches.Hit{Position: post.position, Kind: s.verdict}, "", isFirst
	default:
		return matches.Hit{Position: post.position, Detail: post.batch}, rule, isFirst
	}
}

// admit counts a match, and says whether the stream gets it. A duplicate takes nothing of the daily limit.
func (s *liveStream) admit(post *result) matches.Kind {
	if day := stream.DayOf(post.at); day != s.count.Day {
		s.earlier = s.count
		s.count = stream.DayCount{Day: day}
	}
	switch limit := s.settings.Limits.MatchesPerDay; {
	case s.dedupe > 0 && s.memory.IsCopy(post.id, post.words, post.at, s.dedupe):
		s.count.Duplicates++
		return matches.Duplicate
	case limit > 0 && s.count.Matches >= limit:
		s.count.LeftOut++
		return matches.OverLimit
	}
	s.count.Matches++
	return matches.Matched
}

// record puts in the stream's run of hits what its last match has changed, so that they are saved together.
func (s *liveStream) record(post *result, hits *matches.Hits) {
	hits.SetCount(s.count)
	if !s.remembers || s.verdict != matches.Matched {
		return
	}
	memo := stream.Memo{Post: post.id, At: post.at}
	if s.settings.MatchedNotices {
		memo.Author = post.author
	}
	if s.dedupe > 0 && post.words != 0 {
		memo.Words = post.words
		memo.Window = s.dedupe.Milliseconds()
	}
	if memo.Author != 0 || memo.Words != 0 {
		s.memory.Add(memo, &hits.Memos)
	}
}

// wantsUnmatched reports whether the stream gets an edit that has matched none of its rules.
func (s *liveStream) wantsUnmatched(edit *result) bool {
	return s.settings.MatchedNotices && s.lastPost != edit.position && s.memory.Tracks(edit.id)
}

// notice is an event about a post or a user, with the hash of its id.
type notice struct {
	id     uint64
	ofUser bool
}

func noticeAt(frame *eventlog.Frame, p eventlog.Position) notice {
	var e eventlog.Event
	frame.Read(p, &e)
	return notice{hashOfID(e.ID), e.Kind.IsUserNotice()}
}

func (s *liveStream) wantsNotice(n notice) bool {
	switch {
	case !s.settings.MatchedNotices:
		return s.settings.Notices
	case n.ofUser:
		return s.memory.TracksAuthor(n.id)
	}
	return s.memory.Tracks(n.id)
}
