package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCollectorGetsRoomForWhatItScans(t *testing.T) {
	const mb = 1 << 20
	for percent, heap := range map[int]heapState{
		100: {live: 100 * mb, scanned: 10 * mb},
		40:  {live: 400 * mb, scanned: 10 * mb},
		20:  {live: 4000 * mb, scanned: 10 * mb},
		150: {live: 200 * mb, scanned: 100 * mb},
		200: {live: 100 * mb, scanned: 100 * mb},
	} {
		assert.Equal(t, percent, heap.gcPercent())
	}
}

func TestACollectionStartsEarlyUnlessTheLoadIsInBulk(t *testing.T) {
	heap := heapState{live: 400, inUse: 540, goal: 560}
	assert.False(t, heap.isNearGoal(0), "idle")
	assert.False(t, heap.isNearGoal(5), "not yet")
	assert.True(t, heap.isNearGoal(10))
	assert.False(t, heap.isNearGoal(40), "in bulk")
}
