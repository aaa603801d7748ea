package cluster

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
)

// A node with a longLease waits out a stall of the machine before it takes another for stopped.
const briefLease, longLease = time.Second, 16 * time.Second

func connect(t *testing.T, nats eventlog.Remote) eventlog.Broker {
	js, err := eventlog.Connect(t.Context(), nats, "test", quiet)
	require.NoError(t, err)
	t.Cleanup(js.Conn().Close)
	return js
}

func openWithFormat(t *testing.T, nats eventlog.Remote, name string, format Format, lease time.Duration) *Node {
	n, err := Open(t.Context(), connect(t, nats), Config{
		Member:       Member{ID: NewID(), Name: name, Roles: Roles()},
		Groups:       []ShardGroup{single},
		Format:       format,
		LeaseTimeout: lease,
		Logger:       quiet,
	})
	require.NoError(t, err)
	return n
}

func TestNodesWhoseFormatsDifferNeverShareACluster(t *testing.T) {
	t.Parallel()
	older := Format{Schema: 8, Kinds: 16}
	for name, newer := range map[string]Format{"a migration": {9, 16}, "a kind of event": {8, 17}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nats := startNATS(t)
			js := connect(t, nats)
			require.NoError(t, CheckFormat(t.Context(), js, newer, time.Minute), "there is no cluster yet")
			old := openWithFormat(t, nats, "ada", older, briefLease)
			stopOld := background(t, func(ctx context.Context) { assert.NoError(t, old.Run(ctx)) })
			await(t, old, old.isIn)

			require.NoError(t, CheckFormat(t.Context(), js, older, time.Minute))
			require.ErrorContains(t, CheckFormat(t.Context(), js, newer, longLease), "Among those still running: ada")
			// As if the older node had started just after that check.
			early := openWithFormat(t, nats, "bob", newer, longLease)
			require.ErrorIs(t, early.Run(t.Context()), errOlderNodes)
			onlooker := openWithFormat(t, nats, "cy", older, time.Minute)
			assert.Len(t, onlooker.Assignment().Members, 1)

			stopOld()
			require.NoError(t, CheckFormat(t.Context(), js, newer, briefLease))
			upgraded := openWithFormat(t, nats, "ada", newer, briefLease)
			background(t, func(ctx context.Context) { assert.NoError(t, upgraded.Run(ctx)) })
			await(t, upgraded, upgraded.isIn)
			require.ErrorIs(t, CheckFormat(t.Context(), js, older, time.Minute), errNewerCluster)
			require.ErrorIs(t, old.Run(t.Context()), errNewerCluster, "as if it had only been paused")
		})
	}
}

// The first protocol had no format. Its nodes exit when they read an assignment whose first byte is above 1.
func TestANodeOfTheFirstProtocolIsWaitedForAndThenShutOut(t *testing.T) {
	t.Parallel()
	nats := startNATS(t)
	js := connect(t, nats)
	kv, err := OpenBucket(t.Context(), js, bucket, 0)
	require.NoError(t, err)
	_, err = kv.PutString(t.Context(), "plan",
		"\x01"+`{"members":[{"id":"a","lease":"lease.a","name":"ada","roles":["pipeline"]}],"holders":{"single":["a"]}}`)
	require.NoError(t, err)
	kill := background(t, func(ctx context.Context) {
		for retry.Pause(ctx, briefLease/8) == nil {
			_, _ = kv.PutString(t.Context(), "lease.a", "\x01") // so that none is still on its way after the kill
		}
	})
	require.ErrorIs(t, CheckFormat(t.Context(), js, Format{}, longLease), errOlderNodes)

	kill()
	n, _ := join(t, nats, briefLease)
	assert.Len(t, n.Assignment().Members, 1)
	assert.Equal(t, []int{0}, n.Owned(single))
	entry, err := kv.Get(t.Context(), "plan")
	require.NoError(t, err)
	assert.Greater(t, entry.Value()[0], byte(1))
}
