package poststore

import (
	"context"

	"github.com/millrace/millrace/internal/eventlog"
)

// A count is made from postings alone, so it must know which posts may be served otherwise than they were indexed:
// hidden, or with something inside them withheld. Those are marked as suspect in the index, and confirmed one by one.
// A stored post is marked here, when the change comes. A new one is marked as it is indexed (terms.go).

func (w *writer) suspect(ctx context.Context, terms ...idTerm) error {
	for _, term := range terms {
		if err := w.index.Suspect(ctx, term[:]); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) suspectCarriers(ctx context.Context, id string) error {
	return w.suspect(ctx, termOfID(carriesPost, id))
}

func (w *writer) suspectPost(ctx context.Context, id string) error {
	term := termOfID(isOriginal, id)
	return w.suspect(ctx, term, term.as(isRepost), term.as(carriesPost))
}

func (w *writer) suspectUser(ctx context.Context, user string) error {
	if err := w.index.Suspect(ctx, UserFeed(user).term()); err != nil {
		return err
	}
	return w.index.Suspect(ctx, carrierFeed(user).term())
}

func (w *writer) suspectAnnotated(ctx context.Context, e *eventlog.Event) error {
	kind, _, err := decodeAnnotation(e)
	switch {
	case err != nil:
		return err
	case kind == PostGeoScrubbed:
		return w.suspectPost(ctx, string(e.ID))
	case kind == UserGeoScrubbed:
		return w.suspectUser(ctx, string(e.ID))
	default:
		return nil
	}
}
