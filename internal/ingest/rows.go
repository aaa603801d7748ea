package ingest

import (
	"errors"
	"iter"
)

// Row is a line of a bulk request that is not about posts.
type Row[T any] struct {
	Line  int
	Value T
	// Size is roughly the value's bytes in memory.
	Size int
	// Err rejects the line. Skipped passes over it, and Repeat accepts it with nothing to save.
	Err             error
	Skipped, Repeat bool
	// Warning is passed on to the result.
	Warning string
	// Barrier is set on a row that is no line. All before it are saved before the next is asked for.
	Barrier bool
}

// storeError is an error among rows that is the server's, and says nothing about the input.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// InBatches passes rows to save, up to most at a time, in constant memory. An error among the rows ends the input.
// Any error is an *Interrupted.
func InBatches[T any](rows iter.Seq2[Row[T], error], most int, save func([]T) error) (Result, error) {
	const mostBytes = 4 << 20
	// done covers the lines before next, which have been saved. ahead also covers those that are waiting.
	done := Result{Errors: []LineError{}}
	next := 1
	ahead := done
	lastLine := 0
	size := 0
	var values []T
	flush := func() error {
		if len(values) > 0 {
			if err := save(values); err != nil {
				return &Interrupted{Cause: err, NextLine: next}
			}
		}
		done = ahead
		next = lastLine + 1
		values = values[:0]
		size = 0
		return nil
	}
	for row, err := range rows {
		switch {
		case err != nil:
			if err := flush(); err != nil {
				return done, err
			}
			if failed, inStore := errors.AsType[storeError](err); inStore {
				return done, &Interrupted{Cause: failed.error, NextLine: next}
			}
			return done, &Interrupted{Cause: err, NextLine: next, Reading: true}
		case row.Barrier:
			if err := flush(); err != nil {
				return done, err
			}
			continue
		case row.Err != nil:
			ahead.Rejected++
			if len(ahead.Errors) < maxErrors {
				ahead.Errors = append(ahead.Errors, LineError{row.Line, row.Err.Error()})
			}
		case row.Skipped:
			ahead.Skipped++
		case row.Repeat:
			ahead.Accepted++
			ahead.Repeats++
		default:
			ahead.Accepted++
			values = append(values, row.Value)
			size += row.Size
		}
		ahead.warn(row.Line, row.Warning)
		lastLine = row.Line
		if len(values) == most || size >= mostBytes {
			if err := flush(); err != nil {
				return done, err
			}
		}
	}
	err := flush()
	return done, err
}
