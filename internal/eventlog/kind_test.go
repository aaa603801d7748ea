package eventlog

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
)

func TestAKindIsAdmittedAsDeclared(t *testing.T) {
	const ordinary, removal, derived, undeclared Kind = 100, 101, 102, 103
	js := startNATS(t)
	log, err := Open(t.Context(), js, Checkpoint{}, time.Now, quiet,
		KindSpec{Kind: ordinary}, KindSpec{Kind: removal, Admission: Removal}, KindSpec{Kind: derived, Admission: Derived})
	require.NoError(t, err)
	s := NewSequencer(log, SequencerConfig{MaxLag: 1000, Patience: time.Minute})
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()

	for space, want := range map[DiskSpace][]Kind{
		DiskFine: {ordinary, removal, derived},
		DiskLow:  {removal, derived},
		DiskFull: {derived},
	} {
		s.space.Store(int32(space))
		var taken []Kind
		for _, kind := range []Kind{ordinary, removal, derived, undeclared} {
			if _, _, err := s.Write(ctx, &Event{Kind: kind}); err == nil {
				taken = append(taken, kind)
			}
		}
		assert.Equal(t, want, taken, "disk space %d", space)
	}
	stop()
	require.NoError(t, <-done)

	_, err = Open(t.Context(), js, Checkpoint{}, time.Now, quiet)
	assert.ErrorIs(t, err, pack.ErrNewer, "a release without the feature")
}

func TestTwoKindsCannotShareAValue(t *testing.T) {
	_, err := newKindTable([]KindSpec{{Kind: PostDeleted, Name: "poll closed"}})
	require.ErrorContains(t, err, `"post deleted" and "poll closed" are both 3`)
	_, err = newKindTable([]KindSpec{{Kind: maxKind + 1, Name: "poll closed"}})
	assert.ErrorContains(t, err, "from 1 to 127")
}
