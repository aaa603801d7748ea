//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/test/harness"
)

// search stores posts on a server without rules, and searches them with the workload's.
func (b *bench) search(ctx context.Context) error {
	var peer searchFigures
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
	ours, err := b.measureSearch(ctx, &millraceEngine{b, server.Client, folder})
	server.Kill()
	if err != nil {
		return err
	}

	beside("Without rules, storing "+humanize.Comma(int64(b.Searched))+" posts until they are searchable, posts/s",
		ours.StoredPerSecond, peer.StoredPerSecond)
	beside("… bytes a post in the database's file", ours.BytesPerPost, peer.BytesPerPost)
	ours.Search.print("searches for the newest 20", peer.Search)
	ours.Count.print("counts", peer.Count)
	ours.Busy.print("searches while 5,000 posts/s come in", peer.Busy)
	if b.SearchedLarge > 0 {
		ours.Large.print("the same on "+humanize.Comma(int64(b.SearchedLarge))+" posts", peer.Large)
	}
	row("… the server's peak memory", "%d MB", server.PeakMB)
	return nil
}

func (r queryRates) print(name string, peer queryRates) {
	beside("… "+name+", a second", r.Repeated.PerSecond, peer.Repeated.PerSecond)
	beside("… their p99, ms", r.Repeated.P99, peer.Repeated.P99)
	beside("… of rules that were never asked before, a second", r.New.PerSecond, peer.New.PerSecond)
	beside("… their p99, ms", r.New.P99, peer.New.P99)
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

// millraceEngine is the server, as a searchEngine.
type millraceEngine struct {
	*bench
	client.Client
	folder string
}

func (e *millraceEngine) load(ctx context.Context, from, to int) error {
	for ; from < to; from += trafficStep {
		if err := e.write(ctx, from, min(from+trafficStep, to)); err != nil {
			return err
		}
	}
	return settle(ctx, e.Client)
}

func (e *millraceEngine) write(ctx context.Context, from, to int) error {
	return ingest(ctx, e.Client, e.plainPosts(from, to), to-from)
}

func (*millraceEngine) compact(context.Context) error { return nil }

func (e *millraceEngine) catchUp(ctx context.Context) error { return settle(ctx, e.Client) }

func (e *millraceEngine) size(ctx context.Context) (bytes int64, err error) {
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(e.folder, "millrace.db"))
	if err != nil {
		return 0, err
	}
	err = db.Reader.QueryRowContext(ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).
		Scan(&bytes)
	return bytes, errors.Join(err, db.Close())
}

func (e *millraceEngine) search(r *searchedRule) request {
	return request{e.Client, http.MethodGet, "/v1/search?limit=20&q=" + url.QueryEscape(r.Value), nil}
}

func (e *millraceEngine) count(r *searchedRule) request {
	return request{e.Client, http.MethodGet, "/v1/search/counts?interval=day&q=" + url.QueryEscape(r.Value), nil}
}

func (e *millraceEngine) step(ctx context.Context, name string, run func() error) error {
	return e.profiled(ctx, e.Client, name, run)
}
