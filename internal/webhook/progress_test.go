package webhook

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/store/sqldb"
)

func TestFailingWebhooksTakeOnePlaceInTheQueueForTheWriter(t *testing.T) {
	ctx := t.Context()
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	var names []string
	for i := range 200 {
		names = append(names, fmt.Sprint("hook", i))
		require.NoError(t, save(ctx, db, &Webhook{Name: names[i]}))
	}
	m, err := Open(ctx, Parts{DB: db, Now: time.Now})
	require.NoError(t, err)

	// They all fail while a transaction of posts has the writer.
	posts, err := db.Writer.BeginTx(ctx, nil)
	require.NoError(t, err)
	var workers errgroup.Group
	fail := func(name string) {
		w := m.workers[name]
		w.hook.Failures = 1
		w.hook.Error = "refused " + name
		workers.Go(func() error { return w.save(ctx) })
	}
	fail(names[0])
	require.Eventually(t, func() bool { return db.Writer.Stats().WaitCount == 1 }, time.Minute, time.Millisecond)
	for _, name := range names[1:] {
		fail(name)
	}
	progress := m.parts.progress
	require.Eventually(t, func() bool {
		progress.mu.Lock()
		defer progress.mu.Unlock()
		return progress.next != nil && len(progress.next.hooks) == len(names)-1
	}, time.Minute, time.Millisecond)
	require.NoError(t, posts.Rollback())
	require.NoError(t, workers.Wait())
	assert.EqualValues(t, 1, db.Writer.Stats().WaitCount)

	saved, err := load(ctx, db, names)
	require.NoError(t, err)
	require.Len(t, saved, len(names))
	for _, hook := range saved {
		assert.Equal(t, "refused "+hook.Name, hook.Error)
	}
}
