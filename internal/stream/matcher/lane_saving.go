package matcher

import (
	"context"
)

// seal hands the generation to the saver, and waits if that is behind.
func (l *lane) seal(ctx context.Context) error {
	if l.filling.events == 0 {
		return nil
	}
	g := l.filling
	g.Generation = l.hub.Seal()
	l.filling = sealedGeneration{hadEnriched: l.directory.Enriched > 0}
	select {
	case l.sealed <- g:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) saveLoop(ctx context.Context) error {
	for {
		select {
		case g := <-l.sealed:
			if err := l.save(ctx, g); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *lane) save(ctx context.Context, g sealedGeneration) error {
	// A server without enriched streams writes nothing for them.
	if g.hadEnriched || !l.enriched() {
		if err := l.saver.Save(ctx, g.Generation); err != nil {
			return err
		}
	}
	l.hub.Saved(g.Generation)
	l.saved.Advance(g.Through)
	return nil
}
