package move

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ops/backup"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Cluster is where an installation moves to.
type Cluster struct {
	NATS      eventlog.Remote
	Databases []string
	// Archive may be empty if there are no files to move.
	Archive string
}

// Schema is what the server's features declare about their data.
type Schema struct {
	Kinds      []eventlog.KindSpec
	Placements []sqldb.Placement
	Indexes    []segment.Declaration
}

// allPlacements adds the tables that say how far a partition has got. A new one starts from the first's.
func (s Schema) allPlacements() []sqldb.Placement {
	return slices.Concat(s.Placements, []sqldb.Placement{{Table: "log_checkpoint"}, {Table: "projections"}, {Table: "upgrades"}})
}

// mover is one run of Move.
type mover struct {
	Watcher
	Schema
	db                     *sqldb.DB
	cut                    *eventlog.Cut
	epoch                  string
	files                  []segment.ArchiveFile
	oldArchive, newArchive *archive.Archive
}

// Move copies an embedded installation, which the caller keeps any server from using, to a cluster.
// It opens the source as a server's start would, and changes none of its data.
func Move(ctx context.Context, from backup.Paths, to Cluster, schema Schema, w Watcher) (err error) {
	quiet := slog.New(slog.DiscardHandler)
	m := &mover{Watcher: w, Schema: schema}
	if m.db, err = sqldb.OpenSQLite(ctx, from.Database); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.db.Close()) }()
	embedded, err := eventlog.StartEmbedded(from.Log, quiet)
	if err != nil {
		return err
	}
	defer embedded.Close()
	if err := m.openLog(ctx, embedded.Broker, quiet); err != nil {
		return err
	}
	if err := m.openArchives(ctx, from.Archive, to.Archive); err != nil {
		return err
	}
	js, err := eventlog.Connect(ctx, to.NATS, "millrace move", quiet)
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	var refusal error
	target, err := sqldb.OpenForMove(ctx, to.Databases, m.epoch, func(installation string) error {
		refusal = m.cut.CheckTarget(ctx, js, installation)
		return refusal
	})
	if refusal != nil {
		return refusal
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	return m.run(ctx, js, target)
}

func (m *mover) openLog(ctx context.Context, js eventlog.Broker, logger *slog.Logger) error {
	stored, err := m.db.Checkpoint(ctx)
	if err != nil {
		return err
	}
	log, err := eventlog.Open(ctx, js, stored, time.Now, logger, m.Kinds...)
	if err != nil {
		return err
	}
	m.epoch = log.Epoch()
	m.cut, err = log.Cut(ctx)
	return err
}

func (m *mover) openArchives(ctx context.Context, from, to string) (err error) {
	m.files, err = segment.ArchiveFiles(ctx, m.db)
	if err != nil || len(m.files) == 0 {
		return err
	}
	if to == "" {
		return errors.New("some posts are in the archive. Say with --archive where the nodes will find it: " +
			"a folder that they share, or s3://BUCKET/PREFIX")
	}
	if m.oldArchive, err = archive.Open(ctx, from); err != nil {
		return fmt.Errorf("--from-archive: %w", err)
	}
	if err := m.oldArchive.ReadAt(ctx, m.files[0].Name, 0, make([]byte, 1)); err != nil {
		return fmt.Errorf("%w. If the server ran with --archive, give that place as --from-archive", err)
	}
	m.newArchive, err = archive.Open(ctx, to)
	return err
}

func (m *mover) run(ctx context.Context, js eventlog.Broker, target *sqldb.Target) error {
	// The log is last in the cut. It is opened first and finished last, since its flag keeps nodes out.
	var log *eventlog.JournalCopy
	for _, part := range slices.Backward(m.cut.Parts) {
		journal, err := part.OpenCopy(ctx, js, target.Installation())
		if err != nil {
			return err
		}
		if err := moveJournal(ctx, &part, journal, m); err != nil {
			return err
		}
		if log == nil {
			log = journal
		}
	}
	if err := moveFiles(ctx, m.files, m.oldArchive, m.newArchive, m); err != nil {
		return err
	}
	tables, err := m.db.DataTables(ctx)
	if err != nil {
		return err
	}
	// One database takes an index as it is, row by row.
	if len(target.All()) > 1 {
		for _, d := range m.Indexes {
			if err := divideIndex(ctx, d, m.db.All(), target.All(), target, m); err != nil {
				return err
			}
			tables = slices.DeleteFunc(tables, func(table string) bool { return slices.Contains(d.Tables(), table) })
		}
	}
	for _, table := range tables {
		if err := m.moveTable(ctx, table, target); err != nil {
			return err
		}
	}
	if err := verifyPosts(ctx, m.db, target.DB, m); err != nil {
		return err
	}
	if err := log.Finish(ctx); err != nil {
		return err
	}
	return target.Finish(ctx)
}

func (m *mover) moveTable(ctx context.Context, name string, target *sqldb.Target) error {
	placement := sqldb.Placement{Table: name}
	databases := sqldb.Databases(1)
	placements := m.allPlacements()
	at := slices.IndexFunc(placements, func(p sqldb.Placement) bool { return p.Table == name })
	if at >= 0 {
		placement = placements[at]
		databases = target.AllDatabases()
	}
	t, err := describe(ctx, target.DB, placement, at >= 0)
	if err != nil {
		return fmt.Errorf("moving the table %s: %w", name, err)
	}
	total, err := t.count(ctx, m.db)
	if err != nil {
		return fmt.Errorf("reading the table %s: %w", name, err)
	}
	return t.fill(ctx, target, databases, func(each func(*row, sqldb.Databases) error) error {
		return t.scan(ctx, m.db, t.names(), func(r *row) error { return each(r, t.databases(target, r.names)) })
	}, total, m)
}
