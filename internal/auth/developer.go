package auth

import "context"

// OfDeveloper returns the key that a user got by accepting the terms, or nil.
func (r *Keyring) OfDeveloper(user string) *Key {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, key := range r.byID {
		if key.Terms != "" && key.Owner == user {
			return key
		}
	}
	return nil
}

// GrantDeveloper makes a user's one key for comments, and returns its secret. It takes the place of any earlier one,
// and keeps its limit.
func (r *Keyring) GrantDeveloper(ctx context.Context, user, terms string) (string, error) {
	r.granting.Lock()
	defer r.granting.Unlock()
	grants := Grants{Owner: user, Terms: terms}
	old := r.OfDeveloper(user)
	if old != nil {
		grants.DailyLimit = old.DailyLimit
	}
	made, secret, err := r.Create(ctx, "developer", []Scope{Comments}, nil, grants)
	// Not only the old one: another node may have made one meanwhile.
	for _, key := range r.List() {
		if err == nil && key.Terms != "" && key.Owner == user && key.ID != made.ID {
			err = r.Revoke(ctx, key.ID)
		}
	}
	return secret, err
}
