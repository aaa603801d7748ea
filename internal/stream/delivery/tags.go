package delivery

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/matches"
)

const (
	tagCacheBytes = 32 << 20
	// tagOverhead is roughly what a cached tag costs beside its bytes.
	tagOverhead = 160

	// Past manyTags rules with tags, a stream's readers take turns to build an event. If its rules then come to more than
	// largeRulesBytes, they take turns to send it too, so that a stream has one such event in memory however many read it.
	manyTags        = 1024
	largeRulesBytes = 1 << 20
	// After such an event the stream's readers rest: for restFactor times as long as it took to build, and for as long as
	// its bytes take at largeRate a second.
	restFactor = 7
	largeRate  = 16 << 20
)

// tagKey names a rule. Its id is escaped as in JSON.
type tagKey struct {
	stream stream.ID
	rule   string
}

// cachedTag is a tag as a JSON string, and the positions at which it is known to hold.
type cachedTag struct {
	json        []byte
	from, until eventlog.Position
}

func newTagCache() caching.Cache[tagKey, cachedTag] {
	return caching.New(&otter.Options[tagKey, cachedTag]{
		MaximumWeight: tagCacheBytes,
		Weigher:       func(key tagKey, tag cachedTag) uint32 { return uint32(len(key.rule) + cap(tag.json) + tagOverhead) },
	})
}

// resolve returns the JSON of the rules that a saved hit at p refers to, with the tags that they had then. The caller
// must call release once it has sent them.
func (r *Reader) resolve(ctx context.Context, references []byte, p eventlog.Position) (_ []byte, release func(), _ error) {
	release = func() {}
	var tagged []string
	rules := r.rules[:0]
	err := matches.EachReference(references, func(id []byte, hasTag bool) {
		if hasTag {
			tagged = append(tagged, string(id))
		} else if len(tagged) == 0 {
			rules = appendRule(rules, id, nil)
		}
	})
	if err != nil || len(tagged) == 0 {
		r.keepBuffer(rules)
		return rules, release, err
	}
	if len(tagged) <= manyTags {
		rules, err = r.withTags(ctx, references, tagged, p)
		return rules, release, err
	}

	select {
	case r.mailbox.LargeEvent <- struct{}{}:
	case <-ctx.Done():
		return nil, release, ctx.Err()
	}
	began := time.Now()
	rules, err = r.withTags(ctx, references, tagged, p)
	rest := max(restFactor*time.Since(began), time.Duration(len(rules))*time.Second/largeRate)
	turn := r.mailbox.LargeEvent
	endTurn := func() { time.AfterFunc(rest, func() { <-turn }) }
	if len(rules) > largeRulesBytes {
		return rules, endTurn, err
	}
	endTurn()
	return rules, release, err
}

// keepBuffer keeps a small buffer for the next hit.
func (r *Reader) keepBuffer(rules []byte) {
	if cap(rules) <= 16<<10 {
		r.rules = rules
	}
}

func (r *Reader) withTags(ctx context.Context, references []byte, tagged []string, p eventlog.Position) ([]byte, error) {
	tags, err := r.tagsAt(ctx, tagged, p)
	if err != nil {
		return nil, err
	}
	size := 0
	for i, tag := range tags {
		size += len(tagged[i]) + len(tag) + len(`{"id":"","tag":},`)
	}
	rules := slices.Grow(r.rules[:0], size)
	err = matches.EachReference(references, func(id []byte, hasTag bool) {
		if !hasTag {
			rules = appendRule(rules, id, nil)
			return
		}
		rules = appendRule(rules, id, tags[0])
		tags = tags[1:]
	})
	r.keepBuffer(rules)
	return rules, err
}

// appendRule appends what native.AppendMatchingRule does, from an escaped id and a quoted tag, with a comma if needed.
func appendRule(dst, id, tag []byte) []byte {
	if len(dst) > 0 {
		dst = append(dst, ',')
	}
	dst = append(dst, `{"id":"`...)
	dst = append(dst, id...)
	dst = append(dst, '"')
	if tag != nil {
		dst = append(dst, `,"tag":`...)
		dst = append(dst, tag...)
	}
	return append(dst, '}')
}

// tagsAt returns the tag that each of some of the stream's rules had at p, as a JSON string.
func (r *Reader) tagsAt(ctx context.Context, ids []string, p eventlog.Position) ([][]byte, error) {
	tags := make([][]byte, len(ids))
	var missing map[string]int
	for i, id := range ids {
		if tag, ok := r.tags.GetIfPresent(tagKey{r.mailbox.ID, id}); ok && tag.from <= p && p <= tag.until {
			tags[i] = tag.json
			continue
		}
		plain, err := jsontext.AppendUnquote(nil, `"`+id+`"`)
		if err != nil {
			return nil, err
		}
		if missing == nil {
			missing = map[string]int{}
		}
		missing[string(plain)] = i
	}
	if missing == nil {
		return tags, nil
	}
	stage := r.matches.Config().Stage
	if err := stage.Sync(ctx, p); err != nil {
		return nil, err
	}
	// A rule that still stands is known to do so only as far as the catalog had got before it was asked.
	stored := stage.Position()
	err := r.catalog.TagsAt(ctx, r.mailbox.ID, slices.Sorted(maps.Keys(missing)), p, func(tag catalog.Tag) {
		i := missing[tag.RuleID]
		delete(missing, tag.RuleID)
		tags[i] = input.AppendString(make([]byte, 0, len(tag.Text)+2), tag.Text)
		r.tags.Set(tagKey{r.mailbox.ID, ids[i]}, cachedTag{json: tags[i], from: tag.Added, until: min(tag.Removed, stored)})
	})
	if err != nil || len(missing) == 0 {
		return tags, err
	}
	// The catalog forgets a rule only with its stream, or once the log has been purged past its removal.
	exists, err := r.catalog.Exists(ctx, r.mailbox.ID)
	if err == nil && !exists {
		err = streamDeleted()
	}
	return nil, cmp.Or(err, eventlog.ErrPurged)
}
