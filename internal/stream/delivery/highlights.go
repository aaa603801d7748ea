package delivery

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/highlight"
	"github.com/millrace/millrace/rule"
)

const (
	ruleCacheBytes = 16 << 20
	// A parsed rule takes about bytesPerRuleByte for each byte of its text.
	bytesPerRuleByte = 32
)

// cachedRule is a parsed rule, and the positions at which it is known to hold. Its key's id is not escaped.
type cachedRule struct {
	rule        *rule.Rule
	bindings    stream.Bindings
	size        int
	from, until eventlog.Position
}

func newRuleCache() caching.Cache[tagKey, cachedRule] {
	return caching.New(&otter.Options[tagKey, cachedRule]{
		MaximumWeight: ruleCacheBytes,
		Weigher:       func(key tagKey, r cachedRule) uint32 { return uint32(len(key.rule) + r.size + tagOverhead) },
	})
}

// rulesToHighlight returns the first of a hit's rules as they were at p, with their lists as they are now.
func (r *Reader) rulesToHighlight(ctx context.Context, matching []byte, p eventlog.Position) ([]*rule.Rule, error) {
	parsed, err := r.parsedRulesAt(ctx, matching, p)
	rules := make([]*rule.Rule, len(parsed))
	for i := 0; i < len(parsed) && err == nil; i++ {
		rules[i], err = r.catalog.WithBoundLists(ctx, r.mailbox.ID, parsed[i].rule, parsed[i].bindings)
	}
	return rules, err
}

func (r *Reader) parsedRulesAt(ctx context.Context, matching []byte, p eventlog.Position) (rules []cachedRule, _ error) {
	ids, err := firstRuleIDs(matching, highlight.MaxRules)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, id := range ids {
		if c, ok := r.parsedRules.GetIfPresent(tagKey{r.mailbox.ID, id}); ok && c.from <= p && p <= c.until {
			rules = append(rules, c)
		} else {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return rules, nil
	}
	stage := r.matches.Config().Stage
	if err := stage.Sync(ctx, p); err != nil {
		return nil, err
	}
	stored := stage.Position()
	versions, err := r.catalog.VersionsAt(ctx, r.mailbox.ID, missing, p)
	if err != nil {
		return nil, err
	}
	for _, version := range versions {
		parsed, bindings, err := stream.ParseStored(version.Rule)
		if err != nil {
			continue // an earlier release took it
		}
		size := bytesPerRuleByte * (len(version.Value) + len(version.Bindings) + parsed.RegexSize())
		c := cachedRule{parsed, bindings, size, version.Added, min(version.Removed, stored)}
		rules = append(rules, c)
		r.parsedRules.Set(tagKey{r.mailbox.ID, version.ID}, c)
	}
	return rules, nil
}

// firstRuleIDs reads the ids from JSON objects that commas separate.
func firstRuleIDs(matching []byte, most int) (ids []string, err error) {
	list := io.MultiReader(strings.NewReader("["), bytes.NewReader(matching), strings.NewReader("]"))
	decoder := jsontext.NewDecoder(list, input.Lenient...)
	_, err = decoder.ReadToken()
	for err == nil && len(ids) < most && decoder.PeekKind() == '{' {
		var r native.MatchingRule
		err = json.UnmarshalDecode(decoder, &r)
		ids = append(ids, r.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a hit's rules: %w", err)
	}
	return ids, nil
}
