package stream

import (
	"github.com/millrace/millrace/internal/eventlog"
)

// roster is which streams there are at a position of the log, on either lane. It implements enrich.Demand.
type roster struct {
	byID   map[ID]*Stream
	byName map[string]*Stream
	// wanted counts the streams that ask for each enrichment, enriched those that ask for any, and enrichedFeeds those
	// of them that fill a feed.
	wanted                  map[string]int
	enriched, enrichedFeeds int
}

func newRoster(streams []Stream) *roster {
	r := &roster{byID: map[ID]*Stream{}, byName: map[string]*Stream{}, wanted: map[string]int{}}
	for _, s := range streams {
		r.apply(&change{action: putStream, name: s.Name, settings: s.Settings}, s.ID)
	}
	return r
}

// apply returns the stream that a change is to, or nil if the change is one to ignore.
func (r *roster) apply(c *change, at eventlog.Position) *Stream {
	s := r.byID[c.id]
	switch {
	case c.action == putStream:
		s = r.byName[c.name]
		if s == nil {
			s = &Stream{ID: at, Name: c.name}
			r.byID[at], r.byName[c.name] = s, s
		} else if s.checkFixed(&c.settings) != nil {
			return nil
		}
		r.count(s, -1)
		s.Settings = Settings{Kind: c.settings.Kind, Enrich: c.settings.Enrich, Feed: c.settings.Feed}
		r.count(s, 1)
	case c.action == deleteStream && s != nil:
		r.count(s, -1)
		delete(r.byID, s.ID)
		delete(r.byName, s.Name)
	}
	return s
}

func (r *roster) count(s *Stream, n int) {
	for _, name := range s.Enrich {
		r.wanted[name] += n
	}
	if s.enriched() {
		r.enriched += n
	}
	if s.enriched() && s.Feed != "" {
		r.enrichedFeeds += n
	}
}

// Apply implements enrich.Demand.
func (r *roster) Apply(e *eventlog.Event) error {
	c, err := decodeHead(e.Body)
	if err == nil {
		r.apply(c, e.Position)
	}
	return err
}

// Wants implements enrich.Demand.
func (r *roster) Wants(enricher string) bool { return r.wanted[enricher] > 0 }
