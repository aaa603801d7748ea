//go:build linux

package crash_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// installation is a data folder through many runs of the server, with the writers that use it.
type installation struct {
	t       *testing.T
	data    string
	random  *rand.Rand
	writers []*writer
	// inherited is what a released folder must go on exporting. It is nil for a new one.
	inherited []string
}

func newInstallation(t *testing.T, data string, number int) *installation {
	own := *seed<<20 + uint64(number)
	in := &installation{t: t, data: data, random: rand.New(rand.NewPCG(own, 0))}
	for i := range 3 {
		in.writers = append(in.writers, newWriter(i+1, own))
	}
	return in
}

// upTo returns a random time.
func (in *installation) upTo(most time.Duration) time.Duration {
	return time.Duration(in.random.Int64N(int64(most)))
}

func (in *installation) eachWriter(do func(*writer) error) error {
	failures := make([]error, len(in.writers))
	var running sync.WaitGroup
	for i, w := range in.writers {
		running.Go(func() { failures[i] = do(w) })
	}
	running.Wait()
	return errors.Join(failures...)
}

// load writes until the server dies or refuses, or more returns false. It calls that after each acknowledgement, from
// several goroutines.
func (in *installation) load(s *server, more func() bool) error {
	return in.eachWriter(func(w *writer) error {
		for {
			err := w.step(in.t.Context(), s.Client)
			if errors.Is(err, errNoAnswer) {
				return nil
			}
			if err != nil || !more() {
				return err
			}
		}
	})
}

// check waits for a server, sends again what it had not acknowledged, and compares it with the writers' models.
func (in *installation) check(s *server) error {
	if !s.isReady() {
		return fmt.Errorf("the server does not start:\n%s", s.complaints())
	}
	ctx := in.t.Context()
	return in.eachWriter(func(w *writer) error {
		if err := w.settle(ctx, s.Client); err != nil {
			return err
		}
		return w.check(ctx, s.Client)
	})
}

// checkAll is check for a new run, which also compares what the folder had from its release.
func (in *installation) checkAll() error {
	s := launch(in.t, in.data, nil)
	err := in.check(s)
	if err == nil && in.inherited != nil {
		var now []string
		now, err = inheritance(in.t.Context(), s.Client)
		err = errors.Join(err, differ("what the release stored", in.inherited, now))
	}
	return errors.Join(err, s.end())
}

// inheritance returns the lines of the exports, and some lists that depend on the index, less what the writers made.
func inheritance(ctx context.Context, c client.Client) (lines []string, err error) {
	for _, path := range []string{"/v1/users/ada/timeline?", "/v1/users/u1/mentions?", "/v1/search?q=otter&"} {
		items, err := list[struct {
			Cursor string
			Post   named
		}](ctx, c, path)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			lines = append(lines, fmt.Sprint(path, item))
		}
	}
	for _, export := range []string{"posts", "follows", "rules"} {
		response, err := c.Do(ctx, http.MethodGet, "/v1/export/"+export, nil)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return nil, err
		}
		lines = slices.AppendSeq(lines, strings.Lines(string(body)))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, namePrefix) }), nil
}

// release is a data folder of the first release, which stored posts as rows.
type release struct {
	files fs.FS
	// inherited is what it holds after an upgrade that is left in peace. test/e2e compares that with the release's answers.
	inherited []string
	// conversion is how long that upgrade took to convert the posts.
	conversion time.Duration
}

// opened spares all tests but the first an upgrade.
var opened struct {
	sync.Mutex
	*release
}

func openRelease(t *testing.T) *release {
	opened.Lock()
	defer opened.Unlock()
	if opened.release == nil {
		opened.release = readRelease(t)
	}
	return opened.release
}

func readRelease(t *testing.T) *release {
	r := &release{files: os.DirFS(*folder)}
	if *folder == "" {
		zipped, err := os.ReadFile("../e2e/testdata/released/1.zip")
		require.NoError(t, err)
		pinned, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
		require.NoError(t, err)
		r.files, err = fs.Sub(pinned, "data")
		require.NoError(t, err)
	}
	data := t.TempDir()
	require.NoError(t, os.CopyFS(data, r.files))
	var began time.Time
	s := launch(t, data, func(e logEntry) {
		if strings.HasPrefix(e.Msg, converting) {
			began = time.Now()
		} else if e.Msg == converted {
			r.conversion = time.Since(began) + time.Millisecond
		}
	})
	require.True(t, s.isReady(), s.complaints())
	var err error
	r.inherited, err = inheritance(t.Context(), s.Client)
	require.NoError(t, errors.Join(err, s.end()))
	require.Greater(t, len(r.inherited), 100)
	return r
}

func (in *installation) inherit(r *release) {
	require.NoError(in.t, os.CopyFS(in.data, r.files))
	in.inherited = r.inherited
}
