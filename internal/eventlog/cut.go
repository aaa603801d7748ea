package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Cut is a consistent snapshot of the log and of every journal that points into it, as a crash might have left them.
// It can be read for as long as nothing is purged.
type Cut struct {
	// Lineage ends with the log itself.
	Lineage Lineage
	// Cursor is that of the last event.
	Cursor string
	Parts  []Part
}

// Part is the messages of one journal that are in a cut.
type Part struct {
	Name string
	Extent
	journal *Journal
}

// Cut takes a cut of the log as it is now. Take any snapshot that points into the log, such as the database's, first.
func (l *Log) Cut(ctx context.Context) (*Cut, error) {
	// Each is cut before what it points into: matches, then enrichments, then the log.
	var matches, enrichments []string
	streams := l.journal.js.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix+">"))
	for info := range streams.Info() {
		switch name := strings.TrimPrefix(info.Config.Subjects[0], subjectPrefix); {
		case !strings.Contains(name, l.Epoch()): // the log, or what a lost one left behind
		case strings.HasPrefix(name, "enrichments."):
			enrichments = append(enrichments, name)
		default:
			matches = append(matches, name)
		}
	}
	if err := streams.Err(); err != nil {
		return nil, fmt.Errorf("listing journals: %w", err)
	}
	slices.Sort(matches) // the shards' journals come before those of throttled streams, which they point into
	cut := new(Cut)
	for _, name := range slices.Concat(matches, enrichments, []string{logName}) {
		journal, err := OpenJournal(ctx, l.journal.js, name, 0, l.journal.logger)
		if err != nil {
			return nil, err
		}
		extent, err := journal.Extent(ctx)
		if err != nil {
			return nil, err
		}
		cut.Parts = append(cut.Parts, Part{name, extent, journal})
	}
	l.mu.RLock()
	end := l.end
	l.mu.RUnlock()
	cut.Parts[len(cut.Parts)-1].Last = end.Position.seq()
	cut.Lineage = append(slices.Clone(l.lineage), end)
	cut.Cursor = string(l.AppendCursor(nil, end.Position))
	return cut, nil
}

// Messages passes on the part's messages as they are stored, in order.
func (p *Part) Messages(ctx context.Context, each func([]byte) error) error {
	for seq := p.First; seq <= p.Last; seq++ {
		message, err := p.journal.message(ctx, seq)
		if err != nil {
			return err
		}
		if err := each(message); err != nil {
			return err
		}
	}
	return nil
}
