package search

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testLimit = 5 * time.Second

// flood runs costly searches, each of which works until it is out of time, and returns the time that they worked.
func flood(t *testing.T, a *admission, caller Caller, searches int) <-chan time.Duration {
	worked := make(chan time.Duration, searches)
	for range searches {
		go func() {
			var total time.Duration
			defer func() { worked <- total }()
			ticket, err := a.enter(t.Context(), caller, 10, testLimit)
			if err != nil {
				return
			}
			defer ticket.leave()
			for !ticket.outOfTime() {
				time.Sleep(time.Millisecond)
				total += time.Millisecond
			}
		}()
	}
	return worked
}

func sum(worked <-chan time.Duration) (total time.Duration) {
	for range cap(worked) {
		total += <-worked
	}
	return total
}

func TestACustomersFloodTakesHalfTheCoresAndNoQuickTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission()
		worked := flood(t, a, Caller{ID: "greedy", Customer: true}, 500)
		time.Sleep(time.Second)

		began := time.Now()
		quick, err := a.enter(t.Context(), Caller{ID: "other", Customer: true}, 10, testLimit)
		require.NoError(t, err)
		assert.Zero(t, time.Since(began))
		quick.leave()
		assert.LessOrEqual(t, a.slowSearches(), maxSlowPerCustomer)

		assert.LessOrEqual(t, sum(worked), time.Duration(cap(a.slow))*(testLimit+slice))
		assert.Empty(t, a.accounts)
		assert.Zero(t, len(a.quick)+len(a.slow)+a.slowOpen)
	})
}

func TestCallersShareTheSlowLaneEqually(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission()
		a.slow = make(semaphore, 1)
		many := flood(t, a, Caller{ID: "many"}, 40)
		one := flood(t, a, Caller{ID: "one"}, 1)
		assert.InDelta(t, 0.5, float64(sum(one))/float64(testLimit), 0.05)
		assert.LessOrEqual(t, sum(many), testLimit/2+45*slice)
	})
}

func TestFewWideRulesAreOpenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission()
		a.slow = make(semaphore, 8)
		enter := func(id string) (*ticket, error) {
			return a.enter(context.Background(), Caller{ID: id}, wideRule+1, testLimit)
		}
		first, err := enter("a")
		require.NoError(t, err)
		_, err = enter("a")
		require.Error(t, err)
		_, err = enter("b")
		require.NoError(t, err)
		_, err = enter("c")
		require.Error(t, err)
		first.leave()
		_, err = enter("c")
		require.NoError(t, err)
	})
}

func TestASearchThatCannotEndYetStillTakesTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission()
		a.slow = make(semaphore, 1)
		ended := make(chan bool)
		go func() {
			ticket, err := a.enter(t.Context(), Caller{ID: "stuck"}, 10, testLimit)
			assert.NoError(t, err)
			defer ticket.leave()
			for range 4 * testLimit / time.Millisecond {
				time.Sleep(time.Millisecond)
				ticket.yield()
			}
			ended <- ticket.outOfTime()
		}()
		time.Sleep(2 * testLimit)
		assert.InDelta(t, testLimit/2, sum(flood(t, a, Caller{ID: "other"}, 1)), float64(testLimit/20))
		assert.True(t, <-ended, "it ends at its next chance")
	})
}

func TestOnlySoManySlowSearchesAreOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission()
		a.quick = make(semaphore, 1000)
		a.slow = make(semaphore, 1000)
		var floods []<-chan time.Duration
		for _, step := range []struct {
			caller Caller
			open   int
		}{
			{Caller{ID: "customer", Customer: true}, maxSlowPerCustomer},
			{Caller{ID: "one"}, maxSlowPerCustomer + maxSlowPerKey},
			{Caller{ID: "two"}, maxSlow},
		} {
			floods = append(floods, flood(t, a, step.caller, 2*maxSlow))
			time.Sleep(4 * slice)
			assert.Equal(t, step.open, a.slowSearches(), step.caller.ID)
		}
		for _, worked := range floods {
			sum(worked)
		}
		assert.Zero(t, a.slowSearches())
	})
}
