package webhook

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/stream/delivery"
)

// Notifications is where the events "notification.*" come from. They are read from the log, as a stream's are, and are
// too many for the outbox. So a webhook that has them has no others, and "*" does not cover them.
type Notifications interface {
	EventTypes() []string
	// CheckCursor refuses a cursor after which there would be a gap. Any cursor of the log is one.
	CheckCursor(cursor string) error
	// Push sends the events of some types after one cursor and up to another. Without until, it follows the log.
	Push(ctx context.Context, eventTypes []string, after, until string, sink delivery.Sink) error
}

func isOfNotifications(pattern string) bool { return strings.HasPrefix(pattern, "notification.") }

func (s *Settings) hasNotifications() bool {
	return slices.ContainsFunc(s.Patterns(), isOfNotifications)
}

func (s *Settings) readsLog() bool { return s.Stream != "" || s.hasNotifications() }

// partOfLog returns a cursor less what that of a notification has after a dot.
func partOfLog(cursor string) string {
	ofLog, _, _ := strings.Cut(cursor, ".")
	return ofLog
}

// checkNotifications returns what keeps a webhook from having the notifications that it asks for, or nothing.
func (s *Settings) checkNotifications() string {
	switch {
	case !s.hasNotifications():
	case slices.ContainsFunc(s.Patterns(), func(pattern string) bool { return !isOfNotifications(pattern) }):
		return `"events": notifications need a webhook of their own. Put another for the other types.`
	case s.Format != JSON || s.IntervalSeconds != 0:
		return `Notifications are sent as JSON, as they come. Leave out "format" and "interval_seconds".`
	}
	return ""
}

// locateNotifications returns the place that a cursor names, which may be "start" or "now".
func (m *Manager) locateNotifications(cursor string) (string, error) {
	if m.parts.Notifications.CheckCursor(cursor) == nil {
		return cursor, nil
	}
	p, err := m.position(cursor)
	return string(m.parts.Log.AppendCursor(nil, p)), err
}

// readNotifications delivers batches until one fails. If a batch is under way, it delivers just that one.
func (w *worker) readNotifications(ctx context.Context) error {
	h := &w.hook
	b := &batcher{
		settings:  &h.Settings,
		batchSize: w.batchSize,
		end:       h.Cursor,
		retrying:  h.batchID != "",
		isPast:    func([]byte) bool { return false },
	}
	b.deliver = func(b *batcher) error {
		err := w.deliver(ctx, b)
		if err == nil && b.caughtUp && !b.retrying {
			w.resuming.Store(false)
		}
		return err
	}
	if b.retrying {
		b.end = h.batchEnd
	}
	types := typesAmong(w.Notifications.EventTypes(), h.Patterns()...)
	if err := w.Notifications.Push(ctx, types, h.Cursor, h.batchEnd, b); err != nil {
		return err
	}
	return b.finish(true)
}
