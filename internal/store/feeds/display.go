package feeds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/atproto"
	"github.com/millrace/millrace/internal/codec/input"
)

// The limits on how feeds are shown.
const (
	MaxPinned    = 20
	MaxPublished = 1000
)

// Generator makes a feed one of Bluesky's custom feeds. Its JSON form is stored.
type Generator struct {
	// Name is the key of its record, in the repository of Publisher.
	Name      string `json:"name"`
	Publisher string `json:"publisher"`
	// Rank names the ranking that orders it. Without one, the newest posts come first.
	Rank string `json:"rank,omitzero"`
}

// URI returns the address by which Bluesky asks for the feed.
func (g *Generator) URI() string { return atproto.URI(g.Publisher, atproto.Generators, g.Name) }

// Published reports whether the feed is served to Bluesky. Two requests that race can leave a private feed with a
// Generator, and it is then not served.
func (f Feed) Published() bool { return f.Bluesky != nil && !f.Private }

// Published returns the feeds that are served to Bluesky, by name.
func (s *Store) Published() []Feed {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.published
}

// PublishedAt returns the feed that Bluesky knows by an address.
func (s *Store) PublishedAt(uri string) (Feed, bool) {
	publisher, _ := atproto.Owner(uri, atproto.Generators)
	for _, f := range s.Published() {
		if f.Bluesky.Publisher == publisher && strings.HasSuffix(uri, f.Bluesky.Name) && f.Bluesky.URI() == uri {
			return f, true
		}
	}
	return Feed{}, false
}

// notePublished needs the lock. It makes a new list, as readers may hold the old.
func (s *Store) notePublished(f Feed) {
	i, found := slices.BinarySearchFunc(s.published, f.Name, func(f Feed, name string) int {
		return cmp.Compare(f.Name, name)
	})
	if found {
		s.published = slices.Delete(slices.Clone(s.published), i, i+1)
	}
	if f.Published() {
		s.published = slices.Insert(slices.Clone(s.published), i, f)
	}
}

// Check refuses settings that a feed cannot have.
func (s *Store) Check(f Feed) error {
	if len(f.Pinned) > MaxPinned {
		return invalid(`"pinned" may have up to %d posts.`, MaxPinned)
	}
	for i, id := range f.Pinned {
		looksLikeBluesky := strings.HasPrefix(id, "at://") || strings.HasPrefix(id, "https://bsky.app/")
		switch {
		case id == "" || input.CheckID("", id) != nil || slices.Contains(f.Pinned[:i], id):
			return invalid(`%s in "pinned" cannot be a post's id, or is there twice.`, input.Quote(id))
		case looksLikeBluesky && !atproto.IsRecord(id, atproto.Posts):
			return invalid(`%s in "pinned" is not a Bluesky post's id. Write at://DID/%s/KEY, with its author's DID.`,
				input.Quote(id), atproto.Posts)
		}
	}
	if f.Bluesky == nil {
		return nil
	}
	other, taken := s.PublishedAt(f.Bluesky.URI())
	switch {
	case f.Private:
		return fault.New(fault.Invalid, "private_feed",
			`A private feed cannot be published to Bluesky. Send "private":false, or "bluesky":null.`)
	case !atproto.IsDID(f.Bluesky.Publisher):
		return invalid(`"publisher" must be the account's DID, such as did:plc:…, and not its handle.`)
	case !atproto.IsRecordKey(f.Bluesky.Name):
		return invalid(`The "name" on Bluesky must be 1 to 512 letters, digits and - _ . : ~`)
	case input.CheckID("", f.Bluesky.Rank) != nil:
		return invalid(`"rank" cannot be a ranking's name.`)
	case taken && other.Name != f.Name:
		return fault.New(fault.Conflict, "feed_name_taken",
			"That account has published the feed %s under that name. Choose another.",
			input.Quote(other.Name))
	case len(s.Published()) >= MaxPublished && !s.Get(f.Name).Published():
		return fault.New(fault.Conflict, "too_many_feeds", "The limit of %d feeds on Bluesky has been reached.", MaxPublished)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_feed", format, args...)
}
