package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

// A chunk is passed on once it reaches one of these.
const (
	chunkLines = 512
	chunkBytes = 64 << 10
)

// readChunks passes on a file's records in runs, each as soon as reading more might have to wait. take may keep them.
func readChunks(in *inputFile, f network.Format, take func([]recordio.Record) error) error {
	var chunk []recordio.Record
	var data []byte
	flush := func() error {
		full := chunk
		chunk, data = nil, nil
		if full == nil {
			return nil
		}
		return take(full)
	}
	records, err := recordio.NewPostReader(in, f == network.Feed, flush)
	for err == nil {
		var record recordio.Record
		if record, err = records.Next(); err != nil {
			break
		}
		if chunk == nil {
			chunk = make([]recordio.Record, 0, chunkLines)
			data = make([]byte, 0, chunkBytes+chunkBytes/8)
		}
		data = append(data, record.Data...)
		record.Data = data[len(data)-len(record.Data):]
		chunk = append(chunk, record)
		if len(chunk) == chunkLines || len(data) >= chunkBytes {
			err = flush()
		}
	}
	flushErr := flush()
	if errors.Is(err, io.EOF) {
		return flushErr
	}
	return fmt.Errorf("reading %s: %w", in.name, err)
}

// readFollows is readChunks for a list of follows, each of which it writes as a line of plain CSV.
func readFollows(in *inputFile, take func([]recordio.Record) error) error {
	var chunk []recordio.Record
	for follow, err := range tabular.ReadFollows(in) {
		if err != nil {
			return errors.Join(take(chunk), fmt.Errorf("reading %s: %w", in.name, err))
		}
		record := recordio.Record{Line: follow.Line, Err: follow.Err}
		if follow.Err == nil {
			record.Data = bytes.TrimRight(tabular.AppendFollow(nil, follow), "\r\n")
		}
		chunk = append(chunk, record)
		if len(chunk) == requestLines {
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
