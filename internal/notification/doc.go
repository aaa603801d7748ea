// Package notification tells users what others have done to them and to their posts.
//
// No notification is stored. An act is a reaction, a post or a follow, and the record that it has anyway can be found
// by whom it is addressed to (source.go). One filter decides whether an act notifies that user now, and names its group
// (inbox.go). The list, the badge, a group's actors and webhooks (push.go) all read through it, so they cannot
// disagree, and what is undone or erased leaves them with no work.
//
// All that the package writes is how far each user has read (marker.go).
package notification
