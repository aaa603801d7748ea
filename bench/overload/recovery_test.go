//go:build linux

package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDecayAndGrowthAreFoundButABusyMachineIsNot(t *testing.T) {
	row := func(taken int64, cpuSeconds float64, resident int) part {
		return part{taken: taken, cpuSeconds: cpuSeconds, most: usage{resident: resident}}
	}
	first := row(1000, 10, 800)
	require.NoError(t, checkSteady([]part{first, first, row(500, 5, 820)}))
	require.ErrorContains(t, checkSteady([]part{first, first, row(500, 10, 800)}), "decayed from 100 to 50")
	require.ErrorContains(t, checkSteady([]part{first, first, row(1000, 10, 1100)}), "grew from 800 to 1100")
}

func TestAServerThatHasNotRecoveredIsFound(t *testing.T) {
	success := replyKind{route: "POST /v1/posts"}
	before := calm{replies{success: {5 * time.Millisecond}}, usage{heap: 400, goroutines: 200}}
	require.NoError(t, checkRecovered(before, before))
	for complaint, after := range map[string]calm{
		"still refused": {replies{{route: "POST /v1/posts", refusal: "429"}: {time.Millisecond}}, before.usage},
		"median":        {replies{success: {50 * time.Millisecond}}, before.usage},
		"goroutines":    {before.replies, usage{heap: 400, goroutines: 300}},
		"live heap":     {before.replies, usage{heap: 800, goroutines: 200}},
	} {
		require.ErrorContains(t, checkRecovered(before, after), complaint)
	}
}
