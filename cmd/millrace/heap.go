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
// which hold few pointers, so collecting it more often costs little time and saves much memory. A collection takes as
// long as there are pointers to follow, so a heap that has many gets more room.
const (
	leastHeapRoom    = 160 << 20
	leastHeapPercent = 20
	// roomPerScanned is the room for each byte that a collection must scan.
	roomPerScanned  = 3
	heapCheckPeriod = 250 * time.Millisecond
)

// limitHeapGrowth keeps the collector's target in step with the live heap until ctx ends. GOGC overrides it.
func limitHeapGrowth(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	for current := 100; retry.Pause(ctx, heapCheckPeriod) == nil; {
		metrics.Read(heap)
		if percent := gcPercentFor(heap[0].Value.Uint64(), heap[1].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
	}
}

// gcPercentFor goes in steps of ten, because each change stops the world for a moment.
func gcPercentFor(liveBytes, scannedBytes uint64) int {
	room := max(leastHeapRoom, roomPerScanned*scannedBytes)
	percent := int(100 * room / max(liveBytes, room))
	return max(percent/10*10, leastHeapPercent)
}
