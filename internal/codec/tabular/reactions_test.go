package tabular_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/tabular"
)

func FuzzReadReactions(f *testing.F) {
	f.Add([]byte(`{"post":"p","user":7,"kind":"🔥","created_at":"2020-01-02 03:04","record":"k"}` + "\r\n"))
	f.Add([]byte(`[{"Post":"p","user":"u","kind":"like","deleted_at":"2020-01-01"},{}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for first, err := range tabular.ReadReactions(bytes.NewReader(data)) {
			if err != nil || first.Err != nil {
				continue
			}
			line := tabular.AppendReaction(nil, &first)
			for again, err := range tabular.ReadReactions(bytes.NewReader(line)) {
				require.NoError(t, err)
				require.NoError(t, again.Err)
				require.Equal(t, string(line), string(tabular.AppendReaction(nil, &again)))
			}
		}
	})
}
