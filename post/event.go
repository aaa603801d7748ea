package post

// Event is the envelope in which something that happened to a post travels
// from its source into the log.
type Event struct {
	Type EventType
	// Post is the whole post for Created and Edited, and holds only the id otherwise.
	Post *Post
	// Original is the input as it was received, byte for byte.
	Original []byte
	// Meta is what the way in knows about the event, such as its input format.
	// It is kept in the log and is no part of the post.
	Meta map[string]string
}

// EventType says what happened to a post. Its values are those that streams send.
type EventType string

// What can happen to a post.
const (
	Created  EventType = "post"
	Edited   EventType = "edit"
	Deleted  EventType = "delete"
	Hidden   EventType = "hide"
	Unhidden EventType = "unhide"
)

// What can happen to a user, and so to all that they wrote.
const (
	UserHidden   EventType = "hide_user"
	UserUnhidden EventType = "unhide_user"
	UserErased   EventType = "erase_user"
)
