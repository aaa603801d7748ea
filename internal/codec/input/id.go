package input

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxIDBytes limits the id of a post, a user, a feed or a rule.
const MaxIDBytes = 512

// CheckID refuses an id that could not be stored or put in a path. what names it in the message.
func CheckID(what, id string) error {
	switch {
	case len(id) > MaxIDBytes:
		return &LimitError{what, strconv.Itoa(MaxIDBytes) + " bytes"}
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%s has a control character or is not UTF-8", what)
	case id == "/":
		return fmt.Errorf("%s is a lone slash, which no path can hold", what)
	}
	return nil
}
