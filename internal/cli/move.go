package cli

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/ops/move"
)

// MoveWatcher shows a bar for the part that is being moved, and a line for each that held anything.
type MoveWatcher struct {
	Terminal
	name, unit string
	bar        *progress
}

// Begin implements move.Watcher.
func (w *MoveWatcher) Begin(name, unit string, total int64) {
	w.Clear()
	w.name = name
	w.unit = unit
	w.bar = w.newProgress(name, total, false)
}

// Step implements move.Watcher.
func (w *MoveWatcher) Step(count int) { w.bar.add(count) }

// Verified implements move.Watcher.
func (w *MoveWatcher) Verified(sum move.Sum) {
	w.Clear()
	if sum.Count > 0 {
		_, _ = fmt.Fprintf(w.Err, "verified %-42s %13s %-8s checksum %016x\n", w.name, humanize.Comma(sum.Count), w.unit,
			sum.Checksum) // only for show
	}
}

// Clear takes the bar off the screen.
func (w *MoveWatcher) Clear() { w.bar.clear() }
