package matcher

import (
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
)

// liveStream is a stream as a lane or a runner has it, at that one's position.
type liveStream struct {
	id   stream.ID
	name string
	// settings has no Users, which may be many.
	settings stream.Settings
	// rules is nil in a lane while the stream is throttled.
	rules *streamRules
	// count is that of the last day with a match, and earlier that of the one before.
	count, earlier stream.DayCount
	// lastPost is the position of the last post that matched, and admitted says whether it was within the daily limit.
	lastPost eventlog.Position
	admitted bool

	// The rest is for lanes. The stream's hits up to savedThrough were saved before the lane started.
	mailbox      *matches.Mailbox
	savedThrough eventlog.Position
	throttling   throttling
}

func (s *liveStream) setSettings(settings stream.Settings) {
	s.settings = settings
	s.settings.Users = nil
}

// hitFor returns the stream's hit for one of its rules that a post matched, and what the hit has of that rule. It counts
// the post at the first such rule, and then reports true.
func (s *liveStream) hitFor(post *result, rule string) (_ matches.Hit, _ string, isFirst bool) {
	isFirst = s.lastPost != post.position
	if isFirst {
		s.lastPost = post.position
		if post.day != s.count.Day {
			s.earlier = s.count
		}
		s.admitted = s.count.Admit(post.day, s.settings.Limits.MatchesPerDay)
	}
	if !s.admitted {
		return matches.Hit{Position: post.position, Kind: matches.OverLimit, Detail: uint64(s.count.LeftOut)}, "", isFirst
	}
	return matches.Hit{Position: post.position, Detail: post.batch}, rule, isFirst
}
