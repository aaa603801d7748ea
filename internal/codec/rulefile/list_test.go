package rulefile

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
)

func FuzzListRequest(f *testing.F) {
	f.Add([]byte(`{"items":[" a ","",12,"\ud83d"],"add":["b"],"remove":null,"count":{}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := ParseListRequest(body)
		if err != nil {
			return
		}
		// Items are stored a line each.
		for _, item := range slices.Concat(request.Items, request.Remove) {
			require.NotEmpty(t, item)
			require.Equal(t, strings.TrimSpace(item), item)
			require.NoError(t, input.CheckID("", item))
			require.True(t, utf8.ValidString(item))
		}
	})
}
