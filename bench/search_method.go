//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
)

const (
	// The workload's first repeatedRules are asked again and again. At rest, the best of searchPasses counts.
	repeatedRules, searchPasses = 2000, 6
	// newRules are asked once each, and then never again.
	newRules          = 4000
	searchConnections = 2
	// postsPerWrite make a request every 50 ms, which is as small a bulk as OpenSearch is usually given.
	postsPerWrite = 250
)

// searchEngine is Millrace or its peer. One method and one HTTP client measure both.
type searchEngine interface {
	// load stores some of the posts as fast as it can, and returns once they are searchable.
	load(ctx context.Context, from, to int) error
	// write stores a few, in one request, and returns once they are durable.
	write(ctx context.Context, from, to int) error
	// compact is whatever is done, untimed, to an index that gets no more posts.
	compact(ctx context.Context) error
	// catchUp returns once all posts are searchable. From then on, new ones become so within a second.
	catchUp(ctx context.Context) error
	size(ctx context.Context) (bytes int64, err error)
	search(*searchedRule) request
	count(*searchedRule) request
	// step runs a part of the benchmark, and may save its profile.
	step(ctx context.Context, name string, run func() error) error
}

// searchedRule is a line of the workload's rules.
type searchedRule struct {
	Value string
	// Tree is the same rule as nested lists.
	Tree []any
}

type request struct {
	to           client.Client
	method, path string
	body         []byte
}

// searchFigures are one engine's results.
type searchFigures struct {
	StoredPerSecond, BytesPerPost float64
	// Search and Count are at rest. Busy is for searches while posts come in, and Large the same on a larger store.
	Search, Count, Busy, Large queryRates
}

type queryRates struct{ Repeated, New queryRate }

type queryRate struct {
	PerSecond float64
	// P99 is in milliseconds.
	P99 float64
}

// searchRun is the state of one engine's measurement.
type searchRun struct {
	searchEngine
	seconds           int
	repeated, unasked []searchedRule
	stored            int
}

// measureSearch fills an engine once, and pauses on the way for the figures of the smaller store.
func (b *bench) measureSearch(ctx context.Context, engine searchEngine) (f searchFigures, err error) {
	const kindsOfRun = 4
	rules, err := b.searchedRules(repeatedRules + kindsOfRun*newRules)
	if err != nil {
		return f, err
	}
	run := &searchRun{searchEngine: engine, seconds: b.Seconds, repeated: rules[:repeatedRules], unasked: rules[repeatedRules:]}
	steps := []struct {
		name string
		run  func() (err error)
	}{
		{"indexing", func() (err error) {
			f.StoredPerSecond, err = run.loadUpTo(ctx, b.Searched)
			return errors.Join(err, run.compact(ctx))
		}},
		{"search", func() (err error) {
			f.Search, err = run.atRest(ctx, run.search)
			return err
		}},
		{"counts", func() (err error) {
			f.Count, err = run.atRest(ctx, run.count)
			size, sizeErr := run.size(ctx)
			f.BytesPerPost = float64(size) / float64(run.stored)
			return errors.Join(err, sizeErr)
		}},
		{"search-busy", func() (err error) {
			f.Busy, err = run.whileWriting(ctx)
			return err
		}},
	}
	for _, step := range steps {
		if err := engine.step(ctx, step.name, step.run); err != nil {
			return f, err
		}
	}
	if b.SearchedLarge == 0 {
		return f, nil
	}
	if _, err := run.loadUpTo(ctx, b.SearchedLarge); err != nil {
		return f, err
	}
	err = engine.step(ctx, "search-large", func() (err error) {
		f.Large, err = run.whileWriting(ctx)
		return err
	})
	return f, err
}

