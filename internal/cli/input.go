package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/unpack"
)

// inputFile is a file that is being read, or a file inside an archive.
type inputFile struct {
	// name is what messages call it.
	name string
	// member is its path in its archive, if it is in one.
	member   string
	terminal Terminal
	reader   io.Reader
	// file is nil unless this is a file on disk. size is -1 if it is unknown.
	file *os.File
	size int64
	// progress follows the file on disk, so an unpacked file does not add to it.
	progress *progress
	unpacked bool
}

// open opens a file as it is, or standard input for "-". An empty activity means no progress bar.
func (t Terminal) open(name, activity string) (*inputFile, error) {
	in := &inputFile{name: "stdin", terminal: t, reader: t.In, size: -1}
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		in.name = name
		in.reader = file
		in.file = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.size = info.Size()
		}
	}
	if activity != "" && !IsTerminal(in.reader) {
		in.progress = t.newProgress(activity, in.size, true)
	}
	return in, nil
}

// fileSet is the files that a command was given. Without any, it is standard input.
type fileSet struct {
	names []string
	// activity labels the progress bar. An empty one means no bar.
	activity string
	// wants chooses among the files in an archive. Nil takes all that may be data.
	wants func(member string) bool
}

// eachFile calls read for each file, unpacked. An archive counts as the files in it.
func (t Terminal) eachFile(files fileSet, read func(*inputFile) error) error {
	if len(files.names) == 0 {
		files.names = []string{"-"}
	}
	for _, name := range files.names {
		in, err := t.open(name, files.activity)
		if err != nil {
			return err
		}
		err = in.eachUnpacked(files.wants, read)
		in.close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *inputFile) eachUnpacked(wants func(string) bool, read func(*inputFile) error) error {
	var readErr error
	err := unpack.Files(in, unpack.Visitor{Wants: wants, Read: func(member string, contents io.Reader) error {
		inner := &inputFile{name: in.name, member: member, terminal: in.terminal, reader: contents}
		inner.progress = in.progress
		inner.unpacked = true
		if member != "" {
			inner.name += ": " + input.Quote(member)
		}
		readErr = read(inner)
		return readErr
	}})
	if err != nil && readErr == nil {
		return in.failed(err)
	}
	return err
}

func (in *inputFile) Read(p []byte) (int, error) {
	n, err := in.reader.Read(p)
	if !in.unpacked {
		in.progress.add(n)
	}
	return n, err
}

// ReadAt implements unpack.Seekable.
func (in *inputFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := in.file.ReadAt(p, offset)
	in.progress.add(n)
	return n, err
}

// Size implements unpack.Seekable.
func (in *inputFile) Size() int64 { return in.size }

// failed words an error that ends the reading of the file.
func (in *inputFile) failed(err error) error { return fmt.Errorf("reading %s: %w", in.name, err) }

// report prints a message about one line.
func (in *inputFile) report(line int, reason string) {
	in.progress.clear()
	in.terminal.notef("%s: line %d: %s", in.name, line, reason)
}

// warn is report for a line that was taken, but perhaps not as it was meant.
func (in *inputFile) warn(line int, warning string) { in.report(line, "warning: "+warning) }

func (in *inputFile) close() {
	in.progress.clear()
	if in.file != nil {
		_ = in.file.Close() // it was only read
	}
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
