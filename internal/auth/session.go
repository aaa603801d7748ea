package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

const (
	// SessionLife is how long a sign-in lasts.
	SessionLife = 12 * time.Hour
	// maxSessions are kept. One more ends the oldest.
	maxSessions = 1000
)

// Session is a browser that has shown a key, and need not keep it.
type Session struct {
	// Proof goes with each request. Unlike a cookie, no other site can make a browser send it.
	Proof string

	keyID   string
	hash    hash
	expires time.Time
}

// Sessions holds sessions in memory alone, so that signing in works on a full disk and no backup holds one.
type Sessions struct {
	keys *Keyring

	mu   sync.Mutex
	open []*Session // oldest first
}

// NewSessions returns an empty set of sessions for a keyring's keys.
func NewSessions(keys *Keyring) *Sessions { return &Sessions{keys: keys} }

// Begin starts a session, and returns it with the secret that finds it again.
func (s *Sessions) Begin(key *Key) (session *Session, secret string) {
	secret = rand.Text()
	session = &Session{Proof: rand.Text(), keyID: key.ID, hash: sha256.Sum256([]byte(secret)), expires: s.keys.now().Add(SessionLife)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(slices.Delete(s.open, 0, max(0, len(s.open)+1-maxSessions)), session)
	return session, secret
}

// Find returns a session and its key. The key is nil if the session is unknown, has ended, or has had its key revoked.
func (s *Sessions) Find(secret string) (*Session, *Key) {
	h := sha256.Sum256([]byte(secret))
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.open, func(session *Session) bool { return session.hash == h })
	if i < 0 || !s.keys.now().Before(s.open[i].expires) {
		return nil, nil
	}
	return s.open[i], s.keys.withID(s.open[i].keyID)
}

// End signs a session out.
func (s *Sessions) End(session *Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(other *Session) bool { return other == session })
}
