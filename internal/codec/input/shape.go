package input

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// The limits of JSON input.
const (
	MaxLineBytes = 4 << 20
	MaxNesting   = 100
	// MaxValues bounds memory: a value of two bytes can take hundreds once it is decoded.
	MaxValues = 200_000
	// MaxParts is for the formats of networks and feeds, whose pages have more values than that, most of them never
	// decoded.
	MaxParts = 100_000
)

const errNotUTF8 = SyntaxError("the text is not UTF-8; save it as UTF-8")

// CheckJSON refuses what is not UTF-8 or is nested too deeply. Like the checks below, it does not check syntax.
func CheckJSON(data []byte) error {
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxNesting {
		return nil
	}
	_, err := measure(data)
	return err
}

// CheckValues refuses JSON with over MaxValues members of objects and items of lists. what names it in the message.
func CheckValues(what string, data []byte) error {
	if len(data) <= 2*MaxValues {
		return nil
	}
	s, err := measure(data)
	if s.values > MaxValues {
		return &LimitError{what, "200,000 JSON values"}
	}
	return err
}

// CheckParts refuses JSON with over MaxParts objects and items of lists. An object in a list counts once.
func CheckParts(data []byte) error {
	if len(data) <= 2*MaxParts {
		return nil
	}
	s, err := measure(data)
	if s.parts > MaxParts {
		return &LimitError{"the record", "100,000 objects and list items"}
	}
	return err
}

// shape is what the limits count. An empty object or list counts as having one value.
type shape struct{ values, parts int }

// measure stops with an error where the nesting is too deep.
func measure(data []byte) (s shape, err error) {
	var inList [MaxNesting + 1]bool // by depth
	for i, depth := 0, 0; i < len(data); i++ {
		switch c := data[i]; c {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '}', ']':
			depth = max(depth-1, 0)
		case '{', '[':
			if depth == MaxNesting {
				return s, &LimitError{"JSON nesting", strconv.Itoa(MaxNesting) + " levels"}
			}
			s.values++
			if c == '[' || !inList[depth] {
				s.parts++
			}
			depth++
			inList[depth] = c == '['
		case ',':
			s.values++
			if inList[depth] {
				s.parts++
			}
		}
	}
	return s, nil
}
