package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// Backup is a backup that is being read. It can be checked or restored, once.
type Backup struct {
	Summary
	lineage eventlog.Lineage
	reader  *reader
}

// Open reads the start of a backup.
func Open(from io.Reader) (*Backup, error) {
	r, err := newReader(from)
	if err != nil {
		return nil, err
	}
	k, payload, err := r.next()
	if err != nil {
		return nil, err
	}
	var m manifest
	err = json.Unmarshal(payload, &m)
	if errors.Is(err, pack.ErrNewer) {
		return nil, ErrNewer
	}
	if err != nil || k != manifestRecord || len(m.Lineage) == 0 {
		return nil, ErrDamaged
	}
	return &Backup{m.Summary, m.Lineage, r}, nil
}

// Check reads the rest, and returns nil if it is whole and undamaged.
func (b *Backup) Check(ctx context.Context) error {
	return b.each(ctx, func(kind, []byte) error { return nil })
}

func (b *Backup) each(ctx context.Context, take func(kind, []byte) error) error {
	for ctx.Err() == nil {
		k, payload, err := b.reader.next()
		if err == nil {
			err = take(k, payload)
		}
		if err != nil || k == endRecord {
			return err
		}
	}
	return context.Cause(ctx)
}

// Paths say where a restore puts each part. None may exist.
type Paths struct{ Database, Log, Archive string }

// Restore writes the parts, and checks that they open and fit together. The caller syncs them, or after an error
// removes them.
func (b *Backup) Restore(ctx context.Context, paths Paths, kinds []eventlog.KindSpec, now func() time.Time) (err error) {
	logger := slog.New(slog.DiscardHandler)
	nats, err := eventlog.StartUnsynced(paths.Log, logger)
	if err != nil {
		return err
	}
	defer nats.Close()
	u := &unpacker{paths: paths, loader: eventlog.NewLoader(nats.Broker, b.lineage)}
	err = b.each(ctx, func(k kind, payload []byte) error { return u.take(ctx, k, payload) })
	if err := errors.Join(err, u.closeFile()); err != nil {
		return err
	}

	db, err := sqldb.OpenSQLite(ctx, paths.Database)
	if errors.Is(err, pack.ErrNewer) {
		return fmt.Errorf("%w (release %s)", ErrNewer, b.Release)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := errors.Join(db.TieTo(ctx, u.loader.Epoch), webhook.MarkRestore(ctx, db, now())); err != nil {
		return err
	}
	stored, err := db.Checkpoint(ctx)
	if err != nil {
		return err
	}
	log, err := eventlog.Open(ctx, nats.Broker, stored, now, logger, kinds...)
	if err == nil && log.Head() != b.lineage[len(b.lineage)-1].Position {
		return ErrDamaged
	}
	return err
}

// unpacker writes records to where they belong.
type unpacker struct {
	paths  Paths
	loader *eventlog.Loader
	// Data goes to file if one is open, and otherwise to the loader.
	file     *os.File
	buffered *bufio.Writer
}

func (u *unpacker) take(ctx context.Context, k kind, payload []byte) error {
	if k == dataRecord && u.file != nil {
		_, err := u.buffered.Write(payload)
		return err
	}
	if k == dataRecord {
		return u.loader.Add(ctx, payload)
	}
	if err := errors.Join(u.closeFile(), u.loader.Flush(ctx)); err != nil {
		return err
	}
	switch k {
	case databaseRecord:
		return u.create(u.paths.Database)
	case archiveRecord:
		if name := filepath.FromSlash(string(payload)); filepath.IsLocal(name) {
			return u.create(filepath.Join(u.paths.Archive, name))
		}
	case journalRecord:
		r := pack.NewReader(payload)
		name, first := r.Text(), r.Uint()
		if r.Err() == nil {
			return u.loader.Begin(ctx, name, first)
		}
	case endRecord:
		return nil
	}
	return ErrDamaged
}

func (u *unpacker) create(path string) error {
	if err := durable.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, durable.FileMode)
	if err != nil {
		return err
	}
	u.file = file
	u.buffered = bufio.NewWriterSize(file, 256<<10)
	return nil
}

func (u *unpacker) closeFile() error {
	file := u.file
	u.file = nil
	if file == nil {
		return nil
	}
	return errors.Join(u.buffered.Flush(), file.Close())
}
