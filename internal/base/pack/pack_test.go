package pack_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
)

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x80\x01\x02ab"))
	f.Add([]byte("\x01\x03ab"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := pack.NewReader(data)
		number := r.Uint()
		text := r.Text()
		if r.Err() != nil {
			require.ErrorIs(t, r.Err(), pack.ErrDamaged)
			require.Empty(t, r.Rest())
			return
		}
		again := pack.NewReader(pack.AppendBytes(pack.AppendUint(nil, number), text))
		require.Equal(t, number, again.Uint())
		require.Equal(t, text, again.Text())
		require.NoError(t, again.Err())
		require.Empty(t, again.Rest())
	})
}

func TestAVersionedReaderAcceptsEveryVersionUpToItsOwn(t *testing.T) {
	const latest = 3
	for version := byte(1); version <= latest; version++ {
		r := pack.NewVersionedReader([]byte{version, 7}, latest)
		require.Equal(t, version, r.Version())
		require.EqualValues(t, 7, r.Uint())
		require.NoError(t, r.Err())
	}
	for data, want := range map[string]error{"": pack.ErrDamaged, "\x00\x07": pack.ErrDamaged, "\x04\x07": pack.ErrNewer} {
		r := pack.NewVersionedReader([]byte(data), latest)
		require.Zero(t, r.Uint())
		require.ErrorIs(t, r.Err(), want)
	}
}
