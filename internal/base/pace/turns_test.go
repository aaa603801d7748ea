package pace_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pace"
)

const step = 5 * time.Millisecond

// endless works until it is told to stop, and returns for how long that was.
func endless(yield func() bool) (worked time.Duration) {
	for ; yield(); worked += step {
		time.Sleep(step)
	}
	return worked
}

func TestAnEndlessJobLetsOthersInAndTakesHalfOfItsCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := pace.NewTurns(1, 4*step)
		ctx, cancel := context.WithTimeout(t.Context(), 799*step)
		defer cancel()
		var worked time.Duration
		var job sync.WaitGroup
		job.Go(func() {
			assert.ErrorIs(t, turns.Take(ctx, func(yield func() bool) { worked = endless(yield) }), context.DeadlineExceeded)
		})
		synctest.Wait()

		asked := time.Now()
		require.NoError(t, turns.Take(t.Context(), func(func() bool) { assert.Equal(t, 8*step, time.Since(asked)) }))
		job.Wait()
		assert.Equal(t, 400*step, worked)
		require.NoError(t, turns.Take(t.Context(), func(func() bool) {}), "the core is free again")
	})
}

func TestRestsThatAreTooShortToSleepForAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := pace.NewTurns(1, time.Second)
		began := time.Now()
		for range 100 {
			require.NoError(t, turns.Take(t.Context(), func(func() bool) { time.Sleep(100 * time.Microsecond) }))
		}
		assert.Equal(t, 20*time.Millisecond, time.Since(began))
	})
}
