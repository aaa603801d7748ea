package matches

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

func FuzzSegment(f *testing.F) {
	var run Hits
	run.add(5, `{"id":"a"}`, 7)
	run.add(9, "", 0)
	f.Add(encodeSegment(9, []Part{{&Mailbox{ID: 1}, &run}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		through, found, err := DecodeSegment(eventlog.Entry{Data: data}, 1)
		if err != nil {
			return
		}
		_, again, err := DecodeSegment(eventlog.Entry{Data: encodeSegment(through, []Part{{&Mailbox{ID: 1}, &found}})}, 1)
		require.NoError(t, err)
		for i := range found.List {
			require.Equal(t, found.RulesOf(i), again.RulesOf(i))
		}
	})
}
