package outbound_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
)

func FuzzParseRange(f *testing.F) {
	for _, seed := range []string{"10.1.2.3/8", " 127.0.0.1", "::1", "::ffff:10.0.0.1", "fe80::1%eth0", "::ffff:10.0.0.0/104"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if prefix, err := outbound.ParseRange(text); err == nil {
			require.True(t, prefix.Contains(prefix.Addr()))
			again, err := outbound.ParseRange(prefix.String())
			require.NoError(t, err)
			require.Equal(t, prefix, again)
		}
	})
}
