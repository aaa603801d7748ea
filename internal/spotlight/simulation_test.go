package spotlight_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The rest of the package is tested through the server, in test/e2e.

// TestABusyCityAndAQuietTown watches both blocks second by second, with the default settings.
func TestABusyCityAndAQuietTown(t *testing.T) {
	const slots, interval, idle, seconds = 12, 5, 60, 1500
	ctx := t.Context()
	start := time.Unix(1.8e9, 0)
	rng := rand.New(rand.NewPCG(5, 5))
	now := start
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	posts, err := poststore.Open(ctx, db, nil, nil)
	require.NoError(t, err)
	s, err := spotlight.Open(ctx, spotlight.Parts{DB: db, Users: graph.NewStore(db, posts.Restrictions), Restrictions: posts.Restrictions,
		Room: func() error {
			return nil
		}, Published: func() { t.Error("nothing is to be refunded") }, Now: func() time.Time { return now }, Logger: slog.Default()})
	require.NoError(t, err)

	// In countries of their own, so that the town's block is never filled up from the city's.
	require.NoError(t, s.PutPlaces(ctx,
		[]tabular.Place{{ID: "city", Country: "FR", Population: 2e6}, {ID: "town", Country: "DE", Population: 9000}}))
	join := func(user, country string) {
		m := &spotlight.Member{User: user, Country: country, Lat: new(0.0), Lon: new(0.0),
			Photos: []spotlight.Photo{{ID: "1", URL: "/1.jpg", Status: spotlight.Approved}}}
		require.NoError(t, m.Check())
		require.NoError(t, s.PutMembers(ctx, []*spotlight.Member{m}))
	}
	type place struct {
		country string
		buys    func(second int) int
		block   []string
		shifted int
	}
	places := []*place{
		// A rush at twice the pace of the block, a steady trade, and then nobody.
		{country: "FR", buys: func(second int) int {
			return rng.IntN(10+20*min(1, second/200)) / (6 + 22*min(1, second/200)) * (1 - min(1, second/1000))
		}},
		{country: "DE", buys: func(second int) int { return map[int]int{0: 1, 20: 1, 700: 1}[second] }},
	}
	promised := map[string]spotlight.Entry{}
	firstSeen := map[string]int{}
	seenFor := map[string]int{}
	for _, p := range places {
		join("viewer"+p.country, p.country)
	}
	for second := range seconds {
		now = start.Add(time.Duration(second) * time.Second)
		_, err := s.Pace(ctx, nil)
		require.NoError(t, err)
		for _, p := range places {
			for range p.buys(second) {
				user := fmt.Sprint(p.country, len(promised))
				join(user, p.country)
				promised[user], _, err = s.Enter(ctx, spotlight.Request{User: user, Payment: user})
				require.NoError(t, err)
			}
			view, err := s.View(ctx, "viewer"+p.country, 0, nil)
			require.NoError(t, err)
			var block []string
			for _, encoded := range view.Faces {
				var face spotlight.Face
				require.NoError(t, input.DecodeStrictly([]byte(encoded), &face))
				block = append(block, face.User)
				if seenFor[face.User] == 0 {
					firstSeen[face.User] = second
					require.Len(t, block, 1, "an entry starts in first place")
				}
				seenFor[face.User]++
			}
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(block))), len(block), "nobody is there twice")
			for _, user := range p.block {
				require.True(t, slices.Contains(block, user) || second-firstSeen[user] >= slots*interval,
					"%s left after %d seconds", user, second-firstSeen[user])
			}
			if !slices.Equal(block, p.block) {
				require.True(t, p.block == nil || second-p.shifted >= interval, "%s shifted after %d seconds", p.country, second-p.shifted)
				others := slices.DeleteFunc(p.block, func(user string) bool { return user == block[0] })
				require.True(t, slices.Equal(block[1:], others[:min(len(others), slots-1)]), "the others move along")
				p.block, p.shifted = block, second
			}
			require.True(t, len(block) < 2 || second-p.shifted < idle, "%s has stood still since %d", p.country, p.shifted)
		}
	}

	require.Greater(t, len(promised), 100)
	longestWait := 0.0
	for user, promise := range promised {
		entry, err := s.Entry(ctx, promise.ID)
		require.NoError(t, err)
		assert.Equal(t, float64(firstSeen[user]), promise.StartsAt.Sub(start).Seconds(), "%s was told when their turn would come", user)
		assert.Equal(t, []any{*promise.StartsAt, int64(seenFor[user])}, []any{*entry.StartsAt, entry.Views}, user)
		assert.InDelta(t, seenFor[user], entry.ShownSeconds, 1, user)
		assert.GreaterOrEqual(t, entry.ShownSeconds, float64(slots*interval), user)
		longestWait = max(longestWait, promise.StartsAt.Sub(promise.CreatedAt).Seconds())
	}
	assert.Greater(t, longestWait, 100.0, "there was a queue")
}
