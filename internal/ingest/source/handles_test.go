package source

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
)

func TestAPayersLookUpsAreLimitedInAll(t *testing.T) {
	var asked atomic.Int64
	view := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		_, _ = fmt.Fprint(w, `{"did":"did:plc:a"}`)
	}))
	defer view.Close()
	now := time.Now()
	a := newAccounts(Parts{Now: func() time.Time { return now }, Outbound: outbound.New([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, "")})
	resolved := func(payer string, handles ...string) (count int) {
		dids := make([]string, len(handles))
		require.NoError(t, a.resolveAll(t.Context(), view.URL, a.allowanceOf(payer), handles, dids, false))
		for _, did := range dids {
			if did != "" {
				count++
			}
		}
		return count
	}
	require.True(t, a.allowanceOf("acme").AllowN(now, dailyLookups-3))
	assert.Equal(t, 2, resolved("acme", "a", "b"))
	assert.Equal(t, 1, resolved("acme", "c", "d"))
	assert.Equal(t, 1, resolved("acme", "a", "e"), "it still gets what is remembered")
	assert.EqualValues(t, 3, asked.Load())
	assert.Equal(t, 2, resolved("other", "f", "g"))
	assert.Equal(t, 2, resolved("", "h", "i"))
	now = now.Add(time.Minute)
	assert.Equal(t, 2, resolved("acme", "d", "e"))
}
