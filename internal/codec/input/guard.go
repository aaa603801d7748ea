package input

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Guard is a field that restricts what is shown. Passing over a misspelling of it, as over any other unknown field,
// would show what its sender meant to withhold.
type Guard struct {
	Name string
	// Typos is how many edits away a name is still taken for a misspelling. A wrong first letter counts as two.
	Typos int
	// Except lists names that are as near, but that apps use for something else. Like the names in Aliases, they are
	// written in lower case and without separators.
	Except []string
	// Aliases are what other systems call the field, each with the values that ask for a restriction.
	Aliases map[string][]string
	// Advice says what to write in place of an alias.
	Advice string
}

// NearMissError is an unknown field that was probably meant to be a Guard.
type NearMissError struct{ message string }

func (e *NearMissError) Error() string { return e.message }

// CheckUnknown refuses an unknown field if it is a near miss of a guard. value is its JSON, or the text of its cell.
func CheckUnknown(name, value string, guards []Guard) error {
	if value == "null" {
		return nil
	}
	letters := lettersOf(name)
	for i := range guards {
		guard := &guards[i]
		if name != guard.Name && guard.isMisspelt(letters) {
			return &NearMissError{fmt.Sprintf("there is no field %s; did you mean %q?", Quote(name), guard.Name)}
		}
		restricting := guard.Aliases[letters]
		if restricting != nil && slices.Contains(restricting, lettersOf(value)) {
			return &NearMissError{fmt.Sprintf("there is no field %s; %s", Quote(name), guard.Advice)}
		}
	}
	return nil
}

func (g *Guard) isMisspelt(letters string) bool {
	want := lettersOf(g.Name)
	typos := g.Typos
	if !strings.HasPrefix(letters, want[:1]) {
		typos--
	}
	return withinEdits(letters, want, typos) && !slices.Contains(g.Except, letters)
}

// lettersOf gives "is_hidden", "isHidden" and "Is hidden" one spelling.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// withinEdits reports whether a becomes b by adding, dropping, changing or swapping at most that many bytes.
func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case max(len(a)-len(b), len(b)-len(a)) > edits:
		return false
	case a == "" || b == "":
		return true
	case len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinEdits(a[2:], b[2:], edits-1):
		return true
	}
	return withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1)
}
