package matcher

import (
	"context"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// load reads the stream and its rules as they stood where its journal ends.
func (r *runner) load(ctx context.Context) (err error) {
	service := r.lane.service
	c := &service.config
	r.stream = &liveStream{id: r.shared.id, name: r.shared.name, count: r.countThen}
	r.set = newRuleSet(c.Logger)
	r.workers = newWorkers(r.set, r.lane.enrichment, 1)
	r.workers.all[0].rules.Pace(func() bool { return r.proceed() })
	r.filer = newFiler(r.lane.sequencer)
	r.posts = 0
	r.nextTune = firstTune
	if err := r.recover(ctx); err != nil {
		return err
	}
	if err := service.awaitCatalog(ctx, r.position); err != nil {
		return err
	}
	stored, err := c.Catalog.StreamAt(ctx, r.stream.id, r.position)
	r.deleted = stored == nil
	if r.deleted {
		return err
	}
	r.stream.setSettings(stored.Settings)
	r.stream.memory, err = service.MemoryOf(ctx, r.lane.enriched(), stream.ShardOf(r.stream.name), r.journal)
	if err != nil {
		return err
	}
	r.set.activate(r.set.open(r.stream))
	err = r.eachRuleStep(ctx, stored, r.position, func(rules []parsedRule) error {
		return r.inTurn(ctx, func() {
			for _, parsed := range rules {
				r.set.add(r.stream.rules, parsed)
			}
		})
	})
	if err == nil {
		err = r.eachListStep(ctx, r.position, func(list string, items []string) error {
			return r.inTurn(ctx, func() { r.set.ownList(r.stream.rules, list).Add(items...) })
		})
	}
	if err == nil && r.lane.enriched() {
		r.results, err = c.Results.Follow(ctx, r.position)
	}
	if err == nil {
		err = c.Log.CheckFloor(ctx)
	}
	// Old rules are forgotten only after the log has been purged, so none was missed unless that has happened.
	if err == nil && r.position < c.Log.Floor() {
		err = eventlog.ErrPurged
	}
	return err
}

// recover finds where the runner carries on.
func (r *runner) recover(ctx context.Context) (err error) {
	service := r.lane.service
	if r.journal, err = service.OpenStreamJournal(ctx, r.stream.id); err != nil {
		return err
	}
	last, err := r.journal.Last(ctx)
	if err != nil {
		return err
	}
	if last.Through > r.since {
		hits, err := last.HitsOf(r.stream.id)
		if err != nil {
			return err
		}
		for _, count := range hits.Counts {
			r.stream.count = count
		}
		r.work = debt(last.Debt)
	}
	if err := service.config.Log.CheckFloor(ctx); err != nil {
		return err
	}
	r.position = max(r.since, last.Through, service.config.Log.Floor())
	r.startSegment()
	return nil
}

// eachRuleStep passes on the rules that a stream had at a position, parsed, in small steps.
func (r *runner) eachRuleStep(
	ctx context.Context, s *stream.Stream, at eventlog.Position, each func([]parsedRule) error,
) (err error) {
	rules := impliedRules(&s.Settings)
	for after := ""; ; {
		if s.Kind == stream.Rules {
			if rules, err = r.lane.service.config.Catalog.RulePageAt(ctx, s.ID, at, after, rulePage); err != nil {
				return err
			}
		}
		if len(rules) == 0 {
			return nil
		}
		after = rules[len(rules)-1].ID
		for len(rules) > 0 {
			var parsed []parsedRule
			if err := r.inTurn(ctx, func() { parsed = r.parseStep(rules) }); err != nil {
				return err
			}
			if err := each(parsed); err != nil {
				return err
			}
			rules = rules[len(parsed):]
		}
	}
}

func (r *runner) parseStep(rules []rulefile.Rule) (parsed []parsedRule) {
	for i, size := 0, 0; i < len(rules) && size < ruleStepBytes; i++ {
		parsed = append(parsed, r.set.parse(r.stream.name, rules[i]))
		size += len(rules[i].Value) + len(rules[i].ID)
	}
	return parsed
}
