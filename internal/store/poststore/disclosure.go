package poststore

import (
	"context"
	"slices"
)

// disclosureStep is how many of an author's posts are in memory at once.
const disclosureStep = 2000

// disclose lets streams hear of the posts that an author wrote while private, if they are public now. From here on a
// stream may hold a copy, from a backfill or a search, and must hear of its delete even if they go private again.
//
// Streams do not wait for the store, so an edit or a notice that closely follows the account's going public would be
// judged before this has run. Intake covers that time, and posts that are not stored, with [eventlog.Event.Disclosed].
func (w *writer) disclose(ctx context.Context, author string) error {
	if restriction, err := w.restrictionOf(ctx, userPrefix+author); err != nil || restriction&Protected != 0 {
		return err
	}
	hits, err := w.hits(ctx, UserFeed(author).term())
	if err != nil {
		return err
	}
	for some := range slices.Chunk(hits, disclosureStep) {
		records, err := readRecords(ctx, w.index.Snapshot, some)
		if err != nil {
			return err
		}
		for i := range records {
			w.discloseIfBy(&records[i], author)
		}
	}
	for _, r := range w.posts {
		w.discloseIfBy(r, author)
	}
	return nil
}

func (w *writer) discloseIfBy(r *record, author string) {
	if r.kind != postRecord || r.Author != author {
		return
	}
	// The filter does not tell an unannounced post from a followers-only one, and clears nearly all others.
	if suspected, _ := w.store.Suspects(w.store.Probe(r.ID, author)); suspected&Private != 0 {
		w.restricted[r.ID] = w.restricted[r.ID].then(change{clear: unannounced})
	}
}
