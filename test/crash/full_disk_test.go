//go:build linux

package crash_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestADiskThatFillsDuringAMerge(t *testing.T) {
	t.Parallel()
	for _, index := range []string{postIndex, reactionIndex} {
		t.Run(index, func(t *testing.T) {
			t.Parallel()
			fillDuringAMerge(t, index)
		})
	}
}

func fillDuringAMerge(t *testing.T, index string) {
	ctx := t.Context()
	in, d := onDisk(t, 0, nil)
	s := launch(t, in.data, nil, "--disk-reserve", "16MiB")
	require.NoError(t, in.check(s))
	// The disk has room again at once if the merge was quicker than this.
	var failed, recovered atomic.Bool
	s.setWatch(func(e logEntry) {
		switch {
		case e.Index != index:
		case e.Msg == merging && !failed.Load():
			d.setRoom(0)
		case e.Msg == mergeEnded && !e.Merged:
			failed.Store(true)
		case e.Msg == mergeEnded && failed.Load():
			recovered.Store(true)
		case e.Msg == mergeEnded:
			d.setRoom(plentyOfRoom)
		}
	})
	loaded := make(chan error, 1)
	go func() {
		loaded <- in.eachWriter(func(w *writer) error {
			return await(ctx, "a merge after the failed one", func() (bool, error) {
				err := w.step(ctx, s.Client)
				if errors.Is(err, errUnavailable) {
					return false, nil
				}
				if failed.Load() {
					time.Sleep(100 * time.Millisecond)
				}
				return recovered.Load(), err
			})
		})
	}()

	require.NoError(t, await(ctx, "the merge's failure", func() (bool, error) {
		changes := s.entries(func(e logEntry) bool {
			return strings.Contains(e.Msg, "writes are refused") || e.Msg == "the disk has room again"
		})
		refusing := len(changes) > 0 && changes[len(changes)-1].Level == "ERROR"
		return failed.Load() && refusing && s.hasLogged("cannot merge the store's segments, as the disk is full"), nil
	}), s.complaints())
	_, err := client.Call[struct{}](ctx, s.Client, http.MethodPost, "/v1/posts", []byte(`{"author":"ada","text":"x"}`))
	refusal, _ := errors.AsType[*client.Problem](err)
	require.NotNil(t, refusal)
	assert.Equal(t, "disk_full", refusal.Code)
	_, err = get[struct{}](ctx, s.Client, "/v1/users/"+in.writers[0].users[0]+"/posts")
	require.NoError(t, err, "reads go on")

	d.setRoom(plentyOfRoom)
	require.NoError(t, <-loaded, s.complaints())
	require.NoError(t, in.check(s))
	require.NoError(t, s.end())
	d.cutPower(nil)
	require.NoError(t, in.checkAll())
}

// refusalOf returns why a server does not start, or nothing if it does.
func (in *installation) refusalOf(s *server) string {
	if s.isReady() {
		require.NoError(in.t, s.end())
		return ""
	}
	require.Error(in.t, s.end())
	log := s.entries(func(logEntry) bool { return true })
	return log[len(log)-1].line
}

func TestAnUpgradeWithoutRoomLeavesTheDatabaseAsItWas(t *testing.T) {
	t.Parallel()
	in, d := onDisk(t, 0, openRelease(t))
	database := func() (data string) {
		d.change(func() { data = string(d.root.names["data"].names["millrace.db"].data) })
		return data
	}
	before := database()
	d.setRoom(1 << 20)
	refusal := in.refusalOf(launch(t, in.data, nil))
	assert.Contains(t, refusal, "free some space")
	assert.Contains(t, refusal, "has not changed the database")
	assert.True(t, before == database(), "the database has changed")
}

func TestADiskThatFillsDuringAnUpgrade(t *testing.T) {
	t.Parallel()
	in, d := onDisk(t, 0, openRelease(t))
	d.change(func() { d.hiddenRoom = true })
	inConversion := 0
	for room := int64(0); ; room = 2*room + 40<<10 {
		d.setRoom(room)
		s := launch(t, in.data, nil)
		refusal := in.refusalOf(s)
		if refusal == "" {
			break
		}
		assert.Contains(t, refusal, "free some space")
		if s.hasLogged(converting) && !s.hasLogged(converted) {
			inConversion++
		}
	}
	assert.Positive(t, inConversion)
	d.setRoom(plentyOfRoom)
	require.NoError(t, in.checkAll())
}
