package source

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/text/words"
)

// Imported says what became of the feeds in an OPML file.
type Imported struct {
	Created  []string           `json:"created"`
	Existing int                `json:"existing"`
	Errors   []ingest.LineError `json:"errors"`
}

// ImportOPML makes a source, with the settings of like, of each feed that has none.
func (m *Manager) ImportOPML(ctx context.Context, document []byte, like Settings) (Imported, error) {
	result, made, err := m.readOPML(ctx, document, like)
	if err == nil {
		err = m.add(ctx, made)
	}
	return result, err
}

// namedSettings is a source that is yet to be made.
type namedSettings struct {
	Name     string
	Settings Settings
}

// add makes sources, all or none. It never replaces one.
func (m *Manager) add(ctx context.Context, all []namedSettings) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	var made []*connector
	for _, n := range all {
		if m.connectors[n.Name] != nil {
			return fault.New(fault.Conflict, "source_exists",
				"A source %q was made during the import. Import the file again.", n.Name)
		}
		made = append(made, m.newConnector(n.Name, n.Settings))
	}
	if err := m.checkRunning(); err != nil {
		return err
	}
	if err := m.insert(context.WithoutCancel(ctx), made...); err != nil {
		return err
	}
	m.install(made...)
	return nil
}

// readOPML returns the sources to make for a file.
func (p *Parts) readOPML(
	ctx context.Context, document []byte, like Settings,
) (result Imported, made []namedSettings, _ error) {
	like.Kind = Feed
	like.URL = "https://example.com" // so that the other settings can be checked once
	feeds, err := network.ReadOPML(document)
	if err != nil {
		return result, nil, fault.New(fault.Malformed, "invalid_opml", "%v.", err)
	}
	if err := like.check(); err != nil {
		return result, nil, err
	}
	if len(feeds) > maxSources {
		return result, nil, fault.New(fault.TooLarge, "too_large", "The file is over the limit of %d feeds.", maxSources)
	}
	stored, err := storedURLs(ctx, p.DB)
	if err != nil {
		return result, nil, err
	}
	polled := map[string]bool{}
	names := map[string]int{}
	for name, url := range stored {
		polled[url] = true
		names[name] = 1
	}
	result = Imported{Created: []string{}, Errors: []ingest.LineError{}}
	for _, feed := range feeds {
		settings := like
		settings.URL = feedScheme.ReplaceAllString(feed.URL, "http$1://")
		settings.Title = shorten(strings.Join(strings.Fields(feed.Title), " "), 200)
		if err := p.check(&settings); err != nil {
			result.Errors = append(result.Errors, ingest.LineError{Line: feed.Line, Reason: err.Error()})
		} else if polled[settings.URL] {
			result.Existing++
		} else {
			name := freeName(names, cmp.Or(slug(feed.Title), slug(settings.address().Hostname()), "feed"))
			polled[settings.URL] = true
			made = append(made, namedSettings{name, settings})
			result.Created = append(result.Created, name)
		}
	}
	return result, made, p.checkRoom(ctx, len(made))
}

var (
	// Some readers export feed://host/path, or feed:https://host/path.
	feedScheme = regexp.MustCompile(`^feed:(?:http(s?):)?//`)
	notInName  = regexp.MustCompile(`[^a-z0-9.]+`)
)

func shorten(text string, most int) string {
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}

func slug(title string) string {
	return strings.Trim(shorten(notInName.ReplaceAllString(words.Unaccented(title), "-"), 60), "-.")
}

// freeName takes a name, with a number after it if need be. taken holds the last number tried for each.
func freeName(taken map[string]int, wanted string) string {
	name := wanted
	for taken[name] != 0 {
		taken[wanted]++
		name = wanted + "-" + strconv.Itoa(taken[wanted])
	}
	taken[name] = 1
	return name
}
