package eventlog

import (
	"bytes"
	"context"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
)

var quiet = slog.New(slog.DiscardHandler)

func startNATS(t *testing.T) Broker {
	nats, err := StartEmbedded(t.TempDir(), quiet)
	require.NoError(t, err)
	t.Cleanup(nats.Close)
	return nats.Broker
}

func openJournal(t *testing.T, js Broker) *Journal {
	j, err := OpenJournal(t.Context(), js, "log", 0, quiet)
	require.NoError(t, err)
	return j
}

// leaveUnfinished writes the first of an entry's three pieces, as a crash would leave it.
func leaveUnfinished(t *testing.T, js Broker) {
	require.NoError(t, openJournal(t, js).publish(t.Context(), []byte{journalVersion, 0, 2, 'x'}))
}

func TestAnEntryWithoutItsCommitMarkIsPassedOver(t *testing.T) {
	js := startNATS(t)
	large := bytes.Repeat([]byte("abc"), pieceBytes)
	first, err := openJournal(t, js).Append(t.Context(), []byte("first"))
	require.NoError(t, err)
	leaveUnfinished(t, js)
	j := openJournal(t, js)
	last, err := j.Last(t.Context())
	require.NoError(t, err)
	assert.Equal(t, first, last.Seq)

	second, err := j.Append(t.Context(), large)
	require.NoError(t, err)
	for seq := first + 1; seq <= second; seq++ {
		entry, err := j.From(t.Context(), seq)
		require.NoError(t, err)
		assert.True(t, entry.Seq == second && bytes.Equal(large, entry.Data), "from %d", seq)
	}
	_, err = j.From(t.Context(), second+1)
	require.ErrorIs(t, err, ErrEnd)

	// A crash in the middle of erasing leaves an entry without its start.
	require.NoError(t, j.Purge(t.Context(), second-1))
	_, err = openJournal(t, js).Last(t.Context())
	assert.ErrorIs(t, err, ErrEnd)
}

func TestASecondWriterFencesTheFirst(t *testing.T) {
	js := startNATS(t)
	old := openJournal(t, js)
	usurper := openJournal(t, js)
	_, err := usurper.Append(t.Context(), []byte("a"))
	require.NoError(t, err)
	_, err = old.Append(t.Context(), []byte("b"))
	assert.ErrorIs(t, err, ErrFenced)
}

func TestANewerFormatIsRefused(t *testing.T) {
	for name, message := range map[string][]byte{
		"journal": {journalVersion + 1, 0, 0},
		"frame":   {journalVersion, 0, 0, frameVersion + 1},
		"event":   (&Event{Kind: maxKind}).append([]byte{journalVersion, 0, 0, frameVersion, 8, 0, 0, 0, 0, 0, 0, 0, 0}),
	} {
		js := startNATS(t)
		require.NoError(t, openJournal(t, js).publish(t.Context(), message))
		_, err := Open(t.Context(), js, Checkpoint{}, time.Now, quiet)
		assert.ErrorIs(t, err, pack.ErrNewer, name)
	}
}

func startSequencer(t *testing.T, js Broker, now func() time.Time) *Sequencer {
	log, err := Open(t.Context(), js, Checkpoint{}, now, quiet)
	require.NoError(t, err)
	s := NewSequencer(log, SequencerConfig{MaxLag: 1000, Patience: time.Minute})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, <-done)
	})
	return s
}

func write(t *testing.T, s *Sequencer, id string) Position {
	p, _, err := s.Write(t.Context(), &Event{Kind: PostCreated, ID: []byte(id), Version: 1, Body: []byte("{}")})
	require.NoError(t, err)
	return p
}

