package eventlog

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The model of the disk: a block's name survives a power cut only if it was there when its folder was last synced.
func TestEveryBlockHasADurableNameOnceAnAppendReturns(t *testing.T) {
	js := startNATS(t)
	durableNames := map[string]bool{}
	syncs := 0
	js.folders.syncFolder = func(path string) error {
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			durableNames[filepath.Join(path, entry.Name())] = true
		}
		if filepath.Base(path) == "msgs" {
			syncs++
		}
		return err
	}
	j := openJournal(t, js)
	rng := rand.New(rand.NewPCG(1, 2))
	seen := map[string]bool{}
	for i := range 400 {
		size := 1 + rng.IntN(2000)
		if i%8 == 0 {
			size = rng.IntN(3 << 20)
		}
		seq, err := j.Append(t.Context(), make([]byte, size))
		require.NoError(t, err)
		blocks, err := filepath.Glob(filepath.Join(j.blocks.path, "*.blk"))
		require.NoError(t, err)
		require.NotEmpty(t, blocks)
		for _, block := range blocks {
			seen[block] = true
			for path := block; path != js.folders.root; path = filepath.Dir(path) {
				require.True(t, durableNames[path], "%s after append %d", path, i)
			}
		}
		// Removing every message starts a block, however empty the last one was.
		switch i {
		case 150:
			require.NoError(t, j.Purge(t.Context(), seq))
		case 155:
			require.NoError(t, j.Erase(t.Context(), seq))
		}
	}
	require.Greater(t, len(seen), 8)
	require.Equal(t, len(seen), syncs, "only a new block costs a sync")
}
