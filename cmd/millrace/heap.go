package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// Go lets a heap double between collections. A server's large heap is mostly the index of rules and bytes in caches,
// which hold few pointers, so collecting it more often costs little time and saves much memory. A collection takes as
// long as there are pointers to follow, so a heap that has many, or many goroutines, gets more room.
const (
	leastHeapRoom    = 160 << 20
	leastHeapPercent = 20
	mostHeapPercent  = 200
	// roomPerScanned is the room for each byte that a collection must scan.
	roomPerScanned  = 3
	heapCheckPeriod = 250 * time.Millisecond
	// headStart is how many periods before the heap would reach its goal a collection is started.
	headStart = 3
)

// heapState is in bytes. allocated counts all since the start.
type heapState struct {
	live, scanned, inUse, goal, allocated uint64
}

func readHeap() heapState {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/heap/goal:bytes"},
		{Name: "/gc/heap/allocs:bytes"},
	}
	metrics.Read(samples)
	return heapState{
		live:      samples[0].Value.Uint64(),
		scanned:   samples[1].Value.Uint64(),
		inUse:     samples[2].Value.Uint64(),
		goal:      samples[3].Value.Uint64(),
		allocated: samples[4].Value.Uint64(),
	}
}

// steerCollector keeps the collector's target in step with the live heap until ctx ends. GOGC overrides it.
func steerCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	before := readHeap()
	for percent := 100; retry.Pause(ctx, heapCheckPeriod) == nil; {
		heap := readHeap()
		if wanted := heap.gcPercent(); wanted != percent {
			debug.SetGCPercent(wanted)
			percent = wanted
		} else if heap.isNearGoal(heap.allocated - before.allocated) {
			runtime.GC()
			heap = readHeap()
		}
		before = heap
	}
}

// gcPercent goes in steps of ten, because each change stops the world for a moment.
func (h heapState) gcPercent() int {
	room := max(min(h.live, leastHeapRoom), roomPerScanned*h.scanned)
	percent := int(100 * room / max(h.live, 1))
	return min(max(percent/10*10, leastHeapPercent), mostHeapPercent)
}

// isNearGoal reports whether to collect now, given what the last period allocated. Go judges how early to start by its
// last collections, so after a rise in load it starts late, and stalls requests to finish in time. A bulk load would
// lose much of its room to a head start, and has nobody waiting.
func (h heapState) isNearGoal(allocated uint64) bool {
	runway := headStart * allocated
	isBulk := h.live+5*runway/2 > h.goal
	return !isBulk && h.inUse+runway >= h.goal
}
