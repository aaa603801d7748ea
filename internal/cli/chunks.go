package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
)

// A chunk is passed on once it reaches one of these.
const (
	chunkLines = 512
	chunkBytes = 64 << 10
)

// readChunks passes on a file's records in runs, each as soon as reading more might have to wait. take may keep them.
func readChunks(in *input, f network.Format, take func([]native.Record) error) error {
	var chunk []native.Record
	var data []byte
	flush := func() error {
		full := chunk
		if chunk, data = nil, nil; full == nil {
			return nil
		}
		return take(full)
	}
	records, err := native.NewPostReader(in, f == network.Feed, flush)
	for err == nil {
		var record native.Record
		if record, err = records.Next(); err != nil {
			break
		}
		if chunk == nil {
			chunk, data = make([]native.Record, 0, chunkLines), make([]byte, 0, chunkBytes+chunkBytes/8)
		}
		data = append(data, record.Data...)
		record.Data = data[len(data)-len(record.Data):]
		if chunk = append(chunk, record); len(chunk) == chunkLines || len(data) >= chunkBytes {
			err = flush()
		}
	}
	if flushErr := flush(); errors.Is(err, io.EOF) {
		return flushErr
	}
	return fmt.Errorf("reading %s: %w", in.name, err)
}

// readFollows is readChunks for a list of follows, each of which it writes as a line of plain CSV.
func readFollows(in *input, take func([]native.Record) error) error {
	var chunk []native.Record
	for follow, err := range native.ReadFollows(in) {
		if err != nil {
			return errors.Join(take(chunk), fmt.Errorf("reading %s: %w", in.name, err))
		}
		record := native.Record{Line: follow.Line, Err: follow.Err}
		if follow.Err == nil {
			record.Data = bytes.TrimRight(native.AppendFollow(nil, follow), "\r\n")
		}
		if chunk = append(chunk, record); len(chunk) == requestLines {
			if err := take(chunk); err != nil {
				return err
			}
			chunk = nil
		}
	}
	return take(chunk)
}

func send[T any](ctx context.Context, queue chan<- T, value T) error {
	select {
	case queue <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
