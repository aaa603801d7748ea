package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPDS(f *testing.F) {
	for _, seed := range []string{"pds.example/", "http://127.0.0.1:2583", "HTTP://localhost@pds.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		if u, err := parsePDS(address); err == nil {
			require.True(t, u.Scheme == "https" || isLoopback(u.Hostname()), "the password would go to %s in the clear", u)
		}
	})
}
