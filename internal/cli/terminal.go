// Package cli carries out every command but serve: it reads the files, calls the server and prints the results.
// cmd/millrace declares the flags.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// Terminal is where a command reads and writes. Results go to Out, and all else to Err.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
}

// ErrInvalidRules ends a command whose rules were refused. Each has been reported.
var ErrInvalidRules = errors.New("invalid rules; nothing was done")

func (t Terminal) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(t.Err, format+"\n", args...) // a failure of standard error cannot be reported
}

// IsTerminal reports whether a reader or writer is a person's terminal.
func IsTerminal[Stream any](stream Stream) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
