package post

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
