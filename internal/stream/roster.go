package stream

import (
	"github.com/millrace/millrace/internal/eventlog"
)

// Directory is which streams there are at a position of the log, on either lane. It implements enrich.Demand.
type Directory struct {
	byID   map[ID]*Stream
	byName map[string]*Stream
	// wanted counts the streams that ask for each enrichment, enriched those that ask for any, and enrichedFeeds those
	// of them that fill a feed.
	wanted                  map[string]int
	Enriched, EnrichedFeeds int
}

func NewDirectory(streams []Stream) *Directory {
	r := &Directory{byID: map[ID]*Stream{}, byName: map[string]*Stream{}, wanted: map[string]int{}}
	for _, s := range streams {
		r.Change(&Change{Action: Put, Name: s.Name, Settings: s.Settings}, s.ID)
	}
	return r
}

// Change returns the stream that a change is to, or nil if the change is one to ignore.
func (r *Directory) Change(c *Change, at eventlog.Position) *Stream {
	s := r.byID[c.ID]
	switch {
	case c.Action == Put:
		s = r.byName[c.Name]
		if s == nil {
			s = &Stream{ID: at, Name: c.Name}
			r.byID[at], r.byName[c.Name] = s, s
		} else if s.CheckFixed(&c.Settings) != nil {
			return nil
		}
		r.count(s, -1)
		s.Settings = Settings{Kind: c.Settings.Kind, Enrich: c.Settings.Enrich, Feed: c.Settings.Feed}
		r.count(s, 1)
	case c.Action == Delete && s != nil:
		r.count(s, -1)
		delete(r.byID, s.ID)
		delete(r.byName, s.Name)
	}
	return s
}

func (r *Directory) count(s *Stream, n int) {
	for _, name := range s.Enrich {
		r.wanted[name] += n
	}
	if s.Enriched() {
		r.Enriched += n
	}
	if s.Enriched() && s.Feed != "" {
		r.EnrichedFeeds += n
	}
}

// Apply implements enrich.Demand.
func (r *Directory) Apply(e *eventlog.Event) error {
	c, err := DecodeChangeHead(e.Body)
	if err == nil {
		r.Change(c, e.Position)
	}
	return err
}

// Wants implements enrich.Demand.
func (r *Directory) Wants(enricher string) bool { return r.wanted[enricher] > 0 }
