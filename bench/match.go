//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// matches is what one pass over the posts must deliver.
type matches struct {
	events, rules int
}

// match times `millrace match --ids` from file to file. Its output also checks the server's.
func (b *bench) match(ctx context.Context) (matches, error) {
	var stats struct {
		Posts, Candidates, Matches float64
		LoadSeconds                float64 `json:"load_seconds"`
		MatchSeconds               float64 `json:"match_seconds"`
	}
	var rates, loads []float64
	var peak int64
	path := filepath.Join(b.dir, "matches.jsonl")
	for len(rates) == 0 || b.wants("match") && len(rates) < b.Rounds {
		out, err := os.Create(path)
		if err != nil {
			return matches{}, err
		}
		var stderr bytes.Buffer
		cmd := b.command(ctx, "match", "--ids", "--stats", "--strict", "--rules", b.file("rules.jsonl"), b.file("posts.jsonl"))
		cmd.Stdout, cmd.Stderr = out, &stderr
		if err := errors.Join(cmd.Run(), out.Close(), json.Unmarshal(stderr.Bytes(), &stats)); err != nil {
			return matches{}, fmt.Errorf("millrace match: %w\n%s", err, &stderr)
		}
		rates, loads, peak = append(rates, stats.Posts/stats.MatchSeconds), append(loads, stats.LoadSeconds), max(peak, peakMB(cmd.ProcessState))
	}
	if b.wants("match") {
		b.rate("`millrace match --ids`", median(rates))
		b.compare("… loading the rules", fmt.Sprintf("%.1f s", median(loads)), b.peer.LoadSeconds/median(loads))
		row("… peak memory", "%d MB", peak)
		row("… candidates and matches a post", "%.0f, %.1f", stats.Candidates/stats.Posts, stats.Matches/stats.Posts)
	}
	output, err := os.ReadFile(path)
	return matches{bytes.Count(output, []byte("\n")), int(stats.Matches)}, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
