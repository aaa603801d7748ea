// Package cli does the work of the command line, apart from serving.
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
	_, _ = fmt.Fprintf(t.Err, format+"\n", args...) // there is nowhere else to say so
}

// IsTerminal reports whether a reader or writer is a person's terminal.
func IsTerminal[Stream any](stream Stream) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// inputFile is a file being read.
type inputFile struct {
	name     string
	terminal Terminal
	reader   io.Reader
	file     *os.File
	progress *progress
}

// open opens a file, or standard input for "-". An empty activity means no progress bar.
func (t Terminal) open(name, activity string) (*inputFile, error) {
	in := &inputFile{name: "stdin", terminal: t, reader: t.In}
	size := int64(-1)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		in.name = name
		in.reader = file
		in.file = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if activity != "" && !IsTerminal(in.reader) {
		in.progress = t.newProgress(activity, size, true)
	}
	return in, nil
}

func (in *inputFile) Read(p []byte) (int, error) {
	n, err := in.reader.Read(p)
	in.progress.add(n)
	return n, err
}

// report notes a fault in one line.
func (in *inputFile) report(line int, reason string) {
	in.progress.clear()
	in.terminal.notef("%s: line %d: %s", in.name, line, reason)
}

func (in *inputFile) close() {
	in.progress.clear()
	if in.file != nil {
		_ = in.file.Close() // it was only read
	}
}

// orStdin gives a command without files its standard input.
func orStdin(files []string) []string {
	if len(files) == 0 {
		return []string{"-"}
	}
	return files
}

// badLines decides whether lines that were reported and skipped fail the command.
func badLines(noun string, good, bad int, strict bool) error {
	switch {
	case bad > 0 && good == 0:
		return errors.New("no line could be read as a " + noun)
	case bad > 0 && strict:
		return fmt.Errorf("%d of %d lines could not be read", bad, good+bad)
	}
	return nil
}
