package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// StreamDay names a row of usage.
type StreamDay struct {
	Stream stream.ID
	Day    stream.Day
}

// allStreams stands for a stream in the rows that sum the work of all of them.
const allStreams stream.ID = 0

// Spent is the usage that does not follow from the log, so each node adds its own.
type Spent struct {
	Deliveries int64
	// Work is in the units of match.Matcher.Cost.
	Work int64
}

// AddSpent adds to the usage of some streams.
func (c *Catalog) AddSpent(ctx context.Context, spent map[StreamDay]Spent) error {
	rows := make(map[StreamDay]Spent, len(spent)+1)
	for key, s := range spent {
		rows[key] = s
		all := StreamDay{allStreams, key.Day}
		rows[all] = Spent{Work: rows[all].Work + s.Work}
	}
	err := c.db.Transact(ctx, func(tx sqldb.Tx) error {
		add := tx.Bulk(`INSERT INTO stream_usage (stream_id, day, deliveries, work) VALUES ...
			ON CONFLICT (stream_id, day) DO UPDATE SET
			deliveries = stream_usage.deliveries + excluded.deliveries, work = stream_usage.work + excluded.work`, 4)
		for _, key := range inLockOrder(rows) {
			add.Add(ctx, int64(key.Stream), int64(key.Day), rows[key].Deliveries, rows[key].Work)
		}
		return add.Flush(ctx)
	})
	if err != nil {
		return fmt.Errorf("recording the usage of streams: %w", err)
	}
	return nil
}

// inLockOrder sorts the keys of rows, so that nodes that write at once do not deadlock.
func inLockOrder[V any](rows map[StreamDay]V) []StreamDay {
	return slices.SortedFunc(maps.Keys(rows), func(a, b StreamDay) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Day, b.Day))
	})
}

// Counted returns the position up to which the counts in each journal of matches have been recorded.
func (c *Catalog) Counted(ctx context.Context) (map[string]eventlog.Position, error) {
	counted := map[string]eventlog.Position{}
	err := sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var journal string
		var through eventlog.Position
		err := rows.Scan(&journal, &through)
		counted[journal] = through
		return err
	}, `SELECT journal, counted_through FROM usage_checkpoints`)
	if err != nil {
		return nil, fmt.Errorf("reading the checkpoints of usage: %w", err)
	}
	return counted, nil
}

// RecordCounts stores counts of matches and memos, and how far into each journal they reach. Counts never fall, so
// recording one twice, or an older one, is harmless.
func (c *Catalog) RecordCounts(
	ctx context.Context, counts map[StreamDay]stream.DayCount, memos map[stream.ID][]stream.Memos,
	counted map[string]eventlog.Position,
) error {
	err := c.db.Transact(ctx, func(tx sqldb.Tx) error {
		if err := raiseCounts(ctx, tx, counts); err != nil {
			return err
		}
		if err := saveMemos(ctx, tx, memos); err != nil {
			return err
		}
		advance := tx.Bulk(`INSERT INTO usage_checkpoints (journal, counted_through) VALUES ...
			ON CONFLICT (journal) DO UPDATE SET counted_through = excluded.counted_through`, 2)
		for _, journal := range slices.Sorted(maps.Keys(counted)) {
			advance.Add(ctx, journal, int64(counted[journal]))
		}
		return advance.Flush(ctx)
	})
	if err != nil {
		return fmt.Errorf("recording the matches of streams: %w", err)
	}
	return nil
}

func raiseCounts(ctx context.Context, tx sqldb.Tx, counts map[StreamDay]stream.DayCount) error {
	raise := tx.Bulk(`INSERT INTO stream_usage (stream_id, day, matches, left_out, duplicates) VALUES ...
		ON CONFLICT (stream_id, day) DO UPDATE SET matches = excluded.matches, left_out = excluded.left_out,
		duplicates = excluded.duplicates
		WHERE stream_usage.matches + stream_usage.left_out + stream_usage.duplicates
			< excluded.matches + excluded.left_out + excluded.duplicates`, 5)
	for _, key := range inLockOrder(counts) {
		count := counts[key]
		raise.Add(ctx, int64(key.Stream), int64(key.Day), count.Matches, count.LeftOut, count.Duplicates)
	}
	return raise.Flush(ctx)
}

// ForgetJournal drops the checkpoint of a journal that has been deleted.
func (c *Catalog) ForgetJournal(ctx context.Context, journal string) error {
	if _, err := c.db.Writer.ExecContext(ctx, `DELETE FROM usage_checkpoints WHERE journal = $1`, journal); err != nil {
		return fmt.Errorf("dropping a checkpoint of usage: %w", err)
	}
	return nil
}

// LatestCounts returns the last recorded count of each stream that has matched anything since a day.
func (c *Catalog) LatestCounts(ctx context.Context, since stream.Day) (map[stream.ID]stream.DayCount, error) {
	counts := map[stream.ID]stream.DayCount{}
	err := sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var id stream.ID
		var count stream.DayCount
		err := rows.Scan(&id, &count.Day, &count.Matches, &count.LeftOut, &count.Duplicates)
		counts[id] = count
		return err
	}, `SELECT stream_id, day, matches, left_out, duplicates FROM stream_usage
		WHERE day >= $1 AND matches + duplicates > 0 ORDER BY day`, int64(since))
	if err != nil {
		return nil, fmt.Errorf("reading the matches of streams: %w", err)
	}
	return counts, nil
}

// Usage returns what a stream has used today and since it was made. latest are the matcher's counts, which may be ahead
// of the recorded ones.
func (c *Catalog) Usage(
	ctx context.Context, id stream.ID, day stream.Day, latest []stream.DayCount,
) (today, total stream.Usage, err error) {
	unrecorded := map[stream.Day]stream.DayCount{}
	for _, count := range latest {
		unrecorded[count.Day] = count
	}
	var work, allWork int64
	add := func(count stream.DayCount, deliveries int64) {
		total.Matches += count.Matches
		total.LeftOut += count.LeftOut
		total.Duplicates += count.Duplicates
		total.Deliveries += deliveries
		if count.Day == day {
			today.Matches = count.Matches
			today.LeftOut = count.LeftOut
			today.Duplicates = count.Duplicates
			today.Deliveries = deliveries
		}
	}
	err = sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var count stream.DayCount
		var spent Spent
		var all int64
		err := rows.Scan(&count.Day, &count.Matches, &count.LeftOut, &count.Duplicates, &spent.Deliveries, &spent.Work, &all)
		count.Matches = max(count.Matches, unrecorded[count.Day].Matches)
		count.LeftOut = max(count.LeftOut, unrecorded[count.Day].LeftOut)
		count.Duplicates = max(count.Duplicates, unrecorded[count.Day].Duplicates)
		delete(unrecorded, count.Day)
		add(count, spent.Deliveries)
		if count.Day == day {
			today.MatchingShare = share(spent.Work, all)
		}
		work += spent.Work
		allWork += all
		return err
	}, `SELECT u.day, u.matches, u.left_out, u.duplicates, u.deliveries, u.work, COALESCE(a.work, 0) FROM stream_usage u
		LEFT JOIN stream_usage a ON a.stream_id = $1 AND a.day = u.day WHERE u.stream_id = $2`,
		int64(allStreams), int64(id))
	if err != nil {
		return today, total, fmt.Errorf("reading the usage of a stream: %w", err)
	}
	for _, count := range unrecorded {
		add(count, 0)
	}
	total.MatchingShare = share(work, allWork)
	return today, total, nil
}

func share(part, whole int64) float64 { return float64(part) / float64(max(1, whole)) }
