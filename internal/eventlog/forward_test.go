package eventlog

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheWriterRefusesAKindThatOnlyTheSenderKnows(t *testing.T) {
	const newKind Kind = 100
	js := startNATS(t)
	older := startSequencer(t, js, time.Now)
	log, err := Open(t.Context(), js, Checkpoint{}, time.Now, quiet, KindSpec{Kind: newKind})
	require.NoError(t, err)
	newer := NewSequencer(log, SequencerConfig{MaxLag: 1000, Patience: time.Minute})
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- log.Follow(ctx) }()
	go func() {
		newer.Forward(ctx, older.Accept)
		done <- nil
	}()

	head := older.log.Head()
	_, _, err = newer.Write(ctx, &Event{Kind: newKind})
	require.ErrorContains(t, err, "the same release")
	assert.Equal(t, head, older.log.Head(), "nothing was written")
	assert.Greater(t, write(t, newer, "known"), head)
	stop()
	require.NoError(t, <-done)
	require.NoError(t, <-done)
}

func FuzzForwardedBatches(f *testing.F) {
	var seed Batch
	seed.Add(&Event{Kind: PostCreated, ID: []byte("p"), Version: 1, Body: []byte("{}")})
	seed.Add(&Event{Kind: Tick})
	f.Add(encodeBatches([]*Batch{&seed, &seed}))
	f.Add(encodeBatches([]*Batch{{data: []byte{byte(Tick)}, items: []batchItem{{end: 1}}}}))
	f.Fuzz(func(t *testing.T, request []byte) {
		batches, err := decodeBatches(request)
		if err != nil {
			return
		}
		for _, b := range batches {
			if b.Len() == 0 {
				continue
			}
			header := make([]byte, frameHeaderBytes)
			putFrameHeader(header, 1)
			frame, err := decodeFrame(Entry{Seq: 1, Data: append(header, b.data...)})
			require.NoError(t, err)
			require.Equal(t, b.Len(), frame.Len())
		}
	})
}
