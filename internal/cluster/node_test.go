package cluster

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/test/harness"
)

var (
	single = ShardGroup{Name: "single", Role: Pipeline, Shards: 1}
	quiet  = slog.New(slog.DiscardHandler)
)

// These tests mostly wait for leases.
func TestMain(m *testing.M) {
	harness.RunTestsAtOnce(12)
	m.Run()
}

func startNATS(t *testing.T) eventlog.Remote {
	server, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true,
		StoreDir: t.TempDir(), NoSigs: true})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(time.Minute))
	return eventlog.Remote{URLs: []string{server.ClientURL()}}
}

func open(t *testing.T, nats eventlog.Remote, leaseTimeout time.Duration) (*Node, error) {
	js, err := eventlog.Connect(t.Context(), nats, "test", quiet)
	require.NoError(t, err)
	t.Cleanup(js.Conn().Close)
	return Open(t.Context(), js, Config{Member: Member{ID: NewID(), Roles: Roles()}, Groups: []ShardGroup{single},
		LeaseTimeout: leaseTimeout, Logger: quiet})
}

func background(t *testing.T, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func join(t *testing.T, nats eventlog.Remote, leaseTimeout time.Duration) (n *Node, leave func()) {
	n, err := open(t, nats, leaseTimeout)
	require.NoError(t, err)
	leave = background(t, func(ctx context.Context) { assert.NoError(t, n.Run(ctx)) })
	await(t, n, func(p *Assignment) bool { return n.isIn(p) })
	return n, leave
}

func await(t *testing.T, n *Node, condition func(*Assignment) bool) {
	t.Helper()
	for changed := n.Changed(); !condition(n.Assignment()); changed = n.Changed() {
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatal("the assignment never came")
		}
	}
}

func pair(t *testing.T) (a, b *Node, aLeaves func()) {
	nats := startNATS(t)
	a, aLeaves = join(t, nats, time.Minute)
	b, _ = join(t, nats, time.Minute)
	await(t, a, func(p *Assignment) bool { return len(p.Members) == 2 })
	return a, b, aLeaves
}

func TestASilentNodeLosesItsShardsAndJoinsAgainWithoutThem(t *testing.T) {
	t.Parallel()
	const leaseTimeout = time.Second
	nats := startNATS(t)
	ctx := t.Context()
	silent, err := open(t, nats, leaseTimeout)
	require.NoError(t, err)
	for silent.lease.Load().revision == 0 {
		silent.renew(ctx)
	}
	me := silent.Member
	me.Lease = silent.lease.Load().key
	// With so brief a lease, a request may time out whether or not it has taken effect.
	require.Eventually(t, func() bool {
		read, err := silent.readAssignment(ctx)
		return err == nil && (silent.isIn(read) || silent.reassign(ctx, read, nil, me) == nil)
	}, time.Minute, time.Millisecond)
	began := notify.NewNotifier()
	ended := notify.NewNotifier()
	background(t, func(ctx context.Context) {
		silent.RunOwned(ctx, single, func(ctx context.Context, _ []int) error {
			began.Notify()
			<-ctx.Done()
			ended.Notify()
			return nil
		})
	})
	for len(began) == 0 {
		silent.renew(ctx)
	}
	<-began

	other, _ := join(t, nats, leaseTimeout)
	await(t, other, func(p *Assignment) bool { return p.Owner(single, 0) == other.ID })
	assert.Equal(t, []int{0}, silent.Owned(single), "it has not heard")
	assert.False(t, silent.Leased(), "but it knows that it may have been replaced")

	brief, cancel := context.WithTimeout(ctx, leaseTimeout/4)
	defer cancel()
	silent.RunOwned(brief, single, func(context.Context, []int) error {
		t.Error("it started work without a lease")
		return nil
	})

	background(t, func(ctx context.Context) { assert.NoError(t, silent.Run(ctx)) })
	<-ended
	await(t, other, func(p *Assignment) bool { return p.Member(silent.ID) != nil })
	assert.Equal(t, other.ID, other.Assignment().Owner(single, 0))
}

func TestANewerAssignmentIsRefused(t *testing.T) {
	t.Parallel()
	nats := startNATS(t)
	n, err := open(t, nats, time.Minute)
	require.NoError(t, err)
	_, err = n.kv.Put(t.Context(), assignmentKey, []byte{protocolVersion + 1})
	require.NoError(t, err)
	_, err = open(t, nats, time.Minute)
	assert.ErrorIs(t, err, pack.ErrNewer)
}

