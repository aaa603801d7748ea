package matcher

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

func TestALargeChangeToAListIsTakenInApartEvenWithAFeedAndNoRecentPost(t *testing.T) {
	s := &liveStream{rules: &streamRules{}, settings: stream.Settings{Feed: "f"}}
	l := &lane{streams: map[stream.ID]*liveStream{1: s, 2: {}}}
	for size, want := range map[int]bool{100 << 10: false, 200 << 10: true, 1 << 20: true, 30 << 20: true} {
		for _, at := range []eventlog.SortKey{0, eventlog.MaxKey} {
			assert.Equal(t, want, l.holdsUpOthers(s, &stream.Change{Action: stream.ChangeList, Size: size}, at), size)
		}
	}
}

func TestLongItemsMakeShortSteps(t *testing.T) {
	items := slices.Repeat([]string{strings.Repeat("a ", 255) + "a"}, 40)
	var sizes []int
	for step := range inSteps(items) {
		sizes = append(sizes, len(step))
	}
	assert.Equal(t, []int{16, 16, 8}, sizes)
}
