package stream

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

func FuzzBackfill(f *testing.F) {
	f.Add(BackfillRequest{Reach: time.Hour, Payer: "k"}.Event().Body)
	f.Add((&Backfill{ID: 3, BackfillProgress: BackfillProgress{Through: 9, Posts: 2, Paused: "x"}}).ProgressEvent(0).Body)
	f.Add((&Recipient{Stream: 1, Rules: []string{"a", "b"}, FeedFloor: 4}).Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if request, err := DecodeBackfillRequest(data); err == nil {
			again, err := DecodeBackfillRequest(request.Event().Body)
			require.NoError(t, err)
			require.Equal(t, request, again)
		}
		if id, progress, err := DecodeBackfillProgress(&eventlog.Event{Body: data}); err == nil {
			_, again, err := DecodeBackfillProgress((&Backfill{ID: id, BackfillProgress: progress}).ProgressEvent(0))
			require.NoError(t, err)
			require.Equal(t, progress, again)
		}
		if recipient, err := DecodeRecipient(data); err == nil {
			again, err := DecodeRecipient(recipient.Append(nil))
			require.NoError(t, err)
			require.Equal(t, recipient, again)
		}
	})
}
