package screen

import (
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/timeline"
)

// EventType says what an [Event] is.
type EventType string

// The types of event.
const (
	Ready               EventType = "ready"
	Item                EventType = "item"
	Edit                EventType = "edit"
	Delete              EventType = "delete"
	Counts              EventType = "counts"
	Notification        EventType = "notification"
	NotificationRemoved EventType = "notification_removed"
	Read                EventType = "read"
	Reset               EventType = "reset"
	Checkpoint          EventType = "checkpoint"
)

// Event is one change to a screen.
type Event struct {
	Type EventType
	// Cursor is a key up to which every change has been sent, once this one has.
	Cursor eventlog.SortKey
	// ID is a post's, or a removed notification's.
	ID string
	// Item is set for Item, Edit and Counts.
	Item *timeline.Item
	// Notifications has one for Notification, and the newest for the Ready of a screen that resumes.
	Notifications []notification.Notification
	// Badge is set for Ready, Read and the events about notifications.
	Badge *notification.Badge
}
