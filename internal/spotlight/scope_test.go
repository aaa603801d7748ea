package spotlight_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/spotlight"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// twoNodes returns two spotlights on one PostgreSQL database, which tell each other of their changes.
func twoNodes(t *testing.T) (nodes [2]*spotlight.Spotlight, db *sqldb.DB) {
	urls := sqldbtest.URLs(t, 1)
	announce := func(ctx context.Context, data []byte) error {
		return errors.Join(nodes[0].Invalidate(ctx, data), nodes[1].Invalidate(ctx, data))
	}
	for i := range nodes {
		opened, err := sqldb.OpenPostgres(t.Context(), urls, "test")
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, opened.Close()) })
		db = opened
		posts, err := poststore.Open(t.Context(), db, nil, nil)
		require.NoError(t, err)
		nodes[i], err = spotlight.Open(t.Context(), spotlight.Parts{
			DB:           db,
			Users:        graph.NewStore(db, posts.Restrictions),
			Restrictions: posts.Restrictions,
			Room:         func() error { return nil },
			Published:    func() {},
			Announce:     announce,
			Now:          time.Now,
			Logger:       slog.Default(),
		})
		require.NoError(t, err)
	}
	return nodes, db
}

func memberIn(country string) *spotlight.Member {
	photos := []spotlight.Photo{{ID: "1", URL: "/1.jpg", Status: spotlight.Approved}}
	return &spotlight.Member{Country: country, Lat: new(0.0), Lon: new(0.0), Photos: photos}
}

func moveTo(ctx context.Context, s *spotlight.Spotlight, user, country string) error {
	_, err := s.EditMember(ctx, user, func(*spotlight.Member) (*spotlight.Member, error) { return memberIn(country), nil })
	return err
}

func TestACountryDoesNotWaitForAnother(t *testing.T) {
	ctx := t.Context()
	nodes, _ := twoNodes(t)
	for user, country := range map[string]string{"amélie": "FR", "zoé": "FR", "greta": "DE", "hans": "DE"} {
		require.NoError(t, moveTo(ctx, nodes[0], user, country))
	}
	inside := make(chan struct{})
	release := make(chan struct{})
	var french sync.WaitGroup
	french.Go(func() {
		_, err := nodes[0].EditMember(ctx, "amélie", func(*spotlight.Member) (*spotlight.Member, error) {
			close(inside)
			<-release
			return memberIn("FR"), nil
		})
		assert.NoError(t, err)
	})
	<-inside
	french.Go(func() {
		_, _, err := nodes[1].Enter(ctx, spotlight.Request{User: "zoé", Payment: "zoé"})
		assert.NoError(t, err)
		select {
		case <-release:
		default:
			t.Error("a change in France passed the one before it")
		}
	})

	for i, user := range []string{"greta", "hans"} {
		_, _, err := nodes[i].Enter(ctx, spotlight.Request{User: user, Payment: user})
		assert.NoError(t, err)
		assert.NoError(t, moveTo(ctx, nodes[i], "new"+user, "ES"))
	}
	view, err := nodes[0].View(ctx, "hans", 0, nil)
	assert.NoError(t, err)
	assert.Len(t, view.Faces, 1)
	close(release)
	french.Wait()
}

func TestEntriesStayExactWhileMembersMoveAndCountriesShareReferences(t *testing.T) {
	const users, references, buyers = 4, 24, 4
	ctx := t.Context()
	nodes, db := twoNodes(t)
	countries := []string{"FR", "DE", "ES"}
	var mu sync.Mutex
	made := map[string]int{}
	var all sync.WaitGroup
	for buyer := range buyers {
		all.Go(func() {
			s := nodes[buyer%2]
			rng := rand.New(rand.NewPCG(uint64(buyer), 1))
			for reference := range references {
				user := fmt.Sprint("u", rng.IntN(users))
				assert.NoError(t, moveTo(ctx, s, user, countries[rng.IntN(len(countries))]))
				entry, isNew, err := s.Enter(ctx, spotlight.Request{User: user, Payment: fmt.Sprint(reference)})
				if refusal, refused := errors.AsType[*fault.Error](err); refused {
					assert.Equal(t, "reference_taken", refusal.Code)
				} else if assert.NoError(t, err) && isNew {
					mu.Lock()
					made[entry.Payment]++
					mu.Unlock()
				}
			}
		})
	}
	all.Wait()

	require.Len(t, made, references)
	for payment, times := range made {
		assert.Equal(t, 1, times, "payment %s", payment)
	}
	for i := range users {
		m, err := nodes[0].Member(ctx, fmt.Sprint("u", i))
		require.NoError(t, err)
		entries, err := nodes[1].Entries(ctx, m.User, "", references)
		require.NoError(t, err)
		var wanted []string
		for i, e := range entries {
			wanted = append(wanted, m.Country+m.Country)
			assert.False(t, i > 0 && e.CreatedAt.After(entries[i-1].CreatedAt), "entries are listed newest first")
		}
		turns, err := sqldb.Column[string](ctx, db, `SELECT e.country || b.country FROM spotlight_turns t
			JOIN spotlight_entries e ON e.number = t.entry JOIN spotlight_blocks b ON b.number = t.block
			WHERE e.user_id = $1`, m.User)
		require.NoError(t, err)
		assert.Equal(t, wanted, turns, "each entry has one turn, where its member is")
	}
}
