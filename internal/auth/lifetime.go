package auth

import "sync"

// lifetime lasts until a key is revoked. It is no context, since context.AfterFunc runs its function
// a moment later, and in that moment a reader could be sent a post from after the revocation.
type lifetime struct {
	mu       sync.Mutex
	ended    bool
	watchers map[*func()]struct{}
}

// OnRevoke has end called if the key is revoked before stop is, and at once if it has been.
// The revocation waits for end, which must neither block nor use the keyring.
func (k *Key) OnRevoke(end func()) (stop func()) {
	l := k.life
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		end()
		return func() {}
	} else if l.watchers == nil {
		l.watchers = map[*func()]struct{}{}
	}
	l.watchers[&end] = struct{}{}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.watchers, &end)
	}
}

func (l *lifetime) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for end := range l.watchers {
		(*end)()
	}
	l.ended, l.watchers = true, nil
}
