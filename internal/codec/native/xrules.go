package native

import (
	"errors"
	"fmt"
)

// XRuleChange is the body of a request to change rules in X's API. It either adds or deletes.
type XRuleChange struct {
	Add    []Rule         `json:"add,omitempty" maxItems:"100000"`
	Delete *XRuleDeletion `json:"delete,omitempty"`
}

// XRuleDeletion names rules to delete.
type XRuleDeletion struct {
	IDs    []string `json:"ids,omitempty" maxItems:"100000"`
	Values []string `json:"values,omitempty" maxItems:"100000"`
}

// ParseXRuleChange reads a change. Ids to delete may be numbers, and those of rules to add are dropped.
func ParseXRuleChange(data []byte) (change XRuleChange, err error) {
	if err := CheckJSON(data); err != nil {
		return change, err
	}
	const shapes = `send {"add":[{"value":…}]}, {"delete":{"ids":[…]}} or {"delete":{"values":[…]}}`
	var s scanner
	s.start(data)
	count, adds := 0, false
	each := func(read func()) {
		for open := s.enter('[', "a list"); open && s.more(); {
			if count++; count <= MaxRuleChanges {
				read()
			}
		}
	}
	for name := range s.fields {
		switch {
		case s.kind() == 'n':
		case name == "add":
			adds = true
			each(func() {
				r := s.rule(nil, 0)[0]
				change.Add = append(change.Add, Rule{Value: r.Value, Tag: r.Tag})
			})
		case name == "delete":
			d := new(XRuleDeletion)
			for by := range s.fields {
				switch by {
				case "ids":
					each(func() { d.IDs = append(d.IDs, s.name()) })
				case "values":
					each(func() { d.Values = append(d.Values, s.string()) })
				default:
					return change, fmt.Errorf("unknown field %s; %s", Quote(by), shapes)
				}
			}
			change.Delete = d
		default:
			return change, fmt.Errorf("unknown field %s; %s", Quote(name), shapes)
		}
	}
	switch err := s.finish(); {
	case err != nil:
		return change, err
	case count > MaxRuleChanges:
		return change, &LimitError{"the change", "100,000 rules a call"}
	case adds == (change.Delete != nil):
		return change, errors.New("a call either adds or deletes; " + shapes)
	}
	return change, nil
}
