package poststore

import (
	"encoding/binary"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
)

// What the store invalidates.
const (
	// PostsTopic names, by id, the posts that were edited or deleted, or that gained or lost a repost or a filing.
	PostsTopic projection.Topic = "posts"
	// KeysTopic names the sort keys that may have stood for another post before. [KeyNamed] reads a name.
	KeysTopic projection.Topic = "posts.keys"
	// ArrivalsTopic has one name, the empty one. It is invalidated whenever a post is stored.
	ArrivalsTopic projection.Topic = "posts.arrivals"
	// indexTopic names the partitions whose indexes have changed.
	indexTopic projection.Topic = "posts.index"
	// blocksTopic is likewise for blocks that have been archived or purged.
	blocksTopic projection.Topic = "posts.blocks"
)

// Invalidations returns what the changes make stale.
func (c *Changes) Invalidations() (stale projection.Invalidations) {
	stale.Add(PostsTopic, c.Posts...)
	stale.Add(ActsTopic, c.Targets...)
	if c.Recount {
		stale.Add(RecountTopic, "")
	}
	for _, key := range c.Keys {
		stale.Add(KeysTopic, string(binary.AppendUvarint(nil, uint64(key))))
	}
	if len(c.Entries) > 0 {
		stale.Add(ArrivalsTopic, "")
	}
	if len(c.addressees) > 0 {
		stale.Add(AddresseesTopic, string(c.addressees))
	}
	return stale
}

// KeyNamed returns the sort key that a name of [KeysTopic] stands for.
func KeyNamed(name string) eventlog.SortKey {
	key, _ := binary.Uvarint([]byte(name))
	return eventlog.SortKey(key)
}
