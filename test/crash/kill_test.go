//go:build linux

package crash_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Where a kill has landed. That is found afterwards, from the log and the database, whatever it was aimed at.
const (
	inMigration     = "in the schema's migrations"
	inConversion    = "in the conversion of posts"
	inStart         = "elsewhere in a start"
	inPostMerge     = "in a merge of posts"
	inReactionMerge = "in a merge of reactions"
	inLoad          = "elsewhere under load"
)

const (
	killsPerFolder = 20
	releasedSchema = 8
)

type tally struct {
	mu                     sync.Mutex
	landed                 map[string]int
	kills, checks, written int
}

func (t *tally) add(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// hasMissed reports a place in which no kill has landed yet.
func (t *tally) hasMissed() bool {
	return min(t.landed[inMigration], t.landed[inConversion], t.landed[inPostMerge], t.landed[inReactionMerge]) == 0
}

func TestKillsAtRandomMoments(t *testing.T) {
	t.Parallel()
	old := openRelease(t)
	total := &tally{landed: map[string]int{}}
	play := func(t *testing.T, number, rounds int) {
		k := &killer{installation: newInstallation(t, t.TempDir(), number), total: total, start: 100 * time.Millisecond}
		if number%3 != 2 {
			k.inherit(old)
			k.conversion = old.conversion
		}
		k.play(rounds)
	}
	folders := 0
	t.Run("folder", func(t *testing.T) {
		for left := *kills; left > 0; left -= killsPerFolder {
			number := folders
			t.Run(fmt.Sprint(number), func(t *testing.T) {
				t.Parallel()
				play(t, number, min(left, killsPerFolder))
			})
			folders++
		}
	})
	// A kill that is aimed at a few milliseconds may miss them.
	for ; total.hasMissed() && !t.Failed(); folders++ {
		require.Less(t, total.kills, *kills+300, "the kills keep missing: %v", total.landed)
		play(t, folders, 6)
	}
	t.Logf("%d kills in %d folders, %d checks, %d acknowledged requests. The kills landed: %v",
		total.kills, folders, total.checks, total.written, total.landed)
}

type killer struct {
	*installation
	total *tally
	// start is how long the last whole start took, and conversion how long one takes, if the folder needs it.
	start, conversion time.Duration
}

func (k *killer) play(rounds int) {
	mergeOf := func(index string) func() *server { return func() *server { return k.inMerge(index) } }
	moments := []func() *server{mergeOf(postIndex), mergeOf(reactionIndex)}
	if k.inherited != nil {
		moments = append([]func() *server{k.inMigration, k.inMigration, k.inConversion, k.inConversion}, moments...)
	}
	for len(moments) < rounds {
		moments = append(moments, pick(k.random, []func() *server{
			k.inStart, k.inStart, k.inStart, k.soonAfterStart, k.soonAfterStart, k.underLoad, k.underLoad, k.underLoad,
			mergeOf(postIndex), mergeOf(reactionIndex), k.inUpkeep,
		}))
	}
	for _, moment := range moments[:rounds] {
		s := moment()
		require.NoError(k.t, s.end())
		require.Empty(k.t, s.complaints())
		places := k.placesOf(s)
		k.total.add(func() {
			k.total.kills++
			for _, place := range places {
				k.total.landed[place]++
			}
		})
	}
	require.NoError(k.t, k.checkAll())
	k.total.add(func() {
		k.total.checks++
		for _, w := range k.writers {
			k.total.written += w.clock
		}
	})
}

func (k *killer) placesOf(s *server) (places []string) {
	if s.hasLogged(`"listening"`) {
		for index, place := range map[string]string{postIndex: inPostMerge, reactionIndex: inReactionMerge} {
			if s.isMerging(index) {
				places = append(places, place)
			}
		}
		if places == nil {
			return []string{inLoad}
		}
		return places
	}
	if s.hasLogged(converting) && !s.hasLogged(converted) {
		return []string{inConversion}
	}
	if k.inherited != nil {
		if schema := k.schema(); schema > releasedSchema && schema < sqldb.SchemaVersion() {
			return []string{inMigration}
		}
	}
	return []string{inStart}
}

// schema reads a copy of the database, which leaves its recovery to the server.
func (k *killer) schema() (version int) {
	dir := k.t.TempDir()
	defer os.RemoveAll(dir)
	for _, name := range []string{"millrace.db", "millrace.db-wal"} {
		data, err := os.ReadFile(filepath.Join(k.data, name))
		if !errors.Is(err, fs.ErrNotExist) {
			require.NoError(k.t, errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)))
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "millrace.db"))
	require.NoError(k.t, err)
	defer db.Close()
	require.NoError(k.t, db.QueryRowContext(k.t.Context(), `SELECT MAX(version_id) FROM goose_db_version`).Scan(&version))
	return version
}

