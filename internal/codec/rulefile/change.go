package rulefile

import (
	"fmt"

	"github.com/millrace/millrace/internal/codec/input"
)

// RuleChange is the body of a request to change a stream's rules.
type RuleChange struct {
	Add    []Rule   `json:"add,omitempty"`
	Delete []string `json:"delete,omitempty"`
	// Expect are rules as the sender last read them. If one differs now, nothing changes.
	Expect []Rule `json:"expect,omitempty"`
	// Backfill is a period, such as 24h, for which the new rules' stored matches are delivered too.
	Backfill string `json:"backfill,omitempty"`
}

// MaxRuleChanges is the most rules that one request may add, and likewise delete and expect.
const MaxRuleChanges = 100_000

// ParseRuleChange reads a change. Unlike a post it may have no unknown field, since a misspelt "add" would silently do
// nothing.
func ParseRuleChange(data []byte) (change RuleChange, err error) {
	if err := input.CheckJSON(data); err != nil {
		return change, err
	}
	var s input.Scanner
	s.Start(data)
	var one []RuleLine
	for name := range s.Fields {
		if name == "backfill" {
			change.Backfill = s.Text()
			continue
		}
		if name != "add" && name != "delete" && name != "expect" {
			return change, fmt.Errorf(`unknown field %s; send {"add":[…],"delete":[…]}`, input.Quote(name))
		}
		for open := s.Enter('[', "a list"); open && s.More(); {
			switch name {
			case "add":
				one = scanRule(&s, one[:0], 0)
				change.Add = append(change.Add, one[0].Rule)
			case "expect":
				one = scanRule(&s, one[:0], 0)
				change.Expect = append(change.Expect, one[0].Rule)
			default:
				change.Delete = append(change.Delete, s.Name())
			}
			if max(len(change.Add), len(change.Delete), len(change.Expect)) > MaxRuleChanges {
				return change, &input.LimitError{What: input.Quote(name), Limit: "100,000 rules a call"}
			}
		}
	}
	return change, s.Finish()
}