func (b *bench) searchedRules(count int) ([]searchedRule, error) {
	file, err := os.Open(b.file("rules.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rules := make([]searchedRule, count)
	decoder := json.NewDecoder(file)
	for i := range rules {
		if err := decoder.Decode(&rules[i]); err != nil {
			return nil, fmt.Errorf("reading rule %d of the %d that search needs: %w", i+1, count, err)
		}
	}
	return rules, nil
}

func (r *searchRun) loadUpTo(ctx context.Context, posts int) (perSecond float64, err error) {
	from := r.stored
	r.stored = max(from, posts)
	started := time.Now()
	err = r.load(ctx, from, r.stored)
	return float64(r.stored-from) / time.Since(started).Seconds(), err
}

func (r *searchRun) atRest(ctx context.Context, ask func(*searchedRule) request) (rates queryRates, err error) {
	requests := requestsFor(r.repeated, ask)
	for range searchPasses {
		pass, err := timeQueries(ctx, requests, 0)
		if err != nil {
			return rates, err
		}
		if pass.PerSecond > rates.Repeated.PerSecond {
			rates.Repeated = pass
		}
	}
	rates.New, err = r.askNew(ctx, ask)
	return rates, err
}

// askNew must follow the repeated rules, so that the peer's code has been compiled and only its caches are cold.
func (r *searchRun) askNew(ctx context.Context, ask func(*searchedRule) request) (queryRate, error) {
	rules := r.unasked[:newRules]
	r.unasked = r.unasked[newRules:]
	return timeQueries(ctx, requestsFor(rules, ask), 0)
}

// whileWriting times searches beside a steady stream of posts. Every search counts, and not only those of the best pass.
func (r *searchRun) whileWriting(ctx context.Context) (rates queryRates, err error) {
	requests := requestsFor(r.repeated, r.search)
	if err := r.catchUp(ctx); err != nil {
		return rates, err
	}
	var searched atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.writeSteadily(ctx, &searched) })
	group.Go(func() (err error) {
		defer searched.Store(true)
		if _, err := timeQueries(ctx, requests, 0); err != nil {
			return err
		}
		if rates.Repeated, err = timeQueries(ctx, requests, time.Duration(r.seconds)*time.Second); err != nil {
			return err
		}
		rates.New, err = r.askNew(ctx, r.search)
		return err
	})
	err = group.Wait()
	return rates, err
}

// writeSteadily sends posts on a fixed schedule, however slow the replies. It fails if the engine has not kept up.
func (r *searchRun) writeSteadily(ctx context.Context, stop *atomic.Bool) error {
	const mostBehind = 2 * time.Second
	writes, writing := errgroup.WithContext(ctx)
	due := time.Now()
	for !stop.Load() && writing.Err() == nil {
		from := r.stored
		r.stored += postsPerWrite
		writes.Go(func() error { return r.write(ctx, from, from+postsPerWrite) })
		due = due.Add(postsPerWrite * time.Second / postsPerSecond)
		time.Sleep(time.Until(due))
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	if behind := time.Since(due); behind > mostBehind {
		return fmt.Errorf("the posts that came beside the searches were taken %v late", behind)
	}
	return nil
}

func requestsFor(rules []searchedRule, ask func(*searchedRule) request) []request {
	requests := make([]request, len(rules))
	for i := range rules {
		requests[i] = ask(&rules[i])
	}
	return requests
}

// timeQueries makes each request once, and then goes round them again until it has taken atLeast.
func timeQueries(ctx context.Context, requests []request, atLeast time.Duration) (queryRate, error) {
	var times [searchConnections][]float64
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	for connection := range times {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < len(requests) || time.Since(started) < atLeast; i = int(next.Add(1)) - 1 {
				sent := time.Now()
				if err := requests[i%len(requests)].send(ctx); err != nil {
					return err
				}
				times[connection] = append(times[connection], time.Since(sent).Seconds()*1000)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return queryRate{}, err
	}
	took := time.Since(started)
	all := slices.Concat(times[:]...)
	slices.Sort(all)
	return queryRate{PerSecond: float64(len(all)) / took.Seconds(), P99: all[len(all)*99/100]}, nil
}

func (r *request) send(ctx context.Context) error {
	response, err := r.to.Do(ctx, r.method, r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}
