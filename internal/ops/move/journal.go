package move

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
)

func moveJournal(ctx context.Context, part *eventlog.Part, target *eventlog.JournalCopy, w Watcher) error {
	sum, err := copyJournal(ctx, part, target, w)
	if errors.Is(err, errDiffers) {
		if err = target.Clear(ctx); err == nil {
			sum, err = copyJournal(ctx, part, target, w)
		}
	}
	if err != nil {
		return fmt.Errorf("moving the journal %s: %w", part.Name, err)
	}
	w.Verified(sum)
	return nil
}

func copyJournal(ctx context.Context, part *eventlog.Part, target *eventlog.JournalCopy, w Watcher) (sum Sum, err error) {
	w.Begin("journal "+part.Name, "messages", int64(part.Last+1-part.First))
	var progress resumer
	var buffer []byte
	numbered := func(seq uint64, message []byte) []byte {
		buffer = append(binary.AppendUvarint(buffer[:0], seq), message...)
		return buffer
	}
	read := func() (sum Sum, err error) {
		last, err := target.Read(ctx, func(seq uint64, message []byte) { sum.add(numbered(seq, message)) })
		if err == nil && last != part.First-1+uint64(sum.Count) {
			err = errDiffers // it starts elsewhere, which its sum would not show if it is empty
		}
		return sum, err
	}
	if progress.held, err = read(); err != nil {
		return sum, err
	}
	err = part.Messages(ctx, func(message []byte) error {
		w.Step(1)
		write := progress.take(numbered(part.First+uint64(progress.wanted.Count), message))
		if progress.diverged(false) {
			return errDiffers
		}
		if write {
			return target.Add(ctx, message)
		}
		return nil
	})
	if err == nil && progress.diverged(true) {
		err = errDiffers
	}
	if err != nil || progress.wanted == progress.held {
		return progress.wanted, err
	}
	if err := target.Flush(ctx); err != nil {
		return sum, err
	}
	if sum, err = read(); err != nil {
		return sum, err
	}
	return sum, progress.verify(sum)
}
