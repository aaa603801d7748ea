//go:build linux

package crash_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const cutsPerFolder = 10

// onDisk returns an installation on a disk of its own, with a released folder unless old is nil.
func onDisk(t *testing.T, number int, old *release) (*installation, *disk) {
	in := newInstallation(t, "", number)
	if old == nil {
		old = new(release)
	}
	d := newDisk(t, old.files)
	in.data = filepath.Join(d.path, "data")
	in.inherited = old.inherited
	return in, d
}

// killAtSync runs a server until just before one of its fsyncs: the nth of its start or, if checked is set, the nth after
// a check.
func (in *installation) killAtSync(d *disk, n int, checked bool) *server {
	s := launch(in.t, in.data, nil)
	if checked {
		require.NoError(in.t, in.check(s), s.complaints())
	}
	d.onSync(func(string) bool {
		n--
		if n <= 0 {
			s.kill()
		}
		return n > 0
	})
	defer d.onSync(nil)
	if s.isReady() {
		require.NoError(in.t, in.load(s, func() bool { return true }))
	}
	require.NoError(in.t, s.end())
	return s
}

func TestPowerCutsAtRandomMoments(t *testing.T) {
	t.Parallel()
	old := openRelease(t)
	for number := 0; number*cutsPerFolder < *cuts; number++ {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			t.Parallel()
			in, d := onDisk(t, number, []*release{old, nil}[number%2])
			for cut := range min(cutsPerFolder, *cuts-number*cutsPerFolder) {
				// A process that is killed first leaves writes that the next can see, and that the cut may still take.
				for more := true; more; more = in.random.IntN(4) == 0 {
					n := 1 + in.random.IntN(pick(in.random, []int{10, 30, 200}))
					s := in.killAtSync(d, n, cut > 2 && in.random.IntN(2) == 0)
					require.Empty(t, s.complaints())
				}
				d.cutPower(pick(in.random, []*rand.Rand{nil, in.random}))
			}
			require.NoError(t, in.checkAll())
		})
	}
}

// A server is killed between a write and its fsync. The next one finds the write done and has no cause to repeat it, yet
// it must not rely on it before it is synced.
func TestWhatAKilledServerLeftUnsyncedSurvivesALaterCut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		unsynced string
		atStart  bool
	}{
		"the data folder's name": {unsynced: `^$`, atStart: true},
		"a post in the log":      {unsynced: `MILLRACE_LOG/msgs/\d+\.blk$`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, d := onDisk(t, 0, nil)
			in.writers = in.writers[:1]
			w := in.writers[0]
			reached := make(chan struct{})
			unsynced := regexp.MustCompile(c.unsynced)
			launched := make(chan *server, 1)
			arm := func() {
				die := sync.OnceFunc(func() {
					(<-launched).kill()
					close(reached)
				})
				d.onSync(func(path string) bool {
					if unsynced.MatchString(path) {
						die()
					}
					return !unsynced.MatchString(path)
				})
			}
			if c.atStart {
				arm()
			}
			s := launch(t, in.data, nil)
			launched <- s
			if !c.atStart {
				require.NoError(t, in.check(s))
				arm()
				w.pending = w.ingest()
				require.ErrorIs(t, w.step(t.Context(), s.Client), errNoAnswer)
			}
			<-reached
			require.NoError(t, s.end())
			d.onSync(nil)

			s = launch(t, in.data, nil)
			require.True(t, s.isReady(), s.complaints())
			require.NoError(t, errors.Join(w.settle(t.Context(), s.Client), s.end()))
			d.cutPower(nil)
			require.NoError(t, in.checkAll())
		})
	}
}

// A disk that ignores an fsync is the same as a program that leaves it out.
func TestAPowerCutShowsEachMissingFsync(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ omitted, loss string }{
		"none":                    {`^never$`, ""},
		"the log's blocks":        {`MILLRACE_LOG/msgs/.*\.blk$`, "after a cut"},
		"the log's folder":        {`MILLRACE_LOG/msgs$`, "after a cut"},
		"the database's files":    {`^data/millrace\.db`, "after a cut"},
		"the archive's files":     {`^data/archive/`, "after a cut"},
		"the archive's folder":    {`^data/archive$`, "after a cut"},
		"a backup":                {`^backup`, "restore"},
		"a restored archive file": {`^restored/archive/`, "after a restore"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := cutAroundABackup(t, regexp.MustCompile(c.omitted))
			if c.loss == "" {
				require.NoError(t, err)
				return
			}
			require.Error(t, err)
			require.True(t, strings.HasPrefix(err.Error(), c.loss), err)
			t.Logf("%.200s", err)
		})
	}
}

// cutAroundABackup cuts the power after a backup of a server that has archived posts, and again after a restore.
func cutAroundABackup(t *testing.T, omitted *regexp.Regexp) error {
	in, d := onDisk(t, 0, nil)
	in.writers = in.writers[:1]
	var archived atomic.Int64
	d.onSync(func(path string) bool {
		if path == "data/archive" {
			archived.Add(1)
		}
		return !omitted.MatchString(path)
	})
	run := func(args ...string) error {
		if output, err := exec.CommandContext(t.Context(), *binary, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %s", args[0], output)
		}
		return nil
	}
	s := launch(t, in.data, nil)
	require.NoError(t, in.check(s))
	// More posts than the load can edit or delete, so that some are surely read from the archive.
	w := in.writers[0]
	w.pending = w.sendPosts("/v1/ingest", 50)
	// The first file is in use once the second is being written.
	require.NoError(t, in.load(s, func() bool {
		time.Sleep(50 * time.Millisecond)
		return archived.Load() < 2
	}))
	require.NoError(t, w.settle(t.Context(), s.Client))
	w.pending = w.makeKey()
	require.NoError(t, w.settle(t.Context(), s.Client))
	backup := filepath.Join(d.path, "backup")
	require.NoError(t, errors.Join(run("backup", backup, "--url", s.URL, "--key", s.Key), s.end()))

	d.cutPower(nil)
	if err := in.checkAll(); err != nil {
		return fmt.Errorf("after a cut: %w", err)
	}
	in.data = filepath.Join(d.path, "restored")
	if err := run("restore", backup, "--data", in.data); err != nil {
		return err
	}
	d.cutPower(nil)
	// The reader's cursor may be from after the backup.
	w.cursor = "start"
	w.streamed = nil
	if err := in.checkAll(); err != nil {
		return fmt.Errorf("after a restore: %w", err)
	}
	return nil
}
