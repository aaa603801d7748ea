package input

import (
	"slices"
	"strings"
)

// The limits on what a reply says of ignored fields.
const (
	maxIgnored          = 100
	maxIgnoredNameBytes = 100
)

// Ignored is the sorted names of the unknown fields that a request had, for its reply to name.
type Ignored []string

// Add notes names, until it holds 100.
func (ignored *Ignored) Add(names ...string) {
	for _, name := range names {
		if len(name) > maxIgnoredNameBytes {
			name = strings.ToValidUTF8(name[:maxIgnoredNameBytes], "")
		}
		at, known := slices.BinarySearch(*ignored, name)
		if !known && len(*ignored) < maxIgnored {
			*ignored = slices.Insert(*ignored, at, strings.Clone(name)) // a name may be a slice of a whole record
		}
	}
}
