// Package screen keeps one user's screen up to date over one connection: their home timeline, some other posts that it
// shows, and their notifications.
//
// It sends state, not history. An invalidation marks the screens that it may concern (watchers.go). Each then reads what
// it shows again, as a request would, and sends what differs (posts.go, notifications.go). So a live event passes the
// same filters as a page, a burst of changes costs one read, and a slow client holds no queue.
//
// A cursor is a sort key, as a list's is. A screen that resumes finds in the log what it has missed (resume.go).
package screen
