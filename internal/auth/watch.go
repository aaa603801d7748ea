package auth

import "sync"

// watchers are the open requests of a key, which must hear of a change to it at once. A context would not do:
// context.AfterFunc runs its function a moment later, and in that moment a reader could be sent a post from after
// its key was revoked.
type watchers struct {
	mu sync.Mutex
	// latest is nil once the key has been revoked.
	latest *Key
	open   map[*func(*Key)]struct{}
}

// Watch calls changed with the key's latest version, now and after each change until stop is called. That is nil if
// the key has been revoked. The change waits for changed, which must neither block nor use the keyring.
func (k *Key) Watch(changed func(latest *Key)) (stop func()) {
	w := k.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	changed(w.latest)
	if w.open == nil {
		w.open = map[*func(*Key)]struct{}{}
	}
	w.open[&changed] = struct{}{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, &changed)
	}
}

// Watchers returns how many calls of Watch have not been stopped.
func (k *Key) Watchers() int {
	k.watchers.mu.Lock()
	defer k.watchers.mu.Unlock()
	return len(k.watchers.open)
}

func (w *watchers) notify(latest *Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = latest
	for changed := range w.open {
		(*changed)(latest)
	}
}
