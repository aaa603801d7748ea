package poststore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

func FuzzRecordAndAnnotation(f *testing.F) {
	seed := record{kind: postRecord, packed: (&Header{Author: "ada"}).Append(nil), feeds: []Feed{"fa"}}
	f.Add(seed.appendHead(nil))
	f.Add(AnnotationEvent(UserReturned, "u", 7).Body)
	f.Fuzz(func(t *testing.T, data []byte) {
		var read, again record
		if read.decode(&segment.Document{Head: data}) == nil {
			require.NoError(t, again.decode(&segment.Document{Head: read.appendHead(nil)}))
			require.Equal(t, read.Header, again.Header)
			require.Equal(t, read.feeds, again.feeds)
		}
		if kind, value, err := decodeAnnotation(&eventlog.Event{Body: data}); err == nil {
			sameKind, sameValue, err := decodeAnnotation(AnnotationEvent(kind, "u", value))
			require.NoError(t, err)
			require.Equal(t, kind, sameKind)
			require.Equal(t, value, sameValue)
		}
	})
}
