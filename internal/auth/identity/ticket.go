package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// How long each kind of ticket lasts.
const (
	SessionLife = 12 * time.Hour
	LinkLife    = 10 * time.Minute
)

// Session is a browser that is signed in to the account pages. It is stored as JSON.
type Session struct {
	User string `json:"user"`
	// Via is the identity that signed in. The session ends if that is unlinked. It is empty if the app signed the user in.
	Via string `json:"via,omitempty"`
	// NoKey is set if the app's key may not send comments itself. The session then gets no developer key.
	NoKey    bool   `json:"no_key,omitempty"`
	ReturnTo string `json:"return_to,omitempty"`
}

// The kinds of ticket. A ticket is a secret that stands for a stored record until it expires.
const (
	sessionTicket = "session"
	linkTicket    = "link"
	joinTicket    = "join"
)

// ticketHash hashes the kind with the secret, so that one kind cannot stand in for another.
func ticketHash(kind, secret string) []byte {
	sum := sha256.Sum256([]byte(kind + " " + secret))
	return sum[:]
}

// issue stores a record under a new ticket, and clears away the tickets that have expired.
func issue[T any](ctx context.Context, s *Service, kind string, record *T, life time.Duration) (string, error) {
	secret := rand.Text()
	return secret, s.DB.Transact(ctx, func(tx sqldb.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM tickets WHERE expires_ms <= $1`, s.Now().UnixMilli()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO tickets (hash, record, expires_ms) VALUES ($1, $2, $3)`,
			ticketHash(kind, secret), sqldb.JSON(record), s.Now().Add(life).UnixMilli())
		return err
	})
}

// redeem uses up a ticket and returns its record, or nil if it is unknown or has expired.
func redeem[T any](ctx context.Context, s *Service, kind, secret string) (*T, error) {
	found, err := sqldb.Records[T](ctx, s.DB.Writer,
		`DELETE FROM tickets WHERE hash = $1 AND expires_ms > $2 RETURNING record`,
		ticketHash(kind, secret), s.Now().UnixMilli())
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// NewLink returns an address that signs a user of the app in, once.
func (s *Service) NewLink(ctx context.Context, session *Session) (string, error) {
	secret, err := issue(ctx, s, linkTicket, session, LinkLife)
	return s.PublicURL + "/account/enter?ticket=" + secret, err
}

// Enter trades a link's ticket for a session's secret.
func (s *Service) Enter(ctx context.Context, ticket string) (string, error) {
	session, err := redeem[Session](ctx, s, linkTicket, ticket)
	if err != nil {
		return "", err
	}
	if session == nil {
		return "", fault.New(fault.Gone, "link_expired",
			"This link has been used or has expired. Go back to the app for another.")
	}
	return issue(ctx, s, sessionTicket, session, SessionLife)
}

// Session returns nil for a secret that is unknown or has expired.
func (s *Service) Session(ctx context.Context, secret string) (*Session, error) {
	found, err := sqldb.Records[Session](ctx, s.DB, `SELECT record FROM tickets WHERE hash = $1 AND expires_ms > $2`,
		ticketHash(sessionTicket, secret), s.Now().UnixMilli())
	if len(found) == 0 {
		return nil, err
	}
	if session := found[0]; session.Via != "" {
		if owner, err := s.Users.Owner(ctx, session.Via); err != nil || owner != session.User {
			return nil, err
		}
	}
	return found[0], nil
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	_, err := s.DB.Writer.ExecContext(ctx, `DELETE FROM tickets WHERE hash = $1`, ticketHash(sessionTicket, secret))
	return err
}
