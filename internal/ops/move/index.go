package move

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// divideIndex makes the index in each of some databases hold the sources' documents that belong there, and nothing else.
// One that does already is left as it is, and any other is begun again.
func divideIndex(ctx context.Context, d segment.Declaration, from, to []*sqldb.DB, layout sqldb.Layout, w Watcher) error {
	sources, total, err := openIndexes(ctx, d, from)
	if err != nil {
		return err
	}
	w.Begin("index of "+d.Name, "records", total)
	wanted := map[sqldb.Databases]*Sum{}
	for _, db := range to {
		wanted[1<<db.Partition()] = new(Sum)
	}
	var all Sum
	for _, source := range sources {
		err := eachEncoded(ctx, source, func(document *segment.Document, encoded []byte) error {
			w.Step(1)
			name, err := d.PlaceOf(document.Head)
			if sum := wanted[layout.DatabaseOf(name)]; sum != nil {
				sum.add(encoded)
				all.add(encoded)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("reading the index of %s: %w", d.Name, err)
		}
	}
	const atOnce = 4 // each holds a segment's pages in memory
	var filling errgroup.Group
	filling.SetLimit(atOnce)
	for _, db := range to {
		filling.Go(func() error {
			err := fillIndex(ctx, d.Open(db), sources, belongsIn(d, layout, db), *wanted[1<<db.Partition()])
			if err != nil {
				return fmt.Errorf("moving the index of %s to database %d: %w", d.Name, db.Partition()+1, err)
			}
			return nil
		})
	}
	if err := filling.Wait(); err != nil {
		return err
	}
	w.Verified(all)
	return nil
}

func openIndexes(
	ctx context.Context, d segment.Declaration, in []*sqldb.DB,
) (all []*segment.Index, documents int64, _ error) {
	for _, db := range in {
		index := d.Open(db)
		snapshot, err := index.Snapshot(ctx)
		if err != nil {
			return nil, 0, fmt.Errorf("opening the index of %s: %w", d.Name, err)
		}
		all = append(all, index)
		documents += int64(snapshot.Stats().Documents)
	}
	return all, documents, nil
}

func belongsIn(d segment.Declaration, layout sqldb.Layout, db *sqldb.DB) segment.Choice {
	return func(document *segment.Document) (bool, error) {
		name, err := d.PlaceOf(document.Head)
		return layout.DatabaseOf(name) == 1<<db.Partition(), err
	}
}

func fillIndex(
	ctx context.Context, index *segment.Index, sources []*segment.Index, chosen segment.Choice, wanted Sum,
) error {
	held, err := sumOf(ctx, index)
	if err != nil || held == wanted {
		return err
	}
	if err := index.Clear(ctx); err != nil {
		return err
	}
	for _, source := range sources {
		if err := index.CopyFrom(ctx, source, chosen); err != nil {
			return err
		}
	}
	if held, err = sumOf(ctx, index); err != nil {
		return err
	}
	return (&resumer{wanted: wanted}).verify(held)
}

func sumOf(ctx context.Context, index *segment.Index) (sum Sum, err error) {
	err = eachEncoded(ctx, index, func(_ *segment.Document, encoded []byte) error {
		sum.add(encoded)
		return nil
	})
	return sum, err
}

// eachEncoded passes on an index's documents, each also as it is summed.
func eachEncoded(ctx context.Context, index *segment.Index, each func(*segment.Document, []byte) error) error {
	var encoded []byte
	return index.Each(ctx, func(d *segment.Document, isSuspect bool) error {
		encoded = pack.AppendUint(encoded[:0], uint64(d.Key))
		encoded = pack.AppendBytes(encoded, d.Head)
		encoded = pack.AppendBytes(encoded, d.Body)
		encoded = pack.AppendBytes(encoded, d.Archived.File)
		for _, number := range [...]int64{d.Archived.Offset, d.Archived.Length, d.Archived.Key, sqldb.Bit(isSuspect)} {
			encoded = pack.AppendUint(encoded, uint64(number))
		}
		return each(d, encoded)
	})
}

// deleteMovedDocuments deletes documents from the databases that they no longer belong in.
func deleteMovedDocuments(ctx context.Context, d segment.Declaration, target *sqldb.Target, w Watcher) error {
	indexes, total, err := openIndexes(ctx, d, target.All())
	if err != nil {
		return err
	}
	w.Begin("clearing the index of "+d.Name, "records", total)
	for _, index := range indexes {
		stays := belongsIn(d, target, index.DB)
		err := index.DeleteChosen(ctx, func(document *segment.Document) (bool, error) {
			w.Step(1)
			isOwn, err := stays(document)
			return !isOwn, err
		})
		if err != nil {
			return fmt.Errorf("database %d: %w", index.DB.Partition()+1, err)
		}
	}
	return nil
}
