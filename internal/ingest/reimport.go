package ingest

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// The dedup window remembers posts that the store does not have: those that only went to streams, and those that have
// expired. An import of one is no repeat, and nor is that of a post that would expire. It goes to no stream, so nothing
// is delivered twice.

// keepsForGood reports whether this is an import that ends the expiry of a stored post.
func (b *bulk) keepsForGood(stored *poststore.Header) bool {
	return b.importing && b.Keep == 0 && stored.ExpiresAt != 0
}

// endsExpiry is keepsForGood for a post that has just been found in the store, and may have expired since.
func (b *bulk) endsExpiry(ctx context.Context, id string) (bool, error) {
	if !b.importing || b.Keep != 0 {
		return false, nil
	}
	stored, err := b.store.FindHeader(ctx, id)
	return stored.Version == 0 || b.keepsForGood(&stored.Header), err
}

// importMissing sends again the imports in a written batch that the window left out and the store lacks, or has only
// for a time. It returns their new outcomes, by index.
func (in *Intake) importMissing(ctx context.Context, f *pendingBatch) (map[int]eventlog.Outcome, error) {
	batch := &f.batch
	var indexes []int
	var ids []string
	for i := range batch.Len() {
		if batch.Outcome(i) != eventlog.Appended {
			indexes = append(indexes, i)
			ids = append(ids, string(batch.Event(i).ID))
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	if err := in.stage.Sync(ctx, batch.Position()); err != nil {
		return nil, err
	}
	stored, err := in.store.Headers(ctx, ids)
	if err != nil {
		return nil, err
	}
	var again eventlog.Batch
	var sent []int
	seen := map[string]bool{}
	for n, id := range ids {
		i := indexes[n]
		isSame := batch.Outcome(i) == eventlog.Repeat || f.origins[i].foreign
		if header, found := stored[id]; found && (header.ExpiresAt == 0 || !isSame) {
			continue
		}
		e := batch.Event(i)
		e.Missing = !seen[id] // the window judges its later lines as usual
		seen[id] = true
		again.Add(&e)
		sent = append(sent, i)
		// Its filings found no post the first time.
		for i++; i < batch.Len() && f.origins[i].uncounted; i++ {
			if next := batch.Event(i); next.Kind == poststore.PostFiledInPast {
				again.Add(&next)
				sent = append(sent, i)
			}
		}
	}
	if len(sent) == 0 {
		return nil, nil
	}
	if err := in.sequencer.WriteBatch(ctx, &again); err != nil {
		return nil, err
	}
	outcomes := map[int]eventlog.Outcome{}
	for n, i := range sent {
		outcomes[i] = again.Outcome(n)
	}
	return outcomes, nil
}

// storeIfMissing returns the stored post with the id of one that the window left out. If there is none and p is a
// repeat, it imports p.
func (in *Intake) storeIfMissing(
	ctx context.Context, p *post.Post, outcome eventlog.Outcome,
) (stored poststore.Stored, isNew bool, err error) {
	if err := in.stage.SyncAll(ctx); err != nil {
		return stored, false, err
	}
	headers, err := in.store.Headers(ctx, []string{p.ID})
	if err != nil {
		return stored, false, err
	}
	isNew = len(headers) == 0 || headers[p.ID].Unstored
	if isNew {
		importer := packer{Intake: in, importing: true}
		e, err := importer.pack(ctx, &envelope{post: p, meta: receivedAs("native")})
		if err != nil {
			return stored, false, err
		}
		if outcome != eventlog.Repeat {
			return stored, false, idTaken()
		}
		e.Missing = true
		if _, _, err := in.sequencer.Write(ctx, e); err != nil {
			return stored, false, err
		}
	}
	stored, _, err = in.store.Latest(ctx, p.ID)
	return stored, isNew, err
}
