package projection

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Progress says how far one partition's tables have got.
type Progress struct {
	Partition int
	// Shared is the position of the shared checkpoint.
	Shared eventlog.Position
	// Oldest is the position after which some projection still needs the log.
	Oldest eventlog.Position
	// Complete has, for each projection, the position up to which its tables may be read. It is zero during a fill.
	Complete map[string]eventlog.Position
	// Commits counts the runners' transactions, so that a process can tell whether it has heard of them all.
	Commits uint64
}

// Report is what every process must hear of a partition's last transaction.
type Report struct {
	Progress
	Invalidations Invalidations
}

// Encode returns the report as it travels between nodes.
func (r Report) Encode() []byte {
	data := pack.AppendBytes(nil, r.Invalidations.Encode())
	data = pack.AppendUint(data, r.Partition)
	data = pack.AppendUint(data, r.Commits)
	data = pack.AppendUint(data, r.Shared)
	data = pack.AppendUint(data, r.Oldest)
	for name, position := range r.Complete {
		data = pack.AppendBytes(data, name)
		data = pack.AppendUint(data, position)
	}
	return data
}

// DecodeReport reverses Encode.
func DecodeReport(data []byte) (Report, error) {
	r := pack.NewReader(data)
	stale, err := DecodeInvalidations(r.Bytes())
	if err != nil {
		return Report{}, err
	}
	p := Progress{Complete: map[string]eventlog.Position{}}
	p.Partition = int(r.Uint() % sqldb.MaxDatabases)
	p.Commits = r.Uint()
	p.Shared = eventlog.Position(r.Uint())
	p.Oldest = eventlog.Position(r.Uint())
	for len(r.Rest()) > 0 {
		name := r.Text()
		p.Complete[name] = eventlog.Position(r.Uint())
	}
	if r.Err() != nil {
		return Report{}, fmt.Errorf("reading the store's progress: %w", r.Err())
	}
	return Report{p, stale}, nil
}

// LastReport reads that of a partition's last transaction, which has invalidations if its runner was told to
// [Runner.SaveInvalidations].
func LastReport(ctx context.Context, db *sqldb.DB, log *eventlog.Log, specs []Spec) (Report, error) {
	for {
		all, err := readCheckpoints(ctx, db)
		if err != nil {
			return Report{}, err
		}
		saved, err := sqldb.Column[[]byte](ctx, db.Reader,
			`SELECT invalidations FROM log_checkpoint WHERE commits = $1`, int64(all.commits))
		if err != nil {
			return Report{}, fmt.Errorf("reading the last invalidations: %w", err)
		}
		if len(saved) == 0 {
			continue // another transaction came in between
		}
		stale, err := DecodeInvalidations(saved[0])
		return Report{all.declare(specs).progress(log.Floor()), stale}, err
	}
}
