package spotlight

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Review is a pending photo in the moderation queue. It is Urgent if an entry waits for it.
type Review struct {
	User   string
	ID     string
	URL    string
	Urgent bool
	Since  time.Time
}

// Reviews returns the head of the moderation queue: the photos that entries wait for, and then the rest, each oldest
// first.
func (s *Spotlight) Reviews(ctx context.Context, limit int) (reviews []Review, err error) {
	err = sqldb.EachRow(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var r Review
		var urgency, since int64
		err := rows.Scan(&r.User, &r.ID, &r.URL, &urgency, &since)
		r.Urgent = urgency == 0
		r.Since = timeOf(since)
		reviews = append(reviews, r)
		return err
	}, `SELECT user_id, photo_id, url, urgency, since_ms FROM spotlight_reviews
		ORDER BY urgency, since_ms LIMIT $1`, limit)
	if err != nil {
		return nil, fmt.Errorf("reading the moderation queue: %w", err)
	}
	return reviews, nil
}

// saveReviews updates the moderation queue to hold exactly a member's pending photos. One that is there already keeps
// its time. awaited has the ids of those that entries wait for.
func (c *change) saveReviews(ctx context.Context, m *Member, awaited map[string]bool) error {
	queued, err := sqldb.Column[string](ctx, c.tx, `SELECT photo_id FROM spotlight_reviews WHERE user_id = $1`, m.User)
	if err != nil {
		return err
	}
	for _, id := range queued {
		if p := m.Photo(id); p != nil && p.Status == Pending {
			continue
		}
		err := c.exec(ctx, `DELETE FROM spotlight_reviews WHERE user_id = $1 AND photo_id = $2`, m.User, id)
		if err != nil {
			return err
		}
	}
	for _, p := range m.Photos {
		if p.Status != Pending {
			continue
		}
		urgency := 1
		if awaited[p.ID] {
			urgency = 0
		}
		err := c.exec(ctx, `INSERT INTO spotlight_reviews (user_id, photo_id, url, urgency, since_ms)
			VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (user_id, photo_id) DO UPDATE SET url = excluded.url, urgency = excluded.urgency`,
			m.User, p.ID, p.URL, urgency, c.now)
		if err != nil {
			return err
		}
	}
	return nil
}
