package graph

import (
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
)

// What the graph invalidates.
const (
	// RelationsTopic names the users whose [Relations] are no longer the same.
	RelationsTopic projection.Topic = "relations"
	// BlocksTopic names the users on either side of a block that began or ended.
	BlocksTopic projection.Topic = "relations.blocks"
	// FollowersTopic names the feeds that gained or lost a follower.
	FollowersTopic projection.Topic = "relations.followers"
	// RequestsTopic names the users who gained or lost a request to follow them.
	RequestsTopic projection.Topic = "relations.requests"
	// ErasedTopic names the users who were erased. Anyone may have lost a relation to them, and is not named.
	ErasedTopic projection.Topic = "relations.erased"
	// ProfilesTopic names the users whose profiles changed.
	ProfilesTopic projection.Topic = "profiles"
)

// changes collects the names of each topic during one transaction.
type changes struct {
	Readers, Blockers, Requested, Erased, Profiles []string
	Feeds                                          []poststore.Feed
}

func (c *changes) invalidations() (stale projection.Invalidations) {
	stale.Add(RelationsTopic, c.Readers...)
	stale.Add(BlocksTopic, c.Blockers...)
	stale.Add(RequestsTopic, c.Requested...)
	stale.Add(ErasedTopic, c.Erased...)
	stale.Add(ProfilesTopic, c.Profiles...)
	for _, feed := range c.Feeds {
		stale.Add(FollowersTopic, string(feed))
	}
	return stale
}
