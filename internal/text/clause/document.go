package clause

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Document is all that rules can see of a post. It is reused from post to
// post, allocates nothing once warm, and serves one goroutine.
type Document struct {
	// Terms holds every word and value. The words of one text are adjacent and
	// in order, and end in a words.Gap. A text that Prose reads twice is here twice.
	Terms []words.Term
	// Area is where the post was made, if Located.
	Area    Box
	Located bool

	text, urls []byte
	// written has the texts that keywords see, and simplyFolded is their haystack.
	written      []string
	simplyFolded []byte
	numbers      [Sample - Followers + 1]int64

	want     Fields
	splitter words.Splitter
	prose    Prose
	found    words.Entities
	meta     metaReader

	spellings words.Spellings
	word      []byte
	units     []Unit
	places    []int
}

// Absent is the value of a number that the post lacks. No range includes it.
const Absent = -1

// Number returns a numeric field.
func (d *Document) Number(f words.Field) int64 { return d.numbers[f-Followers] }

// Haystack returns the folded text of a substring field. Its parts are
// separated by a byte that UTF-8 never uses.
func (d *Document) Haystack(f words.Field) []byte {
	switch f {
	case Contains:
		return d.text
	case Written:
		return d.simplyFolded
	default:
		return d.urls
	}
}

func (d *Document) reset(want Fields) {
	d.Terms = d.Terms[:0]
	d.text = d.text[:0]
	d.urls = d.urls[:0]
	d.written = d.written[:0]
	d.simplyFolded = d.simplyFolded[:0]
	d.meta.values = d.meta.values[:0]
	d.want = want.withNeeds()
	d.splitter.Spellings = nil
	if d.want.Has(Spelled) {
		d.spellings.Reset()
		d.splitter.Spellings = &d.spellings
	}
	d.meta.spellings = d.splitter.Spellings
	d.meta.wantValues = want.Has(MetaNumber)
}

// Locate replaces the document's contents by the words of one text, and returns where each of Terms stands in it.
func (d *Document) Locate(text string, f words.Field, options words.Options) (spans []words.Span) {
	d.reset(Fields(0).With(Spelled))
	d.Terms, spans = d.splitter.Locate(text, f, SplitOptions(f)|options)
	return spans
}

// Read replaces the document's contents by those of p. Fields outside want may be left out.
func (d *Document) Read(p *post.Post, want Fields) {
	d.reset(want)
	d.readContent(p, true)
	d.words(Text, p.Text)
	d.readAuthor(&p.Author)
	d.readCarried(p, true)
	d.readRefs(p)
	d.readPlace(p)

	d.language(p.Lang)
	for _, tag := range p.Langs {
		d.language(tag)
	}
	d.value(Source, p.Source)
	d.value(Source, p.App)
	d.value(Type, p.Type)
	d.flag(Is, "nullcast", p.Nullcast)
	if (want.Has(Meta) || want.Has(MetaNumber)) && len(p.Meta) > 0 {
		d.Terms = d.meta.appendTerms(d.Terms, p.Meta)
	}
	if want.Has(Sample) {
		d.numbers[Sample-Followers] = int64(xxhash.Sum64String(p.ID) % 100)
	}
}

