package poststore

import "time"

const (
	mostRecentTombstones = 1 << 16
	// recentTombstoneAge is far less than any tombstone lasts.
	recentTombstoneAge = time.Hour
)

// recentTombstones stands in for a partition that is down. It has the posts that were deleted last, at which a reader
// who is a little behind would otherwise have to stop. Its zero value is empty.
type recentTombstones struct {
	ids   map[string]bool
	order []recentTombstone
}

type recentTombstone struct {
	id string
	at time.Time
}

func (r *recentTombstones) add(id string, now time.Time) {
	if r.ids == nil {
		r.ids = map[string]bool{}
	}
	r.ids[id] = true
	r.order = append(r.order, recentTombstone{id, now})
}

// trim forgets those that are too many, or too old.
func (r *recentTombstones) trim(now time.Time) {
	for len(r.order) > mostRecentTombstones || len(r.order) > 0 && now.Sub(r.order[0].at) > recentTombstoneAge {
		delete(r.ids, r.order[0].id)
		r.order = r.order[1:]
	}
}