// Each of the following runs a server until it has killed it.

// inMigration waits for the database's write-ahead log to grow, as migrations log nothing.
func (k *killer) inMigration() *server {
	size := func() int64 {
		info, err := os.Stat(filepath.Join(k.data, "millrace.db-wal"))
		if err != nil {
			return 0
		}
		return info.Size()
	}
	enough := size() + 1 + k.random.Int64N(300<<10)
	s := launch(k.t, k.data, nil)
	for size() < enough {
		select {
		case <-time.After(200 * time.Microsecond):
		case <-s.listening:
			return s
		case <-s.ended:
			return s
		}
	}
	return s
}

func (k *killer) inConversion() *server {
	// The conversion may have been timed while the machine was busier.
	delay := k.upTo(k.conversion) >> k.random.IntN(4)
	due := make(chan struct{})
	s := launch(k.t, k.data, func(e logEntry) {
		if strings.HasPrefix(e.Msg, converting) {
			time.AfterFunc(delay, func() { close(due) })
		}
	})
	select {
	case <-due:
	case <-s.listening:
	case <-s.ended:
	}
	return s
}

func (k *killer) inStart() *server {
	s := launch(k.t, k.data, nil)
	select {
	case <-time.After(k.upTo(k.start)):
	case <-s.listening:
	}
	return s
}

// soonAfterStart writes while the server is still catching up with its log.
func (k *killer) soonAfterStart() *server {
	s := launch(k.t, k.data, nil)
	require.True(k.t, s.isReady(), s.complaints())
	return k.killAfterRequests(s, 10)
}

func (k *killer) underLoad() *server { return k.killAfterRequests(k.checked(), 60) }

func (k *killer) killAfterRequests(s *server, most int64) *server {
	var left atomic.Int64
	left.Store(1 + k.random.Int64N(most))
	delay := k.upTo(3 * time.Millisecond)
	require.NoError(k.t, k.load(s, func() bool {
		if left.Add(-1) == 0 {
			s.killAfter(delay)
		}
		return true
	}))
	return s
}

func (k *killer) inMerge(index string) *server {
	s := k.checked()
	delay := k.upTo(2*time.Millisecond) * time.Duration(k.random.IntN(2))
	s.setWatch(func(e logEntry) {
		if e.Msg == merging && e.Index == index {
			s.killAfter(delay)
		}
	})
	require.NoError(k.t, k.load(s, func() bool { return true }))
	return s
}

// inUpkeep lets a light load run into the jobs that come each second or two: archiving, purging, and deleting the
// segments that have been merged.
func (k *killer) inUpkeep() *server {
	s := launch(k.t, k.data, nil)
	require.True(k.t, s.isReady(), s.complaints())
	s.killAfter(pick(k.random, []time.Duration{1, 1, 1, 4})*time.Second + k.upTo(60*time.Millisecond))
	require.NoError(k.t, k.load(s, func() bool {
		time.Sleep(100 * time.Millisecond)
		return true
	}))
	return s
}

// checked starts a server, and checks it.
func (k *killer) checked() *server {
	began := time.Now()
	s := launch(k.t, k.data, nil)
	s.isReady()
	k.start = time.Since(began)
	require.NoError(k.t, k.check(s), s.complaints())
	k.total.add(func() { k.total.checks++ })
	return s
}
