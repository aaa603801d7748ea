//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

const idStart = `{"id":"`

// oneStream measures a server with all the rules in one stream, and one reader.
func (b *bench) oneStream(ctx context.Context, expected matches) error {
	folder := filepath.Join(b.dir, "data")
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return err
	}
	err = b.measure(ctx, server.Client, expected)
	server.Kill()
	if err != nil {
		return err
	}
	row("The server's peak memory", "%d MB", server.PeakMB)

	started := time.Now()
	if server, err = harness.Start(ctx, b.binary, folder); err != nil {
		return err
	}
	row("Ready again after `kill -9`", "%.1f s", time.Since(started).Seconds())
	return server.Stop()
}

// addRules puts all the rules in the stream "all".
func (b *bench) addRules(ctx context.Context, c client.Client) error {
	if err := b.command(ctx, "streams", "create", "all", "--url", c.URL, "--key", c.Key).Run(); err != nil {
		return err
	}
	return b.command(ctx, "rules", "add", "all", "--file", b.file("rules.jsonl"), "--url", c.URL, "--key", c.Key).Run()
}

func (b *bench) measure(ctx context.Context, c client.Client, expected matches) error {
	started := time.Now()
	if err := b.addRules(ctx, c); err != nil {
		return err
	}
	took := time.Since(started).Seconds()
	b.compare("The server: adding the rules, durably", fmt.Sprintf("%.1f s", took), b.peer.LoadSeconds/took)
	if b.wants("throughput") {
		if err := b.profiled(ctx, c, "throughput", func() error { return b.throughput(ctx, c, expected) }); err != nil {
			return err
		}
	}
	if b.wants("changes") {
		if err := b.serverChanges(ctx, c, expected); err != nil {
			return err
		}
	}
	if !b.wants("latency") {
		return nil
	}
	readers := map[string]client.Client{"all": c}
	if err := b.latency(ctx, c, readers, "/v1/ingest", 10); err != nil {
		return err
	}
	return b.latency(ctx, c, readers, "/v1/posts", 1)
}

// withID appends a post with a prefix on its id, which makes it a new post.
func withID(dst, post []byte, prefix string) []byte {
	dst = append(dst, idStart...)
	dst = append(dst, prefix...)
	return append(dst, post[len(idStart):]...)
}

func (b *bench) lastID() string {
	id, _, _ := bytes.Cut(b.posts[len(b.posts)-1][len(idStart):], []byte(`"`))
	return string(id)
}

// ingest sends lines in one request, all of which must be accepted.
func ingest(ctx context.Context, c client.Client, body []byte, lines int) error {
	reply, err := client.Call[struct{ Accepted int }](ctx, c, http.MethodPost, "/v1/ingest", body)
	if err != nil || reply.Accepted != lines {
		return errors.Join(fmt.Errorf("%d of %d lines were accepted", reply.Accepted, lines), err)
	}
	return nil
}

// read connects to a stream, and returns a function that passes each post event to handle until that says it has enough.
func read(
	ctx context.Context, c client.Client, stream string, bufferBytes int, handle func(line []byte) (enough bool),
) (func() error, error) {
	path := client.Path("streams", stream, "events")
	response, err := c.Do(ctx, http.MethodGet, path, nil) //nolint:bodyclose // closed below
	if err != nil {
		return nil, err
	}
	return func() error {
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(make([]byte, bufferBytes), 64<<20)
		for lines.Scan() {
			if bytes.Contains(lines.Bytes(), []byte(`"type":"post"`)) && handle(lines.Bytes()) {
				return nil
			}
		}
		return errors.Join(errors.New("the stream ended early"), lines.Err())
	}, nil
}

func (b *bench) throughput(ctx context.Context, c client.Client, expected matches) error {
	toReader, toStore, err := b.sendAll(ctx, c, expected, "", b.Rounds)
	if err == nil {
		sent := float64(b.Rounds * len(b.posts))
		b.rate("… from ingest with fsync to a reader", sent/toReader.Seconds())
		b.rate("… until every post is in the store too", sent/toStore.Seconds())
	}
	return err
}

// sendAll sends all posts several times over with new ids, in one request for each pass. It stops the clock
// when the reader has every match, and again when the last post can be read from the store.
func (b *bench) sendAll(
	ctx context.Context, c client.Client, expected matches, prefix string, rounds int,
) (toReader, toStore time.Duration, _ error) {
	bodies := make([][]byte, rounds)
	for round := range bodies {
		for _, post := range b.posts {
			bodies[round] = withID(bodies[round], post, prefix+strconv.Itoa(round)+"-")
		}
	}
	var got matches
	var delivered time.Time
	group, inner := errgroup.WithContext(ctx)
	reader, err := read(inner, c, "all", 1<<20, func(line []byte) bool {
		got.events++
		got.rules += bytes.Count(line[bytes.LastIndexByte(line, '['):], []byte("{"))
		delivered = time.Now()
		return got.events == rounds*expected.events
	})
	if err != nil {
		return 0, 0, err
	}
	started := time.Now()
	group.Go(reader)
	group.Go(func() error {
		for _, body := range bodies {
			if err := ingest(inner, c, body, len(b.posts)); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return 0, 0, err
	}
	if got.rules != rounds*expected.rules {
		return 0, 0, fmt.Errorf("the reader got %d matches, not %d", got.rules, rounds*expected.rules)
	}
	last := fmt.Sprintf("%s%d-%s", prefix, rounds-1, b.lastID())
	if _, err := client.Call[struct{}](ctx, c, http.MethodGet, client.Path("posts", last), nil); err != nil {
		return 0, 0, err
	}
	return delivered.Sub(started), time.Since(started), nil
}

// profiled saves a profile of the server's CPU in the first ten seconds of a run, and of its heap at the end, if that
// is wanted.
func (b *bench) profiled(ctx context.Context, c client.Client, name string, run func() error) error {
	if b.Profiles == "" {
		return run()
	}
	var profile errgroup.Group
	path := filepath.Join(b.Profiles, name)
	var done atomic.Bool
	profile.Go(func() error {
		// A profile's length is fixed when it starts, so a long run takes several. pprof adds up those that it is given.
		for part := 0; !done.Load(); part++ {
			if err := saveProfile(ctx, c, "profile?seconds=10", fmt.Sprintf("%s.%02d.pprof", path, part)); err != nil {
				return err
			}
		}
		return nil
	})
	err := run()
	done.Store(true)
	return errors.Join(err, profile.Wait(), saveProfile(ctx, c, "heap?gc=1", path+".heap"))
}

func saveProfile(ctx context.Context, c client.Client, profile, path string) error {
	response, err := c.Do(ctx, http.MethodGet, "/debug/pprof/"+profile, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return errors.Join(err, os.WriteFile(path, data, 0o600))
}
