//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	json "github.com/go-json-experiment/json/v1"

	"github.com/dustin/go-humanize"
)

// matches is what one pass over the posts must deliver.
type matches struct {
	events, rules int
}

// matchRun is one run of `millrace match`.
type matchRun struct {
	Rules, Posts, Candidates, Matches float64
	LoadSeconds                       float64 `json:"load_seconds"`
	MatchSeconds                      float64 `json:"match_seconds"`
	peakMB                            int64
}

func (b *bench) matchOutput() string { return filepath.Join(b.dir, "matches.jsonl") }

// runMatch runs `millrace match --ids` from file to file.
func (b *bench) runMatch(ctx context.Context, workload string) (run matchRun, err error) {
	out, err := os.Create(b.matchOutput())
	if err != nil {
		return run, err
	}
	var stderr bytes.Buffer
	cmd := b.command(ctx, "match", "--ids", "--stats", "--strict", "--rules", filepath.Join(workload, "rules.jsonl"),
		filepath.Join(workload, "posts.jsonl"))
	cmd.Stdout = out
	cmd.Stderr = &stderr
	if err := errors.Join(cmd.Run(), out.Close(), json.Unmarshal(stderr.Bytes(), &run)); err != nil {
		return run, fmt.Errorf("millrace match: %w\n%s", err, &stderr)
	}
	run.peakMB = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * 1024 / 1e6
	return run, nil
}

// match times `millrace match`, and returns its counts, against which the server's output is checked.
func (b *bench) match(ctx context.Context) (_ matches, err error) {
	var run matchRun
	var rates, loads []float64
	var peak int64
	for len(rates) == 0 || b.wants("match") && len(rates) < b.Rounds {
		if run, err = b.runMatch(ctx, b.Workload); err != nil {
			return matches{}, err
		}
		rates = append(rates, run.Posts/run.MatchSeconds)
		loads = append(loads, run.LoadSeconds)
		peak = max(peak, run.peakMB)
	}
	if b.wants("match") {
		b.rate("`millrace match --ids`", median(rates))
		b.compare("… loading the rules", fmt.Sprintf("%.1f s", median(loads)), b.peer.LoadSeconds/median(loads))
		row("… peak memory", "%d MB", peak)
		row("… candidates and matches a post", "%.0f, %.1f", run.Candidates/run.Posts, run.Matches/run.Posts)
	}
	output, err := os.ReadFile(b.matchOutput())
	return matches{bytes.Count(output, []byte("\n")), int(run.Matches)}, err
}

// scale compares the command on the large workload with itself on the ordinary one.
func (b *bench) scale(ctx context.Context) error {
	small, err := b.runMatch(ctx, b.Workload)
	if err != nil {
		return err
	}
	large, err := b.runMatch(ctx, b.Large)
	if err != nil {
		return err
	}
	row("`millrace match --ids` with "+humanize.Comma(int64(large.Rules))+" rules", "%s",
		postsASecond(large.Posts/large.MatchSeconds))
	row("… loading the rules, and peak memory", "%.0f s, %d MB", large.LoadSeconds, large.peakMB)
	row("… growth of a post's matches, and of its cost", "%.1f times, %.1f times", large.Matches/small.Matches,
		large.MatchSeconds/small.MatchSeconds)
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
