package native

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// MaxTagBytes is the limit of a rule's tag.
const MaxTagBytes = 1024

// Rule is a rule as users write it down. Its value has not been parsed.
type Rule struct {
	ID    string `json:"id" required:"false" doc:"Unique in its stream. If left out it is derived from the value and the tag, so that adding a rule twice is safe."`
	Value string `json:"value" doc:"The rule." example:"otter -zoo"`
	Tag   string `json:"tag,omitempty" doc:"Sent with each match."`
}

// Check refuses an id or a tag that cannot be stored.
func (r Rule) Check() error {
	switch {
	case len(r.Tag) > MaxTagBytes:
		return &LimitError{`"tag"`, strconv.Itoa(MaxTagBytes) + " bytes"}
	case strings.ContainsRune(r.Tag, 0):
		return errors.New(`"tag" has a NUL character`)
	}
	return CheckID(`"id"`, r.ID)
}

// DerivedID is the id of a rule that was sent without one. It is up to 19 digits, as X's are.
func (r Rule) DerivedID() string {
	return strconv.FormatUint(xxhash.Sum64String(r.Value+"\x00"+r.Tag)>>1, 10)
}

// RuleLine is a rule and where it stands in its file.
type RuleLine struct {
	Rule
	Line int
}

// LineError is a fault in one line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// IsPlainRules reports whether a rules file of this name has one bare rule a line.
func IsPlainRules(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".txt")
}

// ReadRules yields the rules of a file. It goes on after a *LineError, and ends after any other error.
func ReadRules(r io.Reader, plain bool) iter.Seq2[RuleLine, error] {
	return func(yield func(RuleLine, error) bool) {
		records, err := NewReader(r, nil)
		var s scanner
		var rules []RuleLine
		for extraLines := 0; err == nil; {
			var record Record
			if plain {
				record, err = records.NextLine()
			} else {
				record, err = records.Next()
			}
			switch rules = rules[:0]; {
			case err != nil || record.Err != nil:
			case plain:
				// A carriage return alone ends a line too; as a space it would join rules by AND.
				for i, line := range bytes.Split(record.Data, []byte("\r")) {
					extraLines += min(i, 1)
					if value := strings.TrimSpace(string(line)); value != "" {
						rules = append(rules, RuleLine{Rule{Value: value}, record.Line + extraLines})
					}
				}
			default:
				rules, record.Err = s.appendRules(rules, record)
			}
			if record.Err != nil && !yield(RuleLine{}, &LineError{record.Line, record.Err}) {
				return
			}
			for _, rule := range rules {
				if !yield(rule, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(RuleLine{}, err)
		}
	}
}

// appendRules reads a record that is one rule, or holds a list of them.
func (s *scanner) appendRules(dst []RuleLine, record Record) ([]RuleLine, error) {
	if trimmed := bytes.TrimSpace(record.Data); trimmed[0] != '{' {
		return nil, errors.New(`this is not a JSON object; a file with one bare rule a line must end in ".txt"`)
	}
	if err := CheckJSON(record.Data); err != nil {
		return nil, err
	}
	s.start(record.Data)
	dst = s.rule(dst, record.Line)
	if err := s.finish(); err != nil {
		return nil, err
	}
	return dst, nil
}

// rule appends the next rule or, if the object has a list of rules and no value, those.
func (s *scanner) rule(dst []RuleLine, line int) []RuleLine {
	var r Rule
	hasValue, hasList, start := false, false, len(dst)
	for name := range s.fields {
		switch {
		case name == "id":
			r.ID = s.name()
		case name == "value":
			r.Value, hasValue = s.string(), true
		case name == "tag":
			r.Tag = s.name()
		case (name == "rules" || name == "add" || name == "data") && s.kind() == '[' && !hasValue && s.cursor.Depth() == 1:
			hasList = s.enter('[', "a list")
			for at, counted := line, 0; s.more(); {
				read, _ := s.cursor.Split()
				at, counted = at+strings.Count(read[counted:], "\n"), len(read)
				dst = s.rule(dst, at)
			}
		}
	}
	if hasList && !hasValue {
		return dst
	}
	if !hasValue {
		s.failf(`has no "value"`)
	}
	return append(dst[:start], RuleLine{r, line})
}

// RuleChange is the body of a request to change a stream's rules.
type RuleChange struct {
	Add    []Rule   `json:"add,omitempty" maxItems:"100000" doc:"Rules to add. One with a known id replaces it."`
	Delete []string `json:"delete,omitempty" maxItems:"100000" doc:"Ids of rules to delete first. Unknown ids are ignored."`
}

// MaxRuleChanges is the most rules that one request may add, and the most that it may delete.
const MaxRuleChanges = 100_000

// ParseRuleChange reads a change. Unlike a post it may have no unknown field, as a misspelt "add" would do nothing in silence.
func ParseRuleChange(data []byte) (change RuleChange, err error) {
	if err := CheckJSON(data); err != nil {
		return change, err
	}
	var s scanner
	s.start(data)
	var one []RuleLine
	for name := range s.fields {
		if name != "add" && name != "delete" {
			return change, fmt.Errorf(`unknown field %s; send {"add":[…],"delete":[…]}`, Quote(name))
		}
		for open := s.enter('[', "a list"); open && s.more(); {
			if name == "add" {
				one = s.rule(one[:0], 0)
				change.Add = append(change.Add, one[0].Rule)
			} else {
				change.Delete = append(change.Delete, s.name())
			}
			if max(len(change.Add), len(change.Delete)) > MaxRuleChanges {
				return change, &LimitError{Quote(name), "100,000 rules a call"}
			}
		}
	}
	return change, s.finish()
}
