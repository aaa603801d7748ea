package matcher

import (
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/matches"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/rule"
)

// removalStep rules are taken out of an index at a time, which takes well under a millisecond.
const removalStep = 256

// ruleSet is an index of the rules of some streams. One goroutine changes it.
type ruleSet struct {
	// rules indexes users' rules, of all streams together so that equal ones are shared. implied indexes those that
	// stand for the other kinds of stream, so that the statistics leave them out.
	rules, implied *match.Index
	labels         labelTable
	// active has the rules of each stream whose matches count.
	active map[stream.ID]*streamRules
	// impliedOwners counts the owners of rules in implied.
	impliedOwners int
	// activeRules counts the users' rules whose matches count. Any goroutine may read it.
	activeRules atomic.Int64
	// retired are rules that are still in an index, and are being removed between posts.
	retired []retiredRules

	// lists indexes the shared lists and those of all the streams. untidy is set while cleared ones take memory.
	lists    *rule.Lists
	shared   namedLists
	unloaded []unloadedList
	untidy   bool
	// hasAllShared is set if shared has every shared list, and not only those that rules name.
	hasAllShared bool
	// drafts are by the list that each is to replace.
	drafts map[*rule.List]draft
	// listOwners has the streams' own lists.
	listOwners map[*rule.List]*streamRules

	logger *slog.Logger
}

// streamRules is one stream's rules in a set.
type streamRules struct {
	// stream is nil once the rules have been retired.
	stream *liveStream
	// active is false while the rules are being added or removed. Their matches are then ignored.
	active  bool
	implied bool
	slot    uint32
	ids     map[ruleKey]match.ID
	lists   namedLists
	// savedBytes is what the rules' matches have taken since their lane last owed no bytes.
	savedBytes int64
}

type retiredRules struct {
	owner *streamRules
	ids   []match.ID
}

// parsedRule is a rule that is ready to index. rule is nil if it is not valid.
type parsedRule struct {
	rulefile.Rule
	rule     *rule.Rule
	bindings stream.Bindings
}

func newRuleSet(logger *slog.Logger) *ruleSet {
	return &ruleSet{
		rules:   match.New(),
		implied: match.New(),
		labels:  newLabelTable(),
		active:  map[stream.ID]*streamRules{},
		lists:   rule.NewLists(),
		shared:  namedLists{},
		drafts:  map[*rule.List]draft{},
		logger:  logger,

		listOwners: map[*rule.List]*streamRules{},
	}
}

// open returns an empty, inactive place for a stream's rules.
func (set *ruleSet) open(s *liveStream) *streamRules {
	owner := &streamRules{stream: s, implied: s.settings.Kind != stream.Rules, ids: map[ruleKey]match.ID{}}
	owner.slot = set.labels.join(owner)
	if owner.implied {
		set.impliedOwners++
	}
	return owner
}

// activate makes some rules their stream's.
func (set *ruleSet) activate(owner *streamRules) {
	owner.active = true
	owner.stream.rules = owner
	set.active[owner.stream.id] = owner
	set.countActive(owner, len(owner.ids))
}

func (set *ruleSet) countActive(owner *streamRules, change int) {
	if owner.active && !owner.implied {
		set.activeRules.Add(int64(change))
	}
}

func (set *ruleSet) indexOf(owner *streamRules) *match.Index {
	if owner.implied {
		return set.implied
	}
	return set.rules
}

// parse logs a stored rule that this release refuses, since one bad rule must not stop the others. Any goroutine may
// call it.
func (set *ruleSet) parse(streamName string, r rulefile.Rule) parsedRule {
	parsed, bindings, err := stream.ParseStored(r)
	if err != nil {
		set.logger.Error("a stored rule is not valid and matches nothing; replace it",
			"stream", streamName, "rule", r.ID, "error", err)
	}
	return parsedRule{r, parsed, bindings}
}

// impliedRules returns the rules that stand for a stream that takes none of its own.
func impliedRules(settings *stream.Settings) (rules []rulefile.Rule) {
	for i, value := range settings.ImpliedRules() {
		rules = append(rules, rulefile.Rule{ID: strconv.Itoa(i), Value: value})
	}
	return rules
}

// put applies a stream's settings, whether it is new or not.
func (set *ruleSet) put(s *liveStream, settings stream.Settings) {
	s.setSettings(settings)
	if s.rules != nil && s.rules.implied {
		set.retire(s.rules)
	}
	if s.rules == nil {
		set.activate(set.open(s))
	}
	set.change(s.rules, &rulefile.RuleChange{Add: impliedRules(&settings)})
}

func (set *ruleSet) change(owner *streamRules, c *rulefile.RuleChange) {
	for _, id := range c.Delete {
		set.remove(owner, keyOfRule(id))
	}
	for _, r := range c.Add {
		set.add(owner, set.parse(owner.stream.name, r))
	}
}

func (set *ruleSet) add(owner *streamRules, r parsedRule) {
	key := keyOfRule(r.ID)
	set.remove(owner, key)
	if r.rule == nil {
		return
	}
	json := make([]byte, 0, 64)
	if !owner.implied {
		json = native.AppendMatchingRule(json, r.ID, r.Tag)
	}
	id := set.labels.add(owner.slot, json, matches.ReferenceSize(r.ID))
	owner.ids[key] = id
	if r.Bindings != "" {
		r.rule = set.withLists(owner, r)
	}
	set.indexOf(owner).Add(id, r.rule)
	set.countActive(owner, 1)
}

func (set *ruleSet) remove(owner *streamRules, key ruleKey) {
	if id, ok := owner.ids[key]; ok {
		set.indexOf(owner).Delete(id)
		set.labels.remove(id)
		delete(owner.ids, key)
		set.countActive(owner, -1)
	}
}

// retire has all of an owner's rules ignored from now on. Unless they are few, they stay in the index for removeRetired.
func (set *ruleSet) retire(owner *streamRules) {
	set.countActive(owner, -len(owner.ids))
	if owner.active {
		owner.stream.rules = nil
		delete(set.active, owner.stream.id)
	}
	ids := slices.AppendSeq(make([]match.ID, 0, len(owner.ids)), maps.Values(owner.ids))
	slices.Sort(ids) // neighbors were added together, and lie together in memory
	set.retired = append(set.retired, retiredRules{owner, ids})
	for _, l := range owner.lists {
		set.dropDraft(l)
		l.Clear()
		delete(set.listOwners, l)
		set.untidy = true
	}
	owner.lists = nil
	owner.stream = nil
	owner.active = false
	owner.ids = nil
	set.removeRetired(removalStep)
}

// removeRetired takes up to so many retired rules out of the indexes, the last retired first, and some items of
// cleared lists.
func (set *ruleSet) removeRetired(most int) {
	if set.untidy {
		set.untidy = set.lists.Tidy(min(most, tidyStep))
	}
	for len(set.retired) > 0 && most > 0 {
		last := &set.retired[len(set.retired)-1]
		some := last.ids[:min(most, len(last.ids))]
		for _, id := range some {
			set.indexOf(last.owner).Delete(id)
			set.labels.remove(id)
		}
		most -= len(some)
		last.ids = last.ids[len(some):]
		if len(last.ids) > 0 {
			return
		}
		if last.owner.implied {
			set.impliedOwners--
		}
		set.labels.leave(last.owner.slot)
		*last = retiredRules{}
		set.retired = set.retired[:len(set.retired)-1]
	}
}

// tune calls pause between its steps.
func (set *ruleSet) tune(pause func()) {
	set.rules.TuneWith(pause)
	set.implied.TuneWith(pause)
}