func TestTheEnvelopeIsKeptAndKeysRiseWhenTheClockFalls(t *testing.T) {
	js := startNATS(t)
	sent := Event{Kind: PostCreated, ID: []byte("p"), Version: 1, Digest: 7, FixedDigest: 9, Private: true, Carries: true,
		Header: []byte("h"), Body: []byte("{}"), Original: []byte(" as\xff sent "), Meta: []byte(`{"format":"native"}`)}
	var err error
	sent.Position, _, err = startSequencer(t, js, time.Now).Write(t.Context(), &sent)
	require.NoError(t, err)
	leaveUnfinished(t, js)
	later := startSequencer(t, js, func() time.Time { return time.Now().Add(-time.Hour) })
	write(t, later, "q")

	var got []Event
	for p := later.log.Floor(); p < later.log.Head(); p = got[len(got)-1].Position {
		f, err := later.log.After(t.Context(), p)
		require.NoError(t, err)
		for e := range Events(f) {
			got = append(got, *e)
		}
	}
	require.Len(t, got, 2)
	sent.Key = got[0].Key
	assert.Equal(t, sent, got[0])
	assert.Greater(t, got[1].Key, got[0].Key)
}

func TestAKeysCounterNeverReachesTheImportBit(t *testing.T) {
	key := SortKey(0)
	for range 20 {
		first := key.next(5, maxFrameEvents)
		require.Greater(t, first, key)
		key = first + maxFrameEvents - 1
		require.Zero(t, (first|key)&(1<<counterBits))
	}
}

func TestNothingIsPurgedThatAStageNeeds(t *testing.T) {
	s := startSequencer(t, startNATS(t), time.Now)
	stage := s.log.NewStage("slow", 0)
	first := write(t, s, "a")
	second := write(t, s, "b")
	write(t, s, "c")
	stage.Advance(first)
	assert.Equal(t, uint64(2), s.log.Lags()[0].Events)

	require.NoError(t, s.log.Shrink(t.Context(), 0))
	done, err := s.Expire(t.Context(), -time.Hour)
	require.NoError(t, err)
	assert.False(t, done)
	assert.Equal(t, first, s.log.Floor())
	_, err = s.log.journal.From(t.Context(), first.seq())
	require.ErrorIs(t, err, ErrPurged)
	_, err = s.log.journal.From(t.Context(), second.seq())
	assert.NoError(t, err)
}

func TestTheWindowHoldsAMillionAndNoMore(t *testing.T) {
	w := newDedupWindow(DedupWindowSize)
	admit := func(n int, version uint32) Outcome {
		fingerprint := FingerprintOf(&Event{ID: strconv.AppendInt(nil, int64(n), 10), Version: version})
		outcome, _ := w.admit(&fingerprint)
		return outcome
	}
	for n := range DedupWindowSize {
		admit(n, 1)
	}
	assert.Equal(t, Repeat, admit(0, 1))
	assert.Equal(t, Appended, admit(1, 2), "which pushes out the oldest")
	assert.Equal(t, Appended, admit(0, 1))
	assert.Equal(t, Repeat, admit(1, 1), "the edit outlasts the mark of its first version")
	assert.Equal(t, DedupWindowSize, w.newest.used)
}

func TestTheWindowKnowsTheLatestVersionOfEachIDInIt(t *testing.T) {
	const size = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	w := newDedupWindow(size)
	var all []Fingerprint
	lastAt := map[idHash]int{}
	for n := range 50 * size {
		f := FingerprintOf(&Event{ID: strconv.AppendInt(nil, rng.Int64N(3*size), 10), Version: uint32(n)})
		if at, seen := lastAt[f.id()]; seen && at >= n-size {
			require.Equal(t, &all[at], w.latest(&f))
		} else {
			require.Nil(t, w.latest(&f))
		}
		w.add(&f)
		all = append(all, f)
		lastAt[f.id()] = n
	}
}

func FuzzFrame(f *testing.F) {
	seed := make([]byte, frameHeaderBytes)
	putFrameHeader(seed, 1)
	f.Add((&Event{Kind: PostCreated, ID: []byte("p"), Body: []byte("{}")}).append(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		if frame, err := decodeFrame(Entry{Seq: 1, Data: data}); err == nil {
			for e := range Events(frame) {
				require.True(t, frame.Holds(e.Position))
			}
		}
	})
}
