package catalog

import (
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// BadRule is a rule that was refused.
type BadRule struct {
	Index    int    `json:"index"`
	ID       string `json:"id,omitempty"`
	Value    string `json:"value"`
	Position int    `json:"position,omitempty"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
}

// BadRules is the error for a change that has invalid rules.
type BadRules struct {
	Count int
	// Rules lists the first maxBadRules of them.
	Rules []BadRule
}

const maxBadRules = 1000

func (e *BadRules) Error() string {
	first := e.Rules[0]
	where := fmt.Sprintf("rule %s", input.Quote(first.Value))
	if first.Position > 0 {
		where += fmt.Sprintf(", position %d", first.Position)
	}
	if first.Hint != "" {
		first.Message += "; " + first.Hint
	}
	if e.Count > 1 {
		return fmt.Sprintf("%d rules are invalid, so nothing was changed. The first is %s: %s", e.Count, where, first.Message)
	}
	return fmt.Sprintf("Invalid %s: %s", where, first.Message)
}

// Add notes a bad rule, which stood at index.
func (e *BadRules) Add(index int, r rulefile.Rule, cause error) {
	e.Count++
	if len(e.Rules) == maxBadRules {
		return
	}
	bad := BadRule{
		Index:   index,
		ID:      r.ID[:min(len(r.ID), input.MaxIDBytes)],
		Value:   r.Value[:min(len(r.Value), rule.MaxBytes)],
		Message: cause.Error(),
	}
	if refusal, ok := errors.AsType[*rule.Error](cause); ok {
		bad.Position = refusal.Position
		bad.Message = refusal.Message
		bad.Hint = refusal.Hint
	}
	e.Rules = append(e.Rules, bad)
}

// checkRules gives a change the distinct rules with their ids. It returns an answer for each that was sent, and by value
// what they refer to.
func checkRules(
	c *stream.Change, rules []rulefile.Rule, limits stream.Limits,
) (added []AddedRule, refs map[string]references, err error) {
	refs = map[string]references{}
	var bad BadRules
	byID := make(map[string]int, len(rules))
	added = make([]AddedRule, len(rules))
	for i, r := range rules {
		parsed, err := rule.Parse(r.Value)
		if err == nil {
			err = r.Check()
		}
		if err != nil {
			bad.Add(i, r, err)
			continue
		}
		c.RegexSize += parsed.RegexSize()
		if err := limits.CheckRegexes(c.RegexSize); err != nil {
			return nil, nil, err
		}
		if r.ID == "" {
			r.ID = r.DerivedID()
		}
		added[i] = AddedRule{r, parsed.Warnings()}
		if some := (references{parsed.ListNames(), parsed.Handles()}); len(some.lists)+len(some.handles) > 0 {
			refs[r.Value] = some
		}
		if first, repeated := byID[r.ID]; !repeated {
			byID[r.ID] = i
			c.Add = append(c.Add, r)
		} else if added[first].Rule != r {
			bad.Add(i, r, fmt.Errorf("its id is also that of the rule at index %d", first))
		}
	}
	if bad.Count > 0 {
		return nil, nil, &bad
	}
	return added, refs, nil
}

// CheckRules refuses the rules that ChangeRules would, with a *BadRules, and needs no stream. It looks up no list or handle.
func CheckRules(rules []rulefile.Rule) ([]AddedRule, error) {
	added, _, err := checkRules(new(stream.Change), rules, stream.Limits{})
	return added, err
}
