//go:build linux

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// replyKind has no refusal if the request succeeded.
type replyKind struct{ route, refusal string }

// replies holds how long each request took.
type replies map[replyKind][]time.Duration

func (r replies) kinds() []replyKind {
	return slices.SortedFunc(maps.Keys(r), func(a, b replyKind) int {
		return cmp.Or(cmp.Compare(a.route, b.route), cmp.Compare(a.refusal, b.refusal))
	})
}

// quantile returns the time within which a share of the replies of one kind came, or zero if there were none.
func (r replies) quantile(kind replyKind, share float64) time.Duration {
	times := r[kind]
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[int(share*float64(len(times)-1))].Round(100 * time.Microsecond)
}

func (r replies) String() string {
	var table strings.Builder
	table.WriteString("| Route | Reply | Requests | Median | p99 | Worst |\n|---|---|--:|--:|--:|--:|\n")
	for _, kind := range r.kinds() {
		fmt.Fprintf(&table, "| `%s` | %s | %d | %v | %v | %v |\n", kind.route, cmp.Or(kind.refusal, "success"), len(r[kind]),
			r.quantile(kind, 0.5), r.quantile(kind, 0.99), r.quantile(kind, 1))
	}
	return table.String()
}
