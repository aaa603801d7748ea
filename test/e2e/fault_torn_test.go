package e2e_test

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// crashImage returns the files of a running server once it has nothing left to write.
func (s *testServer) crashImage() map[string][]byte {
	s.eventually(func() bool {
		lag := decode[stats](s.call("GET /v1/stats", "").is(200)).Lag
		return lag["store"].Events+lag["match_save"].Events == 0
	})
	files := map[string][]byte{}
	folder := os.DirFS(s.config.DataDir)
	require.NoError(s.t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(folder, path)
		}
		return err
	}))
	return files
}

func startFrom(t *testing.T, files map[string][]byte) *testServer {
	return start(t, func(s *testServer) {
		for path, data := range files {
			path = filepath.Join(s.config.DataDir, path)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, data, 0o600))
		}
	})
}

// tears are what a power cut can leave of bytes that were being appended.
var tears = map[string]func(added []byte) []byte{
	"cut short": func(b []byte) []byte { return b[:len(b)-3] },
	"zeros":     func(b []byte) []byte { return make([]byte, len(b)) },
	"a hole": func(b []byte) []byte {
		return slices.Concat(b[:len(b)/2], make([]byte, len(b)/4), b[len(b)/2+len(b)/4:])
	},
	"old bytes": func(b []byte) []byte {
		b = slices.Clone(b)
		_, _ = rand.NewChaCha8([32]byte{}).Read(b)
		return b
	},
}

func TestATornLastWriteLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.awaitFirstPurges()
	s.stream("s", "otter")
	s.post("first", "otter")
	_, cursor := s.replay("s", "start")
	s.post("second", "otter")
	before := s.crashImage()
	s.post("last", "otter"+strings.Repeat(" and so on", 2000))
	after := s.crashImage()
	s.stop()

	for name, tear := range tears {
		// The log is synced before the post is acknowledged, and before the others are written at all.
		for _, acknowledged := range []bool{false, true} {
			files := maps.Clone(before)
			want := []string{"second"}
			torn := 0
			for path, data := range after {
				added, grew := bytes.CutPrefix(data, before[path])
				switch isLog := strings.Contains(path, "MILLRACE_LOG"); {
				case !grew || len(added) == 0 || !isLog && !acknowledged:
				case isLog && acknowledged:
					files[path] = data
					want = []string{"second", "last"}
				default:
					files[path] = slices.Concat(before[path], tear(added))
					torn = torn + 1
				}
			}
			title := "the log: "
			require.Positive(t, torn)
			if acknowledged {
				title = "the WAL and the matches: "
				require.NotEqual(t, len(before["millrace.db-wal"]), len(files["millrace.db-wal"]))
			}
			t.Run(title+name, func(t *testing.T) {
				t.Parallel()
				r := startFrom(t, files)
				r.post("next", "otter")
				r.restart()
				events, _ := r.replay("s", cursor)
				assert.Equal(t, append(want, "next"), names(events))
				assert.Equal(t, slices.Concat([]string{"first"}, want, []string{"next"}), reversed(r.page("/v1/users/ada/posts?wait=true").ids()))
			})
		}
	}
}
