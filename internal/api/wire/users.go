package wire

import (
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/post"
)

// User is a user's profile.
type User struct {
	post.Author
	Hidden  bool     `json:"hidden" doc:"Hides all that the user wrote, until undone."`
	Private bool     `json:"private,omitempty" doc:"Shows all that the user wrote only to their followers, and makes new follows requests."`
	Pinned  []string `json:"pinned,omitempty" maxItems:"20" doc:"The ids of posts. A reply has those that its viewer may see."`
}

// Identity is an author on another service that belongs to a user here.
type Identity struct {
	Author   string `json:"author" doc:"The author's id in the identity's posts and comments."`
	User     string `json:"user" doc:"The user whom it belongs to."`
	Provider string `json:"provider" doc:"The provider's name."`
	Subject  string `json:"identity" doc:"The provider's own id."`
	Name     string `json:"name,omitempty" doc:"The name that the provider gave."`
}

// IdentityOf describes an identity.
func IdentityOf(i graph.Identity) Identity {
	return Identity{Author: i.Author, User: i.User, Provider: i.Provider, Subject: i.Subject, Name: i.Name}
}
