package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

const (
	// FileSuffix ends the name of each file of posts.
	FileSuffix = ".posts"

	probeTimeout = 15 * time.Second
)

// Failures counts the requests that have failed since the archive was opened.
type Failures struct {
	Reads, Writes, Deletes uint64
}

// Failures returns the counts so far.
func (a *Archive) Failures() Failures {
	return Failures{Reads: a.failedReads.Load(), Writes: a.failedWrites.Load(), Deletes: a.failedDeletes.Load()}
}

// countFailure leaves out a request whose caller has gone, which says nothing about the archive.
func countFailure(count *atomic.Uint64, err error) {
	if !errors.Is(err, context.Canceled) {
		count.Add(1)
	}
}

// HoldsPosts reports whether there is any file of posts.
func (a *Archive) HoldsPosts(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return a.storage.hasFile(ctx, FileSuffix)
}

// Probe writes a small file, reads it and deletes it, which is all that the archive must allow.
func (a *Archive) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	name := "probe-" + strings.ToLower(rand.Text())
	written := []byte(name)
	if err := a.Put(ctx, name, written); err != nil {
		return err
	}
	read := make([]byte, len(written))
	err := a.ReadAt(ctx, name, 0, read)
	if err == nil && !bytes.Equal(read, written) {
		a.failedReads.Add(1)
		err = errors.New("a file that was written to the archive came back changed")
	}
	// Even a server that is stopping leaves no file behind.
	deleting, stop := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer stop()
	return errors.Join(err, a.Delete(deleting, name))
}

// Monitor probes the archive until ctx ends: at once, then after each interval while it fails, and after sixty while
// it works. So trouble shows in the log and in [Archive.Failures] long before the first post is old enough.
func (a *Archive) Monitor(ctx context.Context, interval time.Duration, logger *slog.Logger) {
	failing := false
	for wait := time.Duration(0); retry.Pause(ctx, wait) == nil; {
		err := a.Probe(ctx)
		if ctx.Err() != nil {
			return
		}
		wait = 60 * interval
		if err != nil {
			wait = interval
			logger.Error("the archive does not work; posts stay in the database until it does", "error", err)
		} else if failing {
			logger.Info("the archive works again")
		}
		failing = err != nil
	}
}
