package matcher

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

func TestADraftTakesItsListsPlaceOnlyIfTheLaneHasAllOfIt(t *testing.T) {
	s := &liveStream{id: 1}
	l := &lane{set: newRuleSet(slog.Default()), streams: map[stream.ID]*liveStream{1: s, 2: {}}}
	l.set.put(s, stream.Settings{Kind: stream.Rules, Feed: "f"})
	change := func(action stream.ListAction, draft eventlog.Position, items ...string) *stream.Change {
		return &stream.Change{Action: stream.ChangeList, ID: 1, Name: "l", List: stream.ListChange{Action: action, Draft: draft, Add: items}}
	}
	apply := func(at eventlog.Position, c *stream.Change) {
		require.False(t, l.holdsUpOthers(s, c, 0))
		l.set.apply(s.rules, c, at)
	}
	apply(10, change(stream.ReplaceList, 0, "old"))
	list := s.rules.lists["l"]
	apply(11, change(stream.ExtendDraft, 0, "overtaken"))
	apply(12, change(stream.ExtendDraft, 0, "a", "b"))
	apply(13, change(stream.ExtendDraft, 11, "overtaken too"))
	apply(14, change(stream.DropDraft, 11))
	apply(15, change(stream.ExtendDraft, 12, "c"))
	assert.Equal(t, 1, list.Len())
	apply(16, change(stream.PublishDraft, 12))
	assert.Equal(t, 3, list.Len())
	assert.Empty(t, l.set.unloaded)
	assert.Empty(t, l.set.drafts)

	apply(17, change(stream.ExtendDraft, 5, "its start was missed"))
	assert.True(t, l.holdsUpOthers(s, change(stream.PublishDraft, 5), 0), "even with a feed, and no recent post")
	l.set.apply(s.rules, change(stream.PublishDraft, 5), 18)
	assert.Equal(t, []unloadedList{{1, "l", list}}, l.set.unloaded)
}

func TestAShortChangeWithLargeRegularExpressionsIsTakenInApart(t *testing.T) {
	s := &liveStream{rules: &streamRules{}, settings: stream.Settings{Feed: "f"}}
	l := &lane{streams: map[stream.ID]*liveStream{1: s, 2: {}}}
	for size, want := range map[int]bool{largeRegexSize: false, largeRegexSize + 1: true} {
		e, err := (&stream.Change{Action: stream.ChangeRules, ID: 1, RegexSize: size}).Event()
		require.NoError(t, err)
		c, err := stream.DecodeChangeHead(e.Body)
		require.NoError(t, err)
		assert.Equal(t, want, l.holdsUpOthers(s, c, eventlog.MaxKey), size)
	}
}
