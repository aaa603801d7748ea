package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"time"
)

// ScreenOptions say how to follow a user's screen. The zero value follows it from now on.
type ScreenOptions struct {
	// Cursor is an event's, or the Newest of the page that is shown.
	Cursor string
	// Posts are up to 200 ids to watch beside the home's newest items.
	Posts []string
	// OnBreak is as in [ReadOptions].
	OnBreak func(cause error, wait time.Duration)
}

// ScreenEvent is one change to a user's screen. Applying it twice does no harm.
type ScreenEvent struct {
	Cursor string `json:"cursor"`
	// Type is "ready", "item", "edit", "delete", "counts", "notification", "notification_removed", "read", "reset" or
	// "checkpoint". After "reset", load the screen again.
	Type string `json:"type"`
	// ID is the post's or, for "notification_removed", the notification's.
	ID string `json:"id,omitempty"`
	// Item is set for "item" and "edit".
	Item *Item `json:"item,omitempty"`
	// Counts and Viewer are set for "counts".
	Counts ItemCounts  `json:"counts,omitzero"`
	Viewer ViewerState `json:"viewer,omitzero"`
	// Notification is a new group, or replaces that with its ID.
	Notification *Notification `json:"notification,omitempty"`
	// Notifications are the newest, for the "ready" of a connection that resumes.
	Notifications []Notification `json:"notifications,omitempty"`
	// Read is the cursor up to which notifications are read, and Unread the badge. They come together, with "ready",
	// "read" and the events about notifications.
	Read   string `json:"read,omitempty"`
	Unread int    `json:"unread,omitempty"`
}

// Screen yields the changes to a user's home timeline and notifications. It connects again and ends as [Client.Events]
// does, and each connection starts with "ready".
func (c Client) Screen(ctx context.Context, user string, o ScreenOptions) iter.Seq2[ScreenEvent, error] {
	return func(yield func(ScreenEvent, error) bool) {
		r := reader{
			ReadOptions: ReadOptions{Cursor: o.Cursor, OnBreak: o.OnBreak, Raw: true},
			client:      c,
			path:        Path("users", user, "events"),
			query:       url.Values{"post": o.Posts},
		}
		first := true
		r.yield = func(raw Event, _ error) bool {
			if first {
				first = false // the reader's own checkpoint, which "ready" stands for
				return true
			}
			var e ScreenEvent
			if err := json.Unmarshal(raw.JSON, &e); err != nil {
				yield(e, fmt.Errorf("%w: %w", errUnreadable, err))
				return false
			}
			return yield(e, nil)
		}
		if err := r.run(ctx); err != nil {
			yield(ScreenEvent{}, err)
		}
	}
}