// readContent reads the parts that rules see both in a post and in one that it reposts or quotes.
// isText is false for a quoted post, whose words are not the quoter's text.
func (d *Document) readContent(p *post.Post, isText bool) {
	d.prose.Reset(p)
	d.keywords(p.Text)
	d.keywords(p.Title)
	d.keywords(p.ContentWarning)
	if p.Poll != nil {
		for _, option := range p.Poll.Options {
			d.keywords(option)
		}
	}
	if isText && d.want.Has(Contains) {
		d.text = append(d.splitter.Folder.Append(d.text, p.Text), 0xFF)
		if d.prose.ReadsTwice(p.Text) {
			d.text = append(d.splitter.AppendDotless(d.text, p.Text), 0xFF)
		}
	}
	for _, m := range p.Media {
		d.keywords(m.Alt)
		d.flag(Has, "media", true)
		d.flag(Has, "links", true)
		d.flag(Has, "images", m.Type == "image")
		d.flag(Has, "videos", m.Type == "video")
	}
	d.flag(Is, "reply", p.ReplyTo != nil)
	d.flag(Is, "quote", p.QuoteOf != nil)
	if len(p.Labels) > 0 {
		d.flag(Is, "sensitive", p.Sensitive())
		for _, label := range p.Labels {
			d.value(Label, label)
		}
	}

	d.found.Find(p.Text)
	d.tags(Hashtag, "hashtags", p.Hashtags, d.found.Hashtags)
	d.tags(Mention, "mentions", p.Mentions, d.found.Mentions)
	d.tags(Cashtag, "cashtags", p.Cashtags, d.found.Cashtags)
	if p.Links == nil {
		for _, url := range d.found.URLs {
			d.url(url)
		}
	}
	for _, link := range p.Links {
		d.url(link.URL)
		d.url(link.ExpandedURL)
		d.keywords(link.Title)
		d.keywords(link.Description)
		d.words(URLTitle, link.Title)
		d.words(URLDescription, link.Description)
	}
}

// readCarried reads the content of the posts that p reposts or quotes.
func (d *Document) readCarried(p *post.Post, isText bool) {
	if p.RepostOf != nil && p.RepostOf.Post != nil {
		d.readContent(p.RepostOf.Post, isText)
		d.readCarried(p.RepostOf.Post, isText)
	}
	if p.QuoteOf != nil && p.QuoteOf.Post != nil {
		d.readContent(p.QuoteOf.Post, false)
		d.readCarried(p.QuoteOf.Post, false)
	}
}

func (d *Document) readAuthor(a *post.Author) {
	d.user(From, a)
	d.words(Bio, a.Bio)
	d.words(BioName, a.Name)
	d.words(BioLocation, a.Location)
	d.flag(Is, "verified", a.Verified)
	d.flag(Is, "bot", a.Bot)
	for i, count := range [...]*int64{a.FollowersCount, a.FollowingCount, a.PostsCount, a.ListedCount} {
		d.numbers[i] = Absent
		if count != nil && *count >= 0 {
			d.numbers[i] = *count
		}
	}
}

func (d *Document) readRefs(p *post.Post) {
	d.ref(ReplyToID, To, p.ReplyTo)
	d.ref(RepostOfID, RepostsOf, p.RepostOf)
	d.flag(Is, "retweet", p.RepostOf != nil)
	if p.QuoteOf != nil {
		d.id(QuoteOfID, p.QuoteOf.ID)
	}
	switch {
	case p.ConversationID != "":
		d.id(Conversation, p.ConversationID)
	case p.ReplyTo == nil:
		d.id(Conversation, p.ID)
	case p.ReplyTo.Post != nil && p.ReplyTo.Post.ConversationID != "":
		d.id(Conversation, p.ReplyTo.Post.ConversationID)
	default:
		// All that is known is that the parent belongs to the thread, and may have started it.
		d.id(Conversation, p.ReplyTo.ID)
	}
}

func (d *Document) readPlace(p *post.Post) {
	d.flag(Has, "geo", p.Geo != nil || p.Place != nil)
	d.Located = false
	if place := p.Place; place != nil {
		d.value(Place, place.ID)
		d.value(Place, place.Name)
		d.value(Place, place.FullName)
		d.value(PlaceCountry, place.Country)
		if b := place.BBox; b != nil {
			d.Area = Box{b[0], b[1], b[2], b[3]}
			d.Located = true
		}
	}
	if g := p.Geo; g != nil {
		d.Area = Box{g.Lon, g.Lat, g.Lon, g.Lat}
		d.Located = true
	}
}

func (d *Document) keywords(s string) {
	if s == "" {
		return
	}
	d.words(Keyword, s)
	d.words(Unaccented, s)
	d.words(Cased, s)
	if d.want.Has(Written) {
		d.written = append(d.written, s)
		d.simplyFolded = append(words.AppendSimplyFolded(d.simplyFolded, s), 0xFF)
	}
}

