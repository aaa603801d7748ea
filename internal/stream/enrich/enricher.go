package enrich

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// Enricher is one kind of enrichment. Its methods may be called from any goroutine.
type Enricher interface {
	// Name is what a stream asks for. It is stored.
	Name() string
	// MayNeed is false if an encoded post surely has no lookups, which spares decoding it.
	MayNeed(encoded []byte) bool
	// Lookups returns what must be fetched for a post, without repeats.
	Lookups(p *post.Post) []Lookup
	// Fetch does a lookup, and reports a JSON value each time that it knows more. A post gets the last one before it
	// is released.
	Fetch(ctx context.Context, key string, report func(result []byte)) Outcome
	// Decorate puts a result into a post, and reports whether it had a place there.
	// What it does must follow from its arguments alone, as it is done again in replays.
	Decorate(p *post.Post, key string, result []byte, purpose Purpose) (used bool, err error)
}

// Lookup is something to fetch. Posts that share a key share the fetch.
type Lookup struct {
	Key string
	// Group names the host that is asked. Groups are served round robin, so a slow one holds up only itself.
	Group string
}

// Outcome says how a fetch ended.
type Outcome struct {
	// Keep is how long its last result may be used for other posts.
	Keep   time.Duration
	Failed bool
}

// Purpose says who will look at a decorated post.
type Purpose bool

// Rules see more than readers do, such as each URL on the way to a link's target.
const (
	ForReaders Purpose = false
	ForRules   Purpose = true
)

// Result is what one lookup had found when its post was released.
type Result struct {
	Enricher, Key string
	JSON          []byte
}

// Names returns the enrichers' names.
func (r *Results) Names() (names []string) {
	for _, e := range r.config.Enrichers {
		names = append(names, e.Name())
	}
	return names
}

// DecorateForRules puts all results into a post that is about to be matched.
func (r *Results) DecorateForRules(p *post.Post, results []Result) error {
	for _, e := range r.config.Enrichers {
		if _, err := decorate(e, p, results, ForRules); err != nil {
			return err
		}
	}
	return nil
}

// Decorate puts the results of the named enrichers into a post, and lists them by name in a JSON object, or returns nil.
// Results for a part that has been redacted from the post are left out.
func (r *Results) Decorate(p *post.Post, results []Result, names []string) (listed []byte, err error) {
	for _, e := range r.config.Enrichers {
		if !slices.Contains(names, e.Name()) {
			continue
		}
		used, err := decorate(e, p, results, ForReaders)
		if err != nil {
			return nil, err
		}
		if len(used) > 0 {
			listed = append(listed, ',')
			listed = input.AppendString(listed, e.Name())
			listed = fmt.Appendf(listed, ":[%s]", bytes.Join(used, []byte(",")))
		}
	}
	if listed == nil {
		return nil, nil
	}
	listed[0] = '{'
	return append(listed, '}'), nil
}

func decorate(e Enricher, p *post.Post, results []Result, purpose Purpose) (used [][]byte, err error) {
	for _, r := range results {
		if r.Enricher != e.Name() {
			continue
		}
		ok, err := e.Decorate(p, r.Key, r.JSON, purpose)
		if err != nil {
			return nil, fmt.Errorf("reading a saved result of %s: %w", e.Name(), err)
		}
		if ok {
			used = append(used, r.JSON)
		}
	}
	return used, nil
}
