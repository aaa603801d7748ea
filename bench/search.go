//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/test/harness"
)

// The peer's script asks for the first searchedRules rules over two connections, and keeps the best of six passes.
const searchedRules, searchConnections, searchPasses = 2000, 2, 6

// searchPeer is what OpenSearch does with the same posts and rules.
type searchPeer struct {
	StoredPerSecond float64 `json:"stored_per_second"`
	BytesPerPost    float64 `json:"bytes_per_post"`
	Search, Count   queryRate
}

type queryRate struct {
	PerSecond float64 `json:"per_second"`
	P99       float64 `json:"p99_ms"`
}

// search stores posts on a server without rules, and searches them with the workload's.
func (b *bench) search(ctx context.Context) error {
	var peer searchPeer
	if b.SearchPeer != "" {
		data, err := os.ReadFile(b.SearchPeer)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, &peer); err != nil {
			return fmt.Errorf("reading %s: %w", b.SearchPeer, err)
		}
	}
	folder := filepath.Join(b.dir, "search")
	defer os.RemoveAll(folder)
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return err
	}
	err = b.profiled(ctx, server.Client, "indexing", func() error { return b.index(ctx, server.Client, peer) })
	if err == nil {
		err = b.profiled(ctx, server.Client, "search", func() error { return b.query(ctx, server.Client, peer) })
	}
	if err := errors.Join(err, server.Stop()); err != nil {
		return err
	}
	file, inUse, err := databaseBytes(ctx, filepath.Join(folder, "millrace.db"))
	beside("… bytes a post in the database's file", float64(file)/float64(b.Searched), peer.BytesPerPost)
	beside("… less the free pages that merges have left for reuse", float64(inUse)/float64(b.Searched), peer.BytesPerPost)
	return err
}

func databaseBytes(ctx context.Context, path string) (file, inUse int64, err error) {
	db, err := sqldb.OpenSQLite(ctx, path)
	if err != nil {
		return 0, 0, err
	}
	err = db.Reader.QueryRowContext(ctx, `SELECT page_count * page_size, (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&file, &inUse)
	return file, inUse, errors.Join(err, db.Close())
}

// beside prints a figure, and its ratio to OpenSearch's if that is known.
func beside(measure string, ours, theirs float64) {
	if theirs == 0 {
		row(measure, "%s", humanize.CommafWithDigits(ours, 1))
		return
	}
	fmt.Printf("| %s | %s | %.2f times OpenSearch's %s |\n",
		measure, humanize.CommafWithDigits(ours, 1), ours/theirs, humanize.CommafWithDigits(theirs, 1))
}

func (b *bench) index(ctx context.Context, c client.Client, peer searchPeer) error {
	var bodies [][]byte
	for from := 0; from < b.Searched; from += trafficStep {
		bodies = append(bodies, b.plainPosts(from, min(from+trafficStep, b.Searched)))
	}
	started := time.Now()
	for i, body := range bodies {
		if err := ingest(ctx, c, body, min(trafficStep, b.Searched-i*trafficStep)); err != nil {
			return err
		}
	}
	err := settle(ctx, c)
	measure := "Without rules, storing " + humanize.Comma(int64(b.Searched)) + " posts until they are searchable, posts/s"
	beside(measure, float64(b.Searched)/time.Since(started).Seconds(), peer.StoredPerSecond)
	return err
}

func (b *bench) query(ctx context.Context, c client.Client, peer searchPeer) error {
	rules, err := b.firstRules(searchedRules)
	if err != nil {
		return err
	}
	for _, kind := range []struct {
		name, path string
		peer       queryRate
	}{
		{"searches for the newest 20", "/v1/search?limit=20&q=", peer.Search},
		{"counts", "/v1/search/counts?interval=day&q=", peer.Count},
	} {
		var first, best queryRate
		for i := range searchPasses {
			pass, err := timeQueries(ctx, c, kind.path, rules)
			if err != nil {
				return err
			}
			if i == 0 {
				first = pass
			}
			if pass.PerSecond > best.PerSecond {
				best = pass
			}
		}
		beside("… "+kind.name+", a second", best.PerSecond, kind.peer.PerSecond)
		beside("… their p99, ms", best.P99, kind.peer.P99)
		beside("… in the first pass, before they are cached, a second", first.PerSecond, 0)
	}
	return nil
}

func timeQueries(ctx context.Context, c client.Client, path string, rules []rulefile.Rule) (queryRate, error) {
	times := make([]float64, len(rules))
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	for range searchConnections {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(rules)); i = next.Add(1) - 1 {
				sent := time.Now()
				response, err := c.Do(ctx, http.MethodGet, path+url.QueryEscape(rules[i].Value), nil)
				if err != nil {
					return err
				}
				_, err = io.Copy(io.Discard, response.Body)
				if err := errors.Join(err, response.Body.Close()); err != nil {
					return err
				}
				times[i] = time.Since(sent).Seconds() * 1000
			}
			return nil
		})
	}
	err := group.Wait()
	perSecond := float64(len(rules)) / time.Since(started).Seconds()
	slices.Sort(times)
	return queryRate{PerSecond: perSecond, P99: times[len(times)*99/100]}, err
}
