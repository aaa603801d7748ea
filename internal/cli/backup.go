package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/ops/backup"
)

// Backup saves a backup of a running server.
type Backup struct {
	// File is "-" for standard output. If it is empty, the file is named after the time.
	File        string
	SkipArchive bool
}

// Run checks the backup as it arrives. A file gets its name only once it is whole and on disk.
func (b Backup) Run(ctx context.Context, t Terminal, c client.Client) error {
	if b.File == "-" {
		return b.toOutput(ctx, t, c)
	}
	name := cmp.Or(b.File, time.Now().UTC().Format("millrace-2006-01-02T150405Z.backup"))
	if err := checkReplaceable(name); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".*.part") // for its owner's eyes alone
	if err != nil {
		return err
	}
	summary, err := b.download(ctx, t, c, file)
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, seekErr, file.Sync(), file.Close()); err == nil {
		err = durable.Rename(file.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(file.Name()))
	}
	return printJSON(t, struct {
		File  string `json:"file"`
		Bytes int64  `json:"bytes"`
		backup.Summary
	}{name, size, summary})
}

// toOutput writes the backup to standard output. If the shell has sent that to a file, the file is made private and
// synced, as a named one is.
func (b Backup) toOutput(ctx context.Context, t Terminal, c client.Client) error {
	if IsTerminal(t.Out) {
		return errors.New("a backup is not text; name a file, or send the output to one")
	}
	file := regularFile(t.Out)
	if file != nil {
		_ = file.Chmod(durable.FileMode) // it fails on another user's file, whose mode is theirs to choose
	}
	if _, err := b.download(ctx, t, c, t.Out); err != nil || file == nil {
		return err
	}
	return file.Sync()
}

// regularFile returns nil for a pipe, a device or anything else.
func regularFile(w io.Writer) *os.File {
	file, isFile := w.(*os.File)
	if !isFile {
		return nil
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return file
}

// checkReplaceable keeps a slip of the hand from replacing anything but an older backup.
func checkReplaceable(name string) error {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf(`%s is not a plain file; name one, or "-" for standard output`, name)
	}
	old, err := os.Open(name)
	if err != nil {
		return err
	}
	defer old.Close()
	if _, err := backup.Open(old); errors.Is(err, backup.ErrNotBackup) {
		return fmt.Errorf("%s exists and is not a backup, so it is not replaced", name)
	}
	return nil
}

func (b Backup) download(ctx context.Context, t Terminal, c client.Client, to io.Writer) (backup.Summary, error) {
	response, err := c.Do(ctx, http.MethodGet, client.Path("backup")+"?skip_archive="+strconv.FormatBool(b.SkipArchive), nil)
	if err != nil {
		return backup.Summary{}, err
	}
	defer response.Body.Close()
	in := t.download(response.Body, "Backing up")
	defer in.close()
	taken, err := backup.Open(io.TeeReader(in, to))
	if err != nil {
		return backup.Summary{}, err
	}
	return taken.Summary, taken.Check(ctx)
}

// download reads a long reply, with a progress bar.
func (t Terminal) download(body io.Reader, activity string) *inputFile {
	return &inputFile{terminal: t, reader: reply{body}, progress: t.newProgress(activity, -1, true)}
}

// reply explains a body that ends before it should.
type reply struct{ body io.Reader }

func (r reply) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return n, errors.New("the server's reply broke off, so the result is not whole; if the server is still running, its log says why")
	}
	return n, err
}

// ReadBackup opens a file, or standard input for "-", passes it to use, and then prints its summary.
func ReadBackup(t Terminal, name, activity string, use func(*backup.Backup) error) error {
	in, err := t.open(name, activity)
	if err != nil {
		return err
	}
	opened, err := backup.Open(in)
	if err == nil {
		err = use(opened)
	}
	in.close()
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	return printJSON(t, opened.Summary)
}
