//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// largeStore fills a server that has all the rules, and times its restarts.
func (b *bench) largeStore(ctx context.Context) error {
	folder := filepath.Join(b.dir, "stored")
	defer os.RemoveAll(folder)
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return err
	}
	var last string
	if err = b.addRules(ctx, server.Client); err == nil {
		last, err = b.fill(ctx, server.Client)
	}
	// The last post has only just been acknowledged, so the store is as far behind the log as it gets.
	server.Kill()
	if err != nil {
		return err
	}
	row("… the server's peak memory", "%d MB", server.PeakMB)

	if server, err = b.restart(ctx, folder, last, "… ready again after `kill -9` at full load"); err != nil {
		return err
	}
	server.Kill()
	if server, err = b.restart(ctx, folder, last, "… after `kill -9` at rest"); err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	if server, err = b.restart(ctx, folder, last, "… after a clean stop"); err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	size, err := folderBytes(folder)
	row("… the data folder", "%d MB", size/1e6)
	return err
}

// fill sends passes over the posts until there are enough, and returns the id of the last.
func (b *bench) fill(ctx context.Context, c client.Client) (last string, _ error) {
	passes := (b.Stored + len(b.posts) - 1) / len(b.posts)
	perMillion := (1_000_000 + len(b.posts) - 1) / len(b.posts)
	ends := []time.Time{time.Now()}
	var body []byte
	for pass := range passes {
		prefix := strconv.Itoa(pass) + "-"
		body = body[:0]
		last = prefix + b.lastID()
		for _, post := range b.posts {
			body = withID(body, post, prefix)
		}
		if err := b.ingestAll(ctx, c, body); err != nil {
			return "", err
		}
		ends = append(ends, time.Now())
	}
	n := min(perMillion, passes)
	rate := func(from, to int) float64 {
		return float64((to-from)*len(b.posts)) / ends[to].Sub(ends[from]).Seconds()
	}
	b.rate("Storing "+humanize.Comma(int64(passes*len(b.posts)))+" posts", rate(0, passes))
	b.rate("… the first million", rate(0, n))
	b.rate("… the last million", rate(passes-n, passes))
	return last, nil
}

// restart counts a server as ready once it has served the last post.
func (b *bench) restart(ctx context.Context, folder, last, measure string) (*harness.Process, error) {
	started := time.Now()
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return nil, err
	}
	if _, err := client.Call[struct{}](ctx, server.Client, http.MethodGet, client.Path("posts", last), nil); err != nil {
		return nil, errors.Join(fmt.Errorf("reading the last post: %w", err), server.Stop())
	}
	row(measure, "%.1f s", time.Since(started).Seconds())
	return server, nil
}

func folderBytes(folder string) (size int64, _ error) {
	err := filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
