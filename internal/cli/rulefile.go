package cli

import (
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/rule"
)

// maxReported bad rules are shown; a file in the wrong format would have one on every line.
const maxReported = 100

type parsedRule struct {
	rulefile.RuleLine
	parsed *rule.Rule
}

// readRuleFile checks every rule of a file and passes on the good ones. A rule without an id gets one
// from makeID. It reports each fault with its line, and then returns ErrInvalidRules.
func (t Terminal) readRuleFile(name string, makeID func(rulefile.RuleLine) string, take func(parsedRule)) error {
	in, err := t.open(name, "Reading rules")
	if err != nil {
		return err
	}
	defer in.close()

	// Hashes stand in for ids and values here, to keep a million of them small.
	type earlier struct{ line, content uint32 }
	seen := map[uint64]earlier{}
	seed := maphash.MakeSeed()
	faults := 0
	fault := func(line int, err error) {
		faults++
		if faults <= maxReported {
			in.report(line, err.Error())
		}
	}
	for r, err := range rulefile.ReadRules(in, rulefile.IsPlainRules(name)) {
		if bad, ok := errors.AsType[*input.LineError](err); ok {
			fault(bad.Line, bad.Err)
			continue
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", in.name, err)
		}
		if r.ID == "" {
			r.ID = makeID(r)
		}
		parsed, err := rule.Parse(r.Value)
		if err == nil {
			err = r.Check()
		}
		id := maphash.String(seed, r.ID)
		this := earlier{uint32(r.Line), uint32(maphash.Comparable(seed, r.Rule))}
		first, repeated := seen[id]
		switch {
		case err != nil:
			fault(r.Line, err)
		case !repeated:
			seen[id] = this
			take(parsedRule{r, parsed})
		case first.content != this.content:
			fault(r.Line, fmt.Errorf("the id %s already names another rule, on line %d", input.Quote(r.ID), first.line))
		}
	}
	if faults > maxReported {
		t.notef("%s: and %d more", in.name, faults-maxReported)
	}
	if faults > 0 {
		return ErrInvalidRules
	}
	if len(seen) == 0 {
		t.notef("warning: %s has no rules", in.name)
	}
	return nil
}
