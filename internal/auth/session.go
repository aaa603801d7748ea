package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/cluster"
)

const (
	// SessionLife is how long a sign-in lasts.
	SessionLife = 12 * time.Hour
	// Past maxSessions, a new one ends the oldest.
	maxSessions = 1000
)

// Session is a sign-in to the console. It lets a browser act with a key without storing the key.
type Session struct {
	// Proof goes with each request. Unlike a cookie, no other site can make a browser send it.
	Proof   string
	KeyID   string
	Expires time.Time
	// Node is the one that keeps it, in a cluster.
	Node string
	Hash hash
}

// Sessions holds sessions in memory alone, so that signing in works on a full disk and no backup holds one.
// In a cluster, each stays with the node that began it, and the others ask that one.
type Sessions struct {
	keys  *Keyring
	peers cluster.Peers

	mu   sync.Mutex
	open []*Session // oldest first
}

const (
	findSession cluster.Method[hash, *Session] = "session.find"
	endSession  cluster.Method[hash, struct{}] = "session.end"
)

// NewSessions returns an empty set of sessions for a keyring's keys.
func NewSessions(keys *Keyring, peers cluster.Peers) *Sessions {
	s := &Sessions{keys: keys, peers: peers}
	findSession.Handle(peers, func(_ context.Context, h hash) (*Session, error) { return s.find(h), nil })
	endSession.Handle(peers, func(_ context.Context, h hash) (struct{}, error) {
		s.end(h)
		return struct{}{}, nil
	})
	return s
}

// Begin starts a session, and returns it with the secret that finds it again.
func (s *Sessions) Begin(key *Key) (session *Session, secret string) {
	session = &Session{Proof: rand.Text(), KeyID: key.ID, Expires: s.keys.now().Add(SessionLife)}
	session.Node = s.peers.Self()
	secret = session.Node + "." + rand.Text()
	session.Hash = sha256.Sum256([]byte(secret))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(slices.Delete(s.open, 0, max(0, len(s.open)+1-maxSessions)), session)
	return session, secret
}

// Find returns a session and its key. The key is nil if the session is unknown, has ended, or has had its key revoked.
func (s *Sessions) Find(ctx context.Context, secret string) (session *Session, _ *Key) {
	h := sha256.Sum256([]byte(secret))
	holder, _, _ := strings.Cut(secret, ".")
	session, _ = findSession.Call(ctx, s.peers, holder, h) // on an error, it has ended with its node
	if session == nil || !s.keys.now().Before(session.Expires) {
		return nil, nil
	}
	return session, s.keys.withID(session.KeyID)
}

func (s *Sessions) find(h hash) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.open, func(session *Session) bool { return session.Hash == h }); i >= 0 {
		return s.open[i]
	}
	return nil
}

// End signs a session out.
func (s *Sessions) End(ctx context.Context, session *Session) error {
	s.end(session.Hash)
	_, err := endSession.Call(ctx, s.peers, session.Node, session.Hash)
	return err
}

func (s *Sessions) end(h hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(session *Session) bool { return session.Hash == h })
}
