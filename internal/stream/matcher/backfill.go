package matcher

import (
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/match"
)

// A backfilled post is matched as a new one is, and then keeps only the rules that it was found for. So a rule that has
// been deleted or changed since, at this place in the log, does not get it.

// isMatched reports whether events of a kind carry a post to match.
func isMatched(kind eventlog.Kind) bool { return kind.IsLive() || kind == eventlog.PostBackfilled }

// addressedRules returns those of a backfilled post's rules that are in the set, in order.
func (set *ruleSet) addressedRules(e *eventlog.Event) (ids []match.ID) {
	recipient, err := stream.DecodeRecipient(e.Meta)
	if err != nil {
		set.logger.Error("a backfilled post cannot be read, so no stream gets it", "post", string(e.ID), "error", err)
		return nil
	}
	owner := set.active[recipient.Stream]
	if owner == nil {
		return nil
	}
	for _, ruleID := range recipient.Rules {
		if id, stands := owner.ids[keyOfRule(ruleID)]; stands {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// keepOnly removes from ids those that are not among some others, which are in order.
func keepOnly(ids, among []match.ID) []match.ID {
	return slices.DeleteFunc(ids, func(id match.ID) bool {
		_, found := slices.BinarySearch(among, id)
		return !found
	})
}
