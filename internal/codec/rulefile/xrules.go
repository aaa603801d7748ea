package rulefile

import (
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/codec/input"
)

// XRuleChange is the body of a request to change rules in X's API. It either adds or deletes.
type XRuleChange struct {
	Add    []Rule         `json:"add,omitempty"`
	Delete *XRuleDeletion `json:"delete,omitempty"`
}

// XRuleDeletion names rules to delete.
type XRuleDeletion struct {
	IDs    []string `json:"ids,omitempty"`
	Values []string `json:"values,omitempty"`
}

// ParseXRuleChange reads a change. Ids to delete may be numbers, and those of rules to add are dropped.
func ParseXRuleChange(data []byte) (change XRuleChange, err error) {
	if err := input.CheckJSON(data); err != nil {
		return change, err
	}
	const shapes = `send {"add":[{"value":…}]}, {"delete":{"ids":[…]}} or {"delete":{"values":[…]}}`
	var s input.Scanner
	s.Start(data)
	count := 0
	adds := false
	each := func(read func()) {
		for open := s.Enter('[', "a list"); open && s.More(); {
			count++
			if count <= MaxRuleChanges {
				read()
			}
		}
	}
	for name := range s.Fields {
		switch {
		case s.Kind() == 'n':
		case name == "add":
			adds = true
			each(func() {
				r := scanRule(&s, nil, 0)[0]
				change.Add = append(change.Add, Rule{Value: r.Value, Tag: r.Tag})
			})
		case name == "delete":
			d := new(XRuleDeletion)
			for by := range s.Fields {
				switch by {
				case "ids":
					each(func() { d.IDs = append(d.IDs, s.Name()) })
				case "values":
					each(func() { d.Values = append(d.Values, s.Text()) })
				default:
					return change, fmt.Errorf("unknown field %s; %s", input.Quote(by), shapes)
				}
			}
			change.Delete = d
		default:
			return change, fmt.Errorf("unknown field %s; %s", input.Quote(name), shapes)
		}
	}
	switch err := s.Finish(); {
	case err != nil:
		return change, err
	case count > MaxRuleChanges:
		return change, &input.LimitError{What: "the change", Limit: "100,000 rules a call"}
	case adds == (change.Delete != nil):
		return change, errors.New("a call either adds or deletes; " + shapes)
	}
	return change, nil
}
