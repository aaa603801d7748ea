package move

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/millrace/millrace/internal/eventlog"
)

func moveJournal(ctx context.Context, part *eventlog.Part, twin *eventlog.JournalCopy, w Watcher) error {
	sum, err := pourJournal(ctx, part, twin, w)
	if errors.Is(err, errDiffers) {
		if err = twin.Clear(ctx); err == nil {
			sum, err = pourJournal(ctx, part, twin, w)
		}
	}
	if err != nil {
		return fmt.Errorf("moving the journal %s: %w", part.Name, err)
	}
	w.Verified(sum)
	return nil
}

func pourJournal(ctx context.Context, part *eventlog.Part, twin *eventlog.JournalCopy, w Watcher) (sum Sum, err error) {
	w.Begin("journal "+part.Name, "messages", int64(part.Last+1-part.First))
	var t tally
	var buffer []byte
	numbered := func(seq uint64, message []byte) []byte {
		buffer = append(binary.AppendUvarint(buffer[:0], seq), message...)
		return buffer
	}
	read := func() (sum Sum, err error) {
		last, err := twin.Read(ctx, func(seq uint64, message []byte) { sum.add(numbered(seq, message)) })
		if err == nil && last != part.First-1+uint64(sum.Count) {
			err = errDiffers // it starts elsewhere, which its sum would not show if it is empty
		}
		return sum, err
	}
	if t.held, err = read(); err != nil {
		return sum, err
	}
	err = part.Messages(ctx, func(message []byte) error {
		w.Step(1)
		write := t.take(numbered(part.First+uint64(t.wanted.Count), message))
		if t.astray(false) {
			return errDiffers
		} else if write {
			return twin.Add(ctx, message)
		}
		return nil
	})
	if err == nil && t.astray(true) {
		err = errDiffers
	}
	if err != nil || t.wanted == t.held {
		return t.wanted, err
	}
	if err := twin.Flush(ctx); err != nil {
		return sum, err
	}
	if sum, err = read(); err != nil {
		return sum, err
	}
	return sum, t.verify(sum)
}
