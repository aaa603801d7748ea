package input

import "strings"

// IsSet reports whether a flag or a time from an app's own table, such as deleted_at, is set. Anything is, but the
// ways in which databases and languages write false, null and the zero time.
func IsSet(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	switch value {
	case "", "null", `\n`, "nil", "none", "nan", "nat", "0", "0.0", "false", "f", "no", "n":
		return false
	}
	for _, zeroTime := range [...]string{"0000-00-00", "0001-01-01", "1970-01-01"} {
		if strings.HasPrefix(value, zeroTime) {
			return false
		}
	}
	return true
}

// Scalar consumes the next value, and returns a string's text or anything else as it is written.
func (s *Scanner) Scalar() string {
	if s.Kind() == '"' {
		return s.Text()
	}
	return s.Raw()
}
