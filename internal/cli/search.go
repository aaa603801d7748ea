package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/input"
)

// Search prints the stored posts that a rule matches, or their counts.
type Search struct {
	Rule string
	// Since and Until are times, or periods before now. Either may be empty.
	Since, Until string
	// Limit is the most posts to print, or zero for all.
	Limit  int
	Viewer string
	// Interval, if set, asks for a table of counts.
	Interval string
}

// searchPage is the most items that the server puts in a page.
const searchPage = 200

// Run waits for the posts that the server has acknowledged, so that it finds those of an ingest just before.
func (s Search) Run(ctx context.Context, t Terminal, c client.Client) error {
	parsed, err := t.parseRule(s.Rule)
	if err != nil {
		return err
	}
	for _, warning := range parsed.Warnings() {
		t.notef("warning: %s", warning)
	}
	q := client.Query{Rule: s.Rule}
	q.Since, err = timeOrAgo("--since", s.Since)
	if err != nil {
		return err
	}
	q.Until, err = timeOrAgo("--until", s.Until)
	if err != nil {
		return err
	}
	if s.Interval == "" {
		return s.printPosts(ctx, t, c, q)
	}
	counts, err := c.Count(ctx, q, client.CountOptions{Interval: s.Interval, Wait: true})
	if err != nil {
		return err
	}
	_, err = t.Out.Write(countsTable(counts, s.Interval))
	return err
}

func timeOrAgo(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if period, ok := input.ParsePeriod(text); ok {
		return time.Now().Add(-period), nil
	}
	t, err := input.ReadTime(text)
	if err != nil {
		return t, fmt.Errorf("%s %s: %w; write it like 2026-01-31, 2026-01-31T09:30:00Z, 24h or 7d", flag, input.Quote(text), err)
	}
	return t, nil
}

func (s Search) printPosts(ctx context.Context, t Terminal, c client.Client, q client.Query) error {
	options := client.PageOptions{Limit: searchPage, Viewer: s.Viewer, Wait: true}
	if s.Limit > 0 {
		options.Limit = min(s.Limit+1, searchPage)
	}
	printed := 0
	for item, err := range c.SearchAll(ctx, q, options) {
		if err != nil {
			return err
		}
		if s.Limit > 0 && printed == s.Limit {
			t.notef("These are the newest %d. For all of them: --limit 0", printed)
			return nil
		}
		if err := printJSON(t, item.Post); err != nil {
			return err
		}
		printed++
	}
	if printed == 0 {
		t.notef("No stored post matches.")
	}
	return nil
}

const (
	barWidth = 40
	// A run of more than shownGap empty intervals is one row of dots.
	shownGap = 3
)

func countsTable(counts client.Counts, interval string) (table []byte) {
	step := time.Hour
	layout := "2006-01-02 15:04"
	switch interval {
	case "minute":
		step = time.Minute
	case "day":
		step = 24 * time.Hour
		layout = time.DateOnly
	}
	most := 1
	for _, bucket := range counts.Buckets {
		most = max(most, bucket.Count)
	}
	width := max(len("posts"), len(humanize.Comma(int64(counts.Total))))
	row := func(label, count, bar string) {
		line := fmt.Sprintf("%-*s  %*s  %s", len(layout), label, width, count, bar)
		table = append(table, strings.TrimRight(line, " ")+"\n"...)
	}

	row("UTC", "posts", "")
	for i, bucket := range counts.Buckets {
		if i > 0 {
			gap := counts.Buckets[i-1].Start.Add(step)
			if bucket.Start.Sub(gap) > shownGap*step {
				row("…", "0", "")
				gap = bucket.Start
			}
			for ; gap.Before(bucket.Start); gap = gap.Add(step) {
				row(gap.UTC().Format(layout), "0", "")
			}
		}
		bar := strings.Repeat("█", max(1, bucket.Count*barWidth/most))
		row(bucket.Start.UTC().Format(layout), humanize.Comma(int64(bucket.Count)), bar)
	}
	row("total", humanize.Comma(int64(counts.Total)), "")
	return table
}
