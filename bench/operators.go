//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// commonWords are left out of new rules, as they are of the workload's own.
const commonWords = 300

var (
	linkOrWord = regexp.MustCompile(`https?://\S+|[\pL\pN\pM]+`)
	topicWord  = regexp.MustCompile(`^[A-Za-z]{5,30}$`)
)

// vocabulary returns the distinct words of the posts that a rule might watch, each as it was first written.
func (b *bench) vocabulary() ([]string, error) {
	counts := map[string]int{}
	written := map[string]string{}
	for _, line := range b.posts {
		var p struct{ Text string }
		if err := json.Unmarshal(line, &p); err != nil {
			return nil, err
		}
		for _, word := range linkOrWord.FindAllString(p.Text, -1) {
			lower := strings.ToLower(word)
			counts[lower]++
			written[lower] = cmp.Or(written[lower], word)
		}
	}
	byCount := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	var words []string
	for _, lower := range byCount[min(commonWords, len(byCount)):] {
		if topicWord.MatchString(written[lower]) {
			words = append(words, written[lower])
		}
	}
	return words, nil
}

// operatorRule returns the n-th new rule: a prefix, a word with its case and a regular expression in turn. Each stands
// alone, so no other term spares the index any work.
func operatorRule(n int, word, other string) string {
	lower := strings.ToLower(word)
	switch {
	case n%3 == 0:
		return lower[:max(5, len(lower)-2)] + "*"
	case n%3 == 1:
		return "case:" + word
	case n%9 == 2:
		return `regex:"\b` + lower + `(s|ed|ing)?\b"`
	case n%9 == 5:
		return `regex:"` + lower[:3] + "u?" + lower[3:] + `(ful)?"`
	}
	return `regex:"(` + lower + "|" + strings.ToLower(other) + `)\W+\d+"`
}

// writeOperatorWorkload writes the workload to a folder, with every tenth rule replaced.
func (b *bench) writeOperatorWorkload(dir string) error {
	words, err := b.vocabulary()
	if err != nil {
		return err
	}
	rules, err := os.ReadFile(b.file("rules.jsonl"))
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 0))
	var mixed []byte
	for i, line := range slices.Collect(bytes.Lines(rules)) {
		if i%10 != 0 {
			mixed = append(mixed, line...)
			continue
		}
		value := operatorRule(i/10, words[rng.IntN(len(words))], words[rng.IntN(len(words))])
		mixed = fmt.Appendf(mixed, `{"id":"o%d","value":%q}`+"\n", i, value)
	}
	if err := os.WriteFile(filepath.Join(dir, "rules.jsonl"), mixed, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "posts.jsonl"), bytes.Join(b.posts, nil), 0o600)
}

// operators compares `millrace match` on the workload, on the same with a tenth of its rules replaced, and as an earlier
// binary ran it. They take turns, so that a change in the machine's speed falls on all alike.
func (b *bench) operators(ctx context.Context) error {
	mixedDir := filepath.Join(b.dir, "operators")
	if err := os.Mkdir(mixedDir, 0o700); err != nil {
		return err
	}
	if err := b.writeOperatorWorkload(mixedDir); err != nil {
		return err
	}
	earlier := *b
	earlier.binary = b.Baseline
	type contender struct {
		bench    *bench
		workload string
		rates    []float64
		last     matchRun
	}
	all := []*contender{{bench: b, workload: b.Workload}, {bench: b, workload: mixedDir}}
	if b.Baseline != "" {
		all = append(all, &contender{bench: &earlier, workload: b.Workload})
	}
	for range b.Rounds {
		for _, c := range all {
			var err error
			if c.last, err = c.bench.runMatch(ctx, c.workload); err != nil {
				return err
			}
			c.rates = append(c.rates, c.last.Posts/c.last.MatchSeconds)
		}
	}
	plain, mixed := median(all[0].rates), median(all[1].rates)
	b.rate("`millrace match --ids`", plain)
	row("… with a tenth of the rules replaced by prefixes, `case:` and `regex:`", "%s, %.0f%%",
		postsASecond(mixed), 100*mixed/plain)
	run := all[1].last
	row("… its loading, and its candidates and matches a post", "%.1f s, %.0f, %.1f",
		run.LoadSeconds, run.Candidates/run.Posts, run.Matches/run.Posts)
	if b.Baseline != "" {
		before := median(all[2].rates)
		row("… the baseline on the ordinary rules, and this binary against it", "%s, %.0f%%", postsASecond(before), 100*plain/before)
	}
	return nil
}
