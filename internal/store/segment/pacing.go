package segment

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// Merges share the cores and the database's one writer with new documents. While those come in bulk, only the rate
// matters, and merges take long turns. While they trickle in, their senders are waiting, and merges take short ones.

const (
	// In bulk a merge gets one transaction for each new segment, so it would fall behind with less than several of those.
	longTurnBytes  = 8 << 20
	shortTurnBytes = 512 << 10
	// A merge of more than largeDocuments is never urgent. It rests for largeRest times as long as it works.
	largeDocuments = 4 << 20
	largeRest      = 3
	// trickleTime is how long a small segment counts as a trickle.
	trickleTime = time.Second
)

// noteAdded records that a transaction has added so many documents.
func (ix *Index) noteAdded(documents int) {
	if documents < documentsPerBuilder {
		ix.trickledAt.Store(new(time.Now()))
	} else {
		ix.trickledAt.Store(nil)
	}
}

func (ix *Index) isTrickling() bool {
	at := ix.trickledAt.Load()
	return at != nil && time.Since(*at) < trickleTime
}

// turnBytes is how much maintenance should write in one transaction.
func (ix *Index) turnBytes() int {
	if ix.isTrickling() {
		return shortTurnBytes
	}
	return longTurnBytes
}

// isUrgent reports a merge whose tier has fallen behind, or which a purge may be waiting for.
func (m *merge) isUrgent() bool {
	return len(m.inputs) >= 2*mergeWidth || m.snapshot.index.locks.waiting.Load() > 0
}

// yield comes between two pages of an input.
func (m *merge) yield() {
	if m.snapshot.index.isTrickling() && !m.isUrgent() {
		m.pacer.Yield()
	}
}

// restIfLarge follows a transaction, and the work that led up to it.
func (m *merge) restIfLarge(ctx context.Context, worked time.Duration) error {
	ix := m.snapshot.index
	if m.documents <= largeDocuments || ix.isTrickling() || ix.locks.waiting.Load() > 0 {
		return nil
	}
	return retry.Pause(ctx, largeRest*worked)
}
