package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// Go lets a heap double between collections. A server's large heap is mostly the index of rules and bytes in caches,
// which hold few pointers, so collecting it more often costs little time and saves much memory.
const (
	leastHeapRoom    = 160 << 20
	leastHeapPercent = 20
	heapCheckPeriod  = 250 * time.Millisecond
)

// limitHeapGrowth keeps the collector's target in step with the live heap until ctx ends. GOGC overrides it.
func limitHeapGrowth(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := 100; retry.Pause(ctx, heapCheckPeriod) == nil; {
		metrics.Read(live)
		if percent := gcPercentFor(live[0].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
	}
}

// gcPercentFor goes in steps of ten, because each change stops the world for a moment.
func gcPercentFor(liveBytes uint64) int {
	percent := int(100 * leastHeapRoom / max(liveBytes, leastHeapRoom))
	return max(percent/10*10, leastHeapPercent)
}
