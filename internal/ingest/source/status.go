package source

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/codec/network"
)

// State says what a source is doing.
type State string

// The states of a source. Idle is a feed between polls, and Retrying any source after a failure.
const (
	Connecting State = "connecting"
	Connected  State = "connected"
	Idle       State = "idle"
	Retrying   State = "retrying"
	Paused     State = "paused"
)

// Status is the health of a source. Only Cursor, Taken and LastEventAt survive a restart.
type Status struct {
	State State
	// NextAttemptAt is set while it is Idle or Retrying.
	Since, NextAttemptAt, LastEventAt time.Time
	// Error is why the last attempt failed, until one succeeds. Notice is the sender's last warning, and Rejection why
	// a record was last refused.
	Error, Notice, Rejection string
	// Cursor is the one that has been saved.
	Cursor string
	// Taken is what has been accepted, less repeats, since the source was made.
	Taken int
	Counts
}

// Counts are those of an ingest, and of the connections or polls that were answered.
type Counts struct{ Accepted, Repeats, Skipped, Rejected, Connections int }

func (c *connector) updateStatus(change func(*Status)) {
	c.statusMu.Lock()
	defer c.statusMu.Unlock()
	change(&c.status)
}

func (c *connector) setState(state State, next time.Time) {
	c.updateStatus(func(s *Status) {
		s.State = state
		s.Since = c.Now().UTC()
		s.NextAttemptAt = next.UTC()
	})
}

// sanitize makes a server's message safe to show and to log: one short line, without secrets.
func (c *connector) sanitize(text string) string {
	const most = 400
	text = strings.Join(strings.Fields(c.scrubber.Replace(text)), " ")
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func (c *connector) setNotice(notice string) {
	c.updateStatus(func(s *Status) { s.Notice = c.sanitize(notice) })
}

func (c *connector) showCursor() {
	cursor := cmp.Or(c.progress.GapAfter, c.progress.LastID)
	if c.progress.Micros != 0 {
		cursor = strconv.FormatInt(c.progress.Micros, 10)
	}
	c.updateStatus(func(s *Status) { s.Cursor = cursor })
}

func (c *connector) describe() Source {
	source := Source{Name: c.name, Settings: c.settings.withoutSecrets(), CreatedAt: c.createdAt}
	if c.settings.Kind == Feed {
		source.Author = network.FeedAuthor(c.settings.identity())
	}
	c.updateStatus(func(s *Status) { source.Status = *s })
	source.Status.State = cmp.Or(source.Status.State, Connecting)
	return source
}