func TestCallsCarryAnySizeAndRefusalsButNoInternalError(t *testing.T) {
	t.Parallel()
	a, b, aLeaves := pair(t)
	ctx := t.Context()
	waiting := make(chan bool)
	a.Handle("m", func(ctx context.Context, request []byte, report func([]byte)) ([]byte, error) {
		switch string(request) {
		case "refuse":
			return nil, fault.New(fault.Gone, "gone", "It is 100%% gone.")
		case "fail":
			return nil, errors.New("a secret")
		case "hang":
			waiting <- true
			<-t.Context().Done()
		}
		report([]byte("half"))
		return bytes.ToUpper(request), ctx.Err()
	})
	var reported string
	reply, err := b.Call(ctx, a.ID, "m", bytes.Repeat([]byte("ab"), 2<<20), func(progress []byte) { reported = string(progress) })
	require.NoError(t, err)
	assert.True(t, bytes.Equal(bytes.Repeat([]byte("AB"), 2<<20), reply))
	assert.Equal(t, "half", reported)
	for request, want := range map[string]error{"refuse": fault.New(fault.Gone, "gone", "It is 100%% gone."), "fail": ErrNoAnswer} {
		_, err = b.Call(ctx, a.ID, "m", []byte(request), nil)
		assert.Equal(t, want, err)
	}
	_, err = b.Call(ctx, a.ID, "unknown", nil, nil)
	require.ErrorIs(t, err, ErrNotHere)

	go func() {
		<-waiting
		aLeaves()
	}()
	_, err = b.Call(ctx, a.ID, "m", []byte("hang"), nil)
	require.ErrorIs(t, err, ErrNoAnswer)
	assert.Equal(t, []int{0}, b.Owned(single))
}

// recorder is a Subscriber that writes down what it is told.
type recorder struct {
	mu    sync.Mutex
	lines []string
}

func (d *recorder) Apply(_ context.Context, topic string, data []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lines = append(d.lines, topic+" "+string(data))
	return nil
}

func (d *recorder) Reset(ctx context.Context, snapshot []byte) error {
	return d.Apply(ctx, "from", snapshot)
}

func (d *recorder) take() (lines []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	lines, d.lines = d.lines, nil
	return lines
}

func TestAnInvalidationLogIsReadInOrderOrStartedAgain(t *testing.T) {
	t.Parallel()
	a, b, _ := pair(t)
	text := func(s string) func() []byte { return func() []byte { return []byte(s) } }
	published, err := NewInvalidationLog(a, single, new(recorder))
	require.NoError(t, err)
	publisher := published.BeginPublishing(text("status"), text("0"))
	d := new(recorder)
	read, err := NewInvalidationLog(b, single, d)
	require.NoError(t, err)
	background(t, read.Run)
	heard := func() []string {
		status, err := read.CatchUp(t.Context())
		require.NoError(t, err)
		require.Equal(t, "status", string(status))
		return d.take()
	}
	assert.Equal(t, []string{"from 0"}, heard())

	publisher.Publish("t", []byte("1"), text("1"))
	require.NoError(t, read.Announce(t.Context(), "u", []byte("2")))
	// On a busy machine an update may be late enough to be taken for lost.
	assert.Contains(t, [][]string{{"t 1", "u 2"}, {"t 1", "from 1"}, {"from 1"}}, heard())

	lose := func(snapshot string) {
		publisher.mu.Lock()
		defer publisher.mu.Unlock()
		publisher.last.number++
		publisher.snapshot = text(snapshot)
	}
	lose("3")
	assert.Equal(t, []string{"from 3"}, heard(), "the last update was lost")
	lose("4")
	publisher.Publish("t", []byte("5"), text("5"))
	assert.Equal(t, "from 5", heard()[0], "one before the last was lost")

	publisher.Close()
	published.BeginPublishing(text("status"), text("6"))
	publisher.Publish("t", []byte("deposed"), text(""))
	assert.Contains(t, heard(), "from 6")
	publisher.Publish("t", []byte("deposed"), text(""))
	assert.Empty(t, heard())
}

func TestAHandlerThatPanicsFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	a, b, _ := pair(t)
	a.Handle("m", func(_ context.Context, request []byte, _ func([]byte)) ([]byte, error) { return request, nil })
	a.Handle("bug", func(context.Context, []byte, func([]byte)) ([]byte, error) { panic("bug") })
	_, err := b.Call(t.Context(), a.ID, "bug", nil, nil)
	assert.Equal(t, ErrNoAnswer, err)
	reply, err := b.Call(t.Context(), a.ID, "m", []byte("x"), nil)
	require.NoError(t, err)
	assert.Equal(t, "x", string(reply))
}
