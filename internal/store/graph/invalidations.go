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
	// VanishedTopic names the users who were erased, or who were hidden or shown again and have follows. Anyone's counts
	// may have changed, and they are not named.
	VanishedTopic projection.Topic = "relations.vanished"
	// ProfilesTopic names the users whose profiles changed.
	ProfilesTopic projection.Topic = "profiles"
)

// changes collects the names of each topic during one transaction.
type changes struct {
	Readers, Blockers, Requested, Vanished, Profiles []string
	Feeds                                            []poststore.Feed
}

func (c *changes) invalidations() (stale projection.Invalidations) {
	stale.Add(RelationsTopic, c.Readers...)
	stale.Add(BlocksTopic, c.Blockers...)
	stale.Add(RequestsTopic, c.Requested...)
	stale.Add(VanishedTopic, c.Vanished...)
	stale.Add(ProfilesTopic, c.Profiles...)
	for _, feed := range c.Feeds {
		stale.Add(FollowersTopic, string(feed))
	}
	return stale
}
