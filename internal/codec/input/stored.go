package input

// A post grows as it is stored, since its entities are found and its short forms written out. So an exported one may
// be larger than any that can be sent.
const (
	// MaxStoredBytes is the limit of a post in its stored form.
	MaxStoredBytes = 16 << 20
	// MaxExportedBytes is that of a line of an export, which may add notes on the post's mentions and feeds.
	MaxExportedBytes = MaxStoredBytes + 4<<20
	maxStoredValues  = 1_000_000
)

// CheckStored is CheckJSON and CheckValues for a line of an export.
func CheckStored(data []byte) error {
	if err := CheckJSON(data); err != nil || len(data) <= 2*maxStoredValues {
		return err
	}
	s, err := measure(data)
	if s.values > maxStoredValues {
		return &LimitError{"the exported post", "1,000,000 JSON values"}
	}
	return err
}
