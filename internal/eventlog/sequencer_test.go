package eventlog

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWritesThatWaitForRoomStandInLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kinds, err := newKindTable(nil)
		require.NoError(t, err)
		var looks atomic.Int64
		now := func() time.Time {
			looks.Add(1) // each look at the stages' lag asks the time
			return time.Now()
		}
		log := &Log{kinds: kinds, now: now, totals: []runningTotal{{}}}
		s := NewSequencer(log, SequencerConfig{WindowSize: 10, Patience: time.Second})
		s.queued = queueBytes + 1
		submit := func(kind Kind, check func(assert.TestingT, error, ...any) bool) *Batch {
			b := new(Batch)
			b.Add(&Event{Kind: kind})
			go func() { check(t, s.Submit(t.Context(), b)) }()
			synctest.Wait()
			return b
		}
		submit(PostCreated, assert.Error)
		submit(PostCreated, assert.Error)
		time.Sleep(time.Second / 2)
		var waiting []*Batch
		for range 50 {
			waiting = append(waiting, submit(PostCreated, assert.NoError))
		}
		removal := submit(PostDeleted, assert.NoError)
		time.Sleep(time.Second * 3 / 4) // the first two give up
		synctest.Wait()

		looks.Store(0)
		log.capacity.Notify()
		synctest.Wait()
		assert.EqualValues(t, 1, looks.Load())

		assert.Equal(t, []*Batch{removal}, s.take())
		s.mu.Lock()
		s.queued = 0
		s.mu.Unlock()
		log.capacity.Notify()
		synctest.Wait()
		require.Len(t, s.queue, len(waiting))
		for i, b := range waiting {
			assert.Same(t, b, s.queue[i])
		}
	})
}
