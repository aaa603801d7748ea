package segment

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
)

// A scan of several partitions merges a scan of each. Whenever one has to read on, all that have no result in hand do
// so side by side, up to these amounts.
const (
	hitsAhead    = 32
	windowsAhead = 4
)

// partScan is the scan of one partition, with the results that it has found ahead.
type partScan struct {
	*Scanner
	hits []Hit
}

func (p *partScan) isOver() bool { return len(p.hits) == 0 && p.Done() }

// bound returns a key that no later result comes before.
func (p *partScan) bound() eventlog.SortKey {
	if len(p.hits) > 0 {
		return p.hits[0].Key
	}
	return p.nextKey()
}

func (p *partScan) readAhead(ctx context.Context) error {
	for windows := 0; len(p.hits) < hitsAhead && !p.Done(); {
		if c := p.cursors.all[0]; !c.exact && len(c.found) == 0 {
			if windows == windowsAhead || len(p.hits) > 0 {
				break
			}
			windows++
		}
		hit, found, err := p.Step(ctx)
		if err != nil {
			return err
		}
		if found {
			p.hits = append(p.hits, hit)
		}
	}
	return nil
}

func (s *Snapshot) scanParts(q Query, span eventlog.Span) *Scanner {
	sc := &Scanner{span: span}
	for _, part := range s.parts {
		if scan := part.Scan(q, span); !scan.Done() {
			sc.parts = append(sc.parts, &partScan{Scanner: scan})
		}
	}
	return sc
}

// firstPart returns the one whose bound comes first.
func (sc *Scanner) firstPart() *partScan {
	first := sc.parts[0]
	for _, p := range sc.parts[1:] {
		if sc.span.Forward && p.bound() < first.bound() || !sc.span.Forward && p.bound() > first.bound() {
			first = p
		}
	}
	return first
}

func (sc *Scanner) stepParts(ctx context.Context) (hit Hit, found bool, err error) {
	first := sc.firstPart()
	found = len(first.hits) > 0
	if found {
		hit = first.hits[0]
		first.hits = first.hits[1:]
	} else {
		empty := slices.DeleteFunc(slices.Clone(sc.parts), func(p *partScan) bool { return len(p.hits) > 0 })
		err = sideBySide(empty, func(_ int, p *partScan) error { return p.readAhead(ctx) })
	}
	sc.parts = slices.DeleteFunc(sc.parts, (*partScan).isOver)
	return hit, found, err
}
