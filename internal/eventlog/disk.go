package eventlog

import (
	"log/slog"

	"github.com/millrace/millrace/internal/base/fault"
)

// DiskSpace says which writes the disk has room for. A delete is a write too, and would fail on a disk that is
// really full, so other writes are refused first.
type DiskSpace int32

// The states of the disk.
const (
	DiskFine DiskSpace = iota
	DiskLow            // only deletes and hides are taken
	DiskFull
)

// DiskSpace returns the state that CheckDisk last found.
func (s *Sequencer) DiskSpace() DiskSpace { return DiskSpace(s.space.Load()) }

// CheckDisk refuses most writes while free is below reserve, and all below an eighth of it.
func (s *Sequencer) CheckDisk(free func() (uint64, error), reserve uint64, logger *slog.Logger) {
	bytes, err := free()
	space := DiskFine
	switch {
	case err != nil:
		logger.Error("cannot read the disk's free space", "error", err)
		return
	case bytes < reserve/8:
		space = DiskFull
	case bytes < reserve:
		space = DiskLow
	}
	before := DiskSpace(s.space.Swap(int32(space)))
	if space > before {
		logger.Error("the disk is nearly full, so writes are refused; free some space or lower --retention-size",
			"free_bytes", bytes)
	} else if space == DiskFine && before != DiskFine {
		logger.Info("the disk has room again", "free_bytes", bytes)
	}
}

// NoSpace is the refusal of a write that the disk has no room for.
func NoSpace() error {
	return fault.New(fault.Unavailable, "disk_full",
		"The server's disk is nearly full. Its operator must free space or shorten retention.")
}
