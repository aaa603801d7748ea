package cli

import (
	"cmp"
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

// ruleFileReader checks the rules of one file, which may be an archive of several.
type ruleFileReader struct {
	// makeID gives an id to a rule that has none, and take receives each good rule.
	makeID func(rulefile.RuleLine) string
	take   func(parsedRule)
	// lists is nil if the rules are for a server, which has its own.
	lists listFiles

	// seen is keyed by a hash of the id. Hashes stand in for ids and values, to keep a million of them small.
	seen             map[uint64]seenRule
	seed             maphash.Seed
	faults, warnings int
}

type seenRule struct{ line, content uint32 }

// readRuleFile checks every rule of a file and passes on the good ones. A rule without an id gets one
// from makeID. It reports each fault with its line, and then returns ErrInvalidRules.
func (t Terminal) readRuleFile(
	name string, lists listFiles, makeID func(rulefile.RuleLine) string, take func(parsedRule),
) error {
	r := ruleFileReader{makeID: makeID, take: take, lists: lists, seen: map[uint64]seenRule{}, seed: maphash.MakeSeed()}
	if err := t.eachFile(fileSet{names: []string{name}, activity: "Reading rules"}, r.read); err != nil {
		return err
	}
	if name == "-" {
		name = "stdin"
	}
	if r.warnings > maxReported {
		t.notef("%s: and %d more warnings", name, r.warnings-maxReported)
	}
	if r.faults > maxReported {
		t.notef("%s: and %d more", name, r.faults-maxReported)
	}
	if r.faults > 0 {
		return ErrInvalidRules
	}
	if len(r.seen) == 0 {
		t.notef("warning: %s has no rules", name)
	}
	return nil
}

func (r *ruleFileReader) read(in *inputFile) error {
	for line, err := range rulefile.ReadRules(in, rulefile.IsPlainRules(cmp.Or(in.member, in.name))) {
		bad, isLineError := errors.AsType[*input.LineError](err)
		switch {
		case isLineError:
			r.fault(in, bad.Line, bad.Err)
		case err != nil:
			return in.failed(err)
		default:
			if err := r.add(in, line); err != nil {
				r.fault(in, line.Line, err)
			}
		}
	}
	return nil
}

func (r *ruleFileReader) add(in *inputFile, line rulefile.RuleLine) error {
	if line.ID == "" {
		line.ID = r.makeID(line)
	}
	parsed, err := rule.Parse(line.Value)
	if err == nil && r.lists != nil {
		parsed, err = r.lists.give(parsed)
	}
	if err != nil {
		return err
	}
	if err := line.Check(); err != nil {
		return err
	}
	id := maphash.String(r.seed, line.ID)
	this := seenRule{uint32(line.Line), uint32(maphash.Comparable(r.seed, line.Rule))}
	first, repeated := r.seen[id]
	switch {
	case !repeated:
		r.seen[id] = this
		warnOfRule(in, line.Line, parsed, &r.warnings)
		r.take(parsedRule{line, parsed})
	case first.content != this.content:
		return fmt.Errorf("the id %s already names another rule, on line %d", input.Quote(line.ID), first.line)
	}
	return nil
}

// warnOfRule prints a rule's warnings, until maxReported have been counted.
func warnOfRule(in *inputFile, line int, r *rule.Rule, count *int) {
	for _, warning := range r.Warnings() {
		*count++
		if *count <= maxReported {
			in.warn(line, warning)
		}
	}
}

func (r *ruleFileReader) fault(in *inputFile, line int, err error) {
	r.faults++
	if r.faults <= maxReported {
		in.report(line, err.Error())
	}
}
