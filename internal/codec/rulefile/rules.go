// Package rulefile reads and writes rules as JSON: files of rules, exports of streams, and requests to change them.
package rulefile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// MaxTagBytes is the limit of a rule's tag.
const MaxTagBytes = 1024

// Rule is a rule as users write it down. Its value has not been parsed.
type Rule struct {
	ID    string `json:"id"`
	Value string `json:"value"`
	Tag   string `json:"tag,omitempty"`
	// Bindings is set by the server on a rule that it stores, and never sent. It is the text of a stream.Bindings.
	Bindings string `json:"-"`
}

// AsWritten returns the rule without what the server has added.
func (r Rule) AsWritten() Rule {
	r.Bindings = ""
	return r
}

// Check refuses an id or a tag that cannot be stored.
func (r Rule) Check() error {
	switch {
	case len(r.Tag) > MaxTagBytes:
		return &input.LimitError{What: `"tag"`, Limit: strconv.Itoa(MaxTagBytes) + " bytes"}
	case strings.ContainsRune(r.Tag, 0):
		return errors.New(`"tag" has a NUL character`)
	}
	return input.CheckID(`"id"`, r.ID)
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

// IsPlainRules reports whether a rules file of this name has one bare rule a line.
func IsPlainRules(name string) bool {
	return plainRulesName.MatchString(name)
}

var plainRulesName = regexp.MustCompile(`(?i)\.txt(\.(gz|zst|bz2|xz))?$`)

// ReadRules yields the rules of a file. It goes on after a *LineError, and ends after any other error.
func ReadRules(r io.Reader, plain bool) iter.Seq2[RuleLine, error] {
	return func(yield func(RuleLine, error) bool) {
		records, err := recordio.NewReader(r, nil)
		if err != nil {
			yield(RuleLine{}, err)
			return
		}
		reader := ruleReader{records: records, plain: plain}
		for {
			rules, err := reader.next()
			if errors.Is(err, io.EOF) {
				return
			}
			_, goesOn := errors.AsType[*input.LineError](err)
			if err != nil && (!yield(RuleLine{}, err) || !goesOn) {
				return
			}
			for _, rule := range rules {
				if !yield(rule, nil) {
					return
				}
			}
		}
	}
}

type ruleReader struct {
	records *recordio.Reader
	plain   bool
	scanner input.Scanner
	rules   []RuleLine
	// bareReturns counts the lines so far that ended in a carriage return alone, which records does not count.
	bareReturns int
}

// next returns the rules of the next record, which are valid until the next call.
func (r *ruleReader) next() ([]RuleLine, error) {
	read := r.records.Next
	if r.plain {
		read = r.records.NextLine
	}
	record, err := read()
	if err != nil {
		return nil, err
	}
	r.rules = r.rules[:0]
	switch {
	case record.Err != nil:
	case r.plain:
		r.splitPlain(record)
	default:
		r.rules, record.Err = scanRules(&r.scanner, r.rules, record)
	}
	if record.Err != nil {
		return nil, &input.LineError{Line: record.Line, Err: record.Err}
	}
	return r.rules, nil
}

// splitPlain ends a line at a carriage return too. As a space, it would join two rules by AND.
func (r *ruleReader) splitPlain(record recordio.Record) {
	for i, line := range bytes.Split(record.Data, []byte("\r")) {
		r.bareReturns += min(i, 1)
		if value := strings.TrimSpace(string(line)); value != "" {
			r.rules = append(r.rules, RuleLine{Rule{Value: value}, record.Line + r.bareReturns})
		}
	}
}

// scanRules reads a record that is one rule, or holds a list of them.
func scanRules(s *input.Scanner, dst []RuleLine, record recordio.Record) ([]RuleLine, error) {
	if trimmed := bytes.TrimSpace(record.Data); trimmed[0] != '{' {
		return nil, errors.New(`this is not a JSON object; a file with one bare rule a line must end in ".txt"`)
	}
	if err := input.CheckJSON(record.Data); err != nil {
		return nil, err
	}
	s.Start(record.Data)
	dst = scanRule(s, dst, record.Line)
	if err := s.Finish(); err != nil {
		return nil, err
	}
	return dst, nil
}

// scanRule appends the next rule or, if the object has a list of rules and no value, those.
func scanRule(s *input.Scanner, dst []RuleLine, line int) []RuleLine {
	var r Rule
	hasValue := false
	hasList := false
	start := len(dst)
	for name := range s.Fields {
		switch {
		case name == "id":
			r.ID = s.Name()
		case name == "value":
			r.Value = s.Text()
			hasValue = true
		case name == "tag":
			r.Tag = s.Name()
		case (name == "rules" || name == "add" || name == "data") && s.Kind() == '[' && !hasValue && s.Cursor.Depth() == 1:
			hasList = s.Enter('[', "a list")
			for at, counted := line, 0; s.More(); {
				read, _ := s.Cursor.Split()
				at += strings.Count(read[counted:], "\n")
				counted = len(read)
				dst = scanRule(s, dst, at)
			}
		}
	}
	if hasList && !hasValue {
		return dst
	}
	if !hasValue {
		s.Failf(`has no "value"`)
	}
	return append(dst[:start], RuleLine{r, line})
}
