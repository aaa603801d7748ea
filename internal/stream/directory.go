package stream

import (
	"github.com/millrace/millrace/internal/eventlog"
)

// Directory tracks which streams exist as its holder follows the log. It implements enrich.Demand.
type Directory struct {
	// Enriched counts the streams that ask for any enrichment, and EnrichedFeeds those of them that fill a feed.
	Enriched, EnrichedFeeds int

	byID   map[ID]*Stream
	byName map[string]*Stream
	// wanted counts the streams that ask for each enrichment.
	wanted map[string]int
}

// NewDirectory returns a directory that starts with the given streams.
func NewDirectory(streams []Stream) *Directory {
	d := &Directory{byID: map[ID]*Stream{}, byName: map[string]*Stream{}, wanted: map[string]int{}}
	for _, s := range streams {
		d.Change(&Change{Action: Put, Name: s.Name, Settings: s.Settings}, s.ID)
	}
	return d
}

// Change applies a change and returns the stream that it is to, or nil if it must be ignored. The stream has no Users,
// which may be many.
func (d *Directory) Change(c *Change, at eventlog.Position) *Stream {
	s := d.byID[c.ID]
	switch {
	case c.Action == Put:
		s = d.byName[c.Name]
		if s == nil && c.UpdateOnly {
			return nil
		}
		if s == nil {
			s = &Stream{ID: at, Name: c.Name}
			d.byID[at] = s
			d.byName[c.Name] = s
		} else if s.CheckFixed(&c.Settings) != nil {
			return nil
		}
		d.count(s, -1)
		s.Settings = c.Settings
		s.Users = nil
		d.count(s, 1)
	case c.Action == Delete && s != nil:
		d.count(s, -1)
		delete(d.byID, s.ID)
		delete(d.byName, s.Name)
	}
	return s
}

func (d *Directory) count(s *Stream, n int) {
	for _, name := range s.Enrich {
		d.wanted[name] += n
	}
	if s.Enriched() {
		d.Enriched += n
	}
	if s.Enriched() && s.Feed != "" {
		d.EnrichedFeeds += n
	}
}

// Apply implements enrich.Demand.
func (d *Directory) Apply(e *eventlog.Event) error {
	c, err := DecodeChangeHead(e.Body)
	if err == nil {
		d.Change(c, e.Position)
	}
	return err
}

// Wants implements enrich.Demand.
func (d *Directory) Wants(enricher string) bool { return d.wanted[enricher] > 0 }
