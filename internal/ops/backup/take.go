package backup

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Summary describes a backup. Its JSON form is stored.
type Summary struct {
	CreatedAt time.Time `json:"created_at"`
	// Release is that of the server.
	Release string `json:"release"`
	// Cursor is the last that a restored server accepts.
	Cursor string `json:"cursor"`
	// ArchiveFiles is how many the database points at. They are in the backup unless ArchiveSkipped.
	ArchiveFiles   int  `json:"archive_files"`
	ArchiveSkipped bool `json:"archive_skipped,omitempty"`
	// ArchiveElsewhere is set if the server kept them outside its data folder.
	ArchiveElsewhere bool `json:"archive_elsewhere,omitempty"`
}

type manifest struct {
	Summary
	Lineage eventlog.Lineage `json:"lineage"`
}

// Taker takes backups of a running server, one at a time.
type Taker struct {
	DB          *sqldb.DB
	Log         *eventlog.Log
	Sequencer   *eventlog.Sequencer
	Posts       *poststore.Store
	Reactions   *reactions.Store
	Maintenance *poststore.Maintenance
	// Retention is a lock. Whoever purges the log or a journal must hold it.
	Retention        *semaphore.Weighted
	Release          string
	ArchiveElsewhere bool
	Now              func() time.Time

	taking sync.Mutex
}

// Take writes a backup of all that was acknowledged before the call. It checks what it can before the first byte, so
// that a caller can still answer with an error.
func (t *Taker) Take(ctx context.Context, out io.Writer, skipArchive bool) error {
	if !t.taking.TryLock() {
		return fault.New(fault.Conflict, "backup_running", "Another backup is being taken. Wait for it to end.")
	}
	defer t.taking.Unlock()
	releaseArchive, err := t.Maintenance.Hold(ctx)
	if err != nil {
		return err
	}
	defer releaseArchive()
	files, err := t.Posts.ArchiveFiles(ctx)
	if err != nil {
		return err
	}
	summary := Summary{
		Release:          t.Release,
		ArchiveFiles:     len(files),
		ArchiveSkipped:   skipArchive,
		ArchiveElsewhere: t.ArchiveElsewhere,
	}
	if skipArchive {
		files = nil
	}
	for _, f := range files {
		if err := t.Posts.Files().ReadAt(ctx, f.Name, f.Size-1, make([]byte, 1)); err != nil {
			return fault.New(fault.Unavailable, "archive_unavailable",
				"The backup would lack posts (%v). Mend the archive, or skip it.", err)
		}
	}
	// The database is copied as it is, so the store is checked meanwhile. Otherwise damaged backups could take the place of
	// every good one before anyone had read the damaged row.
	ctx, stop := context.WithCancel(ctx)
	var verifying errgroup.Group
	defer verifying.Wait() //nolint:errcheck // it has been checked, or another error comes first
	defer stop()
	verifying.Go(func() error { return errors.Join(t.Posts.Verify(ctx), t.Reactions.Verify(ctx)) })
	w, err := t.writeSnapshot(ctx, &guardedWriter{out, t.Sequencer, t.Sequencer.DiskSpace()}, summary)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := t.writeArchiveFile(ctx, w, f); err != nil {
			return err
		}
	}
	if err := verifying.Wait(); err != nil {
		return err
	}
	return w.end()
}

// writeSnapshot starts the backup with the parts that must be consistent: the database and the journals.
func (t *Taker) writeSnapshot(ctx context.Context, out io.Writer, summary Summary) (*writer, error) {
	if err := t.Retention.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.Retention.Release(1)
	snapshot, err := t.DB.Snapshot(ctx)
	if errors.Is(err, sqldb.ErrNotSQLite) {
		return nil, fault.New(fault.Conflict, "backup_unsupported",
			"The database is PostgreSQL, which only its own tools can back up. Use pg_dump.")
	}
	if err != nil {
		return nil, err
	}
	defer snapshot.Close(ctx)
	cut, err := t.Log.Cut(ctx)
	if err != nil {
		return nil, err
	}
	summary.CreatedAt = t.Now().UTC().Truncate(time.Millisecond)
	summary.Cursor = cut.Cursor
	encoded, err := json.Marshal(manifest{summary, cut.Lineage})
	if err != nil {
		return nil, err
	}
	w, err := newWriter(out)
	if err != nil {
		return nil, err
	}
	if err := w.put(manifestRecord, encoded); err != nil {
		return nil, err
	}
	if err := w.put(databaseRecord, nil); err != nil {
		return nil, err
	}
	if err := snapshot.Pages(ctx, w.data); err != nil {
		return nil, err
	}
	snapshot.Close(ctx) // now, so that SQLite's write-ahead log stops growing
	for _, part := range cut.Parts {
		head := pack.AppendUint(pack.AppendBytes(nil, part.Name), part.First)
		if err := w.put(journalRecord, head); err != nil {
			return nil, err
		}
		if err := part.Messages(ctx, w.data); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (t *Taker) writeArchiveFile(ctx context.Context, w *writer, f segment.ArchiveFile) error {
	if err := w.put(archiveRecord, []byte(f.Name)); err != nil {
		return err
	}
	return t.Posts.Files().Copy(ctx, f.Name, f.Size, maxPayload, w.data)
}

// guardedWriter ends a backup during which the disk fills, as what the backup holds back may be the cause.
// A disk that was short of room before is no reason to refuse one.
type guardedWriter struct {
	io.Writer
	sequencer *eventlog.Sequencer
	before    eventlog.DiskSpace
}

func (g *guardedWriter) Write(p []byte) (int, error) {
	if g.sequencer.DiskSpace() > g.before {
		return 0, eventlog.NoSpace()
	}
	return g.Writer.Write(p)
}
