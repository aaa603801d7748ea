package main

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

func TestAMoveGoesOnAfterSIGKILL(t *testing.T) {
	t.Parallel()
	urls := sqldbtest.URLs(t, 2)
	s := newShell(t)
	nats, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	require.NoError(t, err)
	nats.Start()
	t.Cleanup(nats.Shutdown)
	require.True(t, nats.ReadyForConnections(time.Minute))
	places := []string{"--nats", nats.ClientURL(), "--nats-replicas", "1", "--database", urls[0], "--database", urls[1],
		"--archive", t.TempDir()}
	move := append([]string{"move", "--data", "data"}, places...)

	source := startServer(t, filepath.Join(s.dir, "data"))
	s.use(source)
	s.ok("streams", "create", "s")
	s.ok("rules", "add", "s", "otter")
	var posts strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&posts, `{"id":"p%d","author":"u%d","text":"otter"}`+"\n", i, i%7)
	}
	s.write("posts.jsonl", posts.String())
	s.ok("ingest", "posts.jsonl")
	events := s.ok("tail", "s", "--cursor", "start", "--no-follow")
	exported := s.ok("export", "posts")
	require.Equal(t, 3000, strings.Count(events, `"otter"`))
	require.NoError(t, source.Stop())

	for _, after := range []string{"journal log", "index of posts"} {
		killed := s.command(move...)
		progress, err := killed.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, killed.Start())
		for lines := bufio.NewScanner(progress); !strings.Contains(lines.Text(), after); {
			require.True(t, lines.Scan(), after)
		}
		require.NoError(t, killed.Process.Kill())
		require.ErrorContains(t, killed.Wait(), "killed")
		refused := s.run("", append([]string{"serve", "--listen", "127.0.0.1:0", "--admin-key", source.Key}, places...)...)
		require.Contains(t, refused.stderr, "`millrace move`")
	}
	o := s.run("", move...)
	require.Zero(t, o.code, o.stderr)
	assert.Regexp(t, `verified stored posts +3,000 posts`, o.stderr)
	assert.Contains(t, o.stderr, "millrace serve --nats")
	assert.NotContains(t, o.stderr, source.Key)

	s.use(startServer(t, t.TempDir(), places...))
	assert.Equal(t, events, s.ok("tail", "s", "--cursor", "start", "--no-follow"))
	assert.Equal(t, exported, s.ok("export", "posts"))
}