func (d *Document) words(f words.Field, s string) {
	if s != "" && d.want.Has(f) {
		d.split(f, s)
	}
}

func (d *Document) split(f words.Field, s string) {
	options := SplitOptions(f)
	if f != URL {
		s = d.prose.WithoutAddresses(s)
	}
	d.Terms = append(d.splitter.Append(d.Terms, s, f, options), words.Gap)
	if HasDotlessReading(f) && d.prose.ReadsTwice(s) {
		d.Terms = append(d.splitter.Append(d.Terms, s, f, options|words.DotlessI), words.Gap)
	}
}

// HasDotlessReading reports whether a capital I in a field may stand for ı. Addresses and ids are in no language, and
// without accents the two letters are the same.
func HasDotlessReading(f words.Field) bool {
	return f <= BioLocation && f != URL && f != Unaccented && f != Cased || f == Hashtag || f == Contains
}

// SplitOptions returns how the texts of a field are split in a post.
func SplitOptions(f words.Field) words.Options {
	switch f {
	case URL:
		return 0
	case Unaccented:
		return words.SkipURLs | words.NoAccents
	case Cased:
		return words.SkipURLs | words.KeepCase
	default:
		return words.SkipURLs
	}
}

func (d *Document) value(f words.Field, s string) {
	if s != "" && d.want.Has(f) {
		d.Terms = append(d.Terms, d.splitter.Value(f, s))
	}
}

func (d *Document) flag(f words.Field, name string, set bool) {
	if set {
		d.value(f, name)
	}
}

// id adds an id, and for one of X's also the bare number that rules use.
func (d *Document) id(f words.Field, id string) {
	d.value(f, id)
	if bare, ok := strings.CutPrefix(id, "twitter:"); ok {
		d.value(f, bare)
	}
}

func (d *Document) user(f words.Field, a *post.Author) {
	d.id(f, strings.TrimPrefix(a.ID, "@"))
	d.value(f, strings.TrimPrefix(a.Handle, "@"))
}

func (d *Document) ref(idField, userField words.Field, r *post.Ref) {
	if r == nil {
		return
	}
	d.id(idField, r.ID)
	if r.Post != nil {
		d.user(userField, &r.Post.Author)
	} else if path, ok := strings.CutPrefix(r.ID, "at://"); ok {
		// Bluesky sends only a post's id, which starts with its author's.
		author, _, _ := strings.Cut(path, "/")
		d.value(userField, author)
	}
}

func (d *Document) tags(f words.Field, has string, given, found []string) {
	if given == nil {
		given = found
	}
	d.flag(Has, has, len(given) > 0)
	for _, tag := range given {
		d.id(f, tag)
		if f == Hashtag && d.want.Has(f) && d.prose.ReadsTwice(tag) {
			d.Terms = append(d.Terms, d.splitter.DotlessValue(f, tag))
		}
	}
}

func (d *Document) url(url string) {
	if url == "" {
		return
	}
	d.flag(Has, "links", true)
	d.words(URL, url)
	if d.want.Has(URLContains) {
		d.urls = append(d.splitter.Folder.Append(d.urls, url), 0xFF)
	}
	if d.want.Has(Host) {
		for host := words.Host(url); host != ""; _, host, _ = strings.Cut(host, ".") {
			if len(host) <= words.MaxHostBytes {
				d.value(Host, host)
			}
		}
	}
}

// language adds a tag and each shorter form of it, so that "en" finds "en-GB".
func (d *Document) language(tag string) {
	if tag == "" {
		return
	}
	d.flag(Has, "lang", !strings.EqualFold(tag, "und"))
	if !d.want.Has(Lang) {
		return
	}
	var space [maxLanguageBytes]byte
	folded := AppendLanguage(space[:0], tag)
	for i := 1; i <= len(folded); i++ {
		if i == len(folded) || folded[i] == '-' {
			d.Terms = append(d.Terms, d.splitter.Spellings.NewTerm(Lang, folded[:i]))
		}
	}
}
