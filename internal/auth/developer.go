package auth

import (
	"context"
	"errors"
	"slices"
)

// ErrKeyReplaced means that a developer's key is not the one that they meant to replace.
var ErrKeyReplaced = errors.New("the developer's key has changed")

// OfDeveloper returns the newest key that any of some users got by accepting the terms, or nil.
func (r *Keyring) OfDeveloper(users ...string) *Key {
	keys := r.developerKeys(users)
	if len(keys) == 0 {
		return nil
	}
	return keys[len(keys)-1]
}

// developerKeys returns them oldest first.
func (r *Keyring) developerKeys(users []string) []*Key {
	return slices.DeleteFunc(r.List(), func(key *Key) bool {
		return key.Terms == "" || !slices.Contains(users, key.Owner)
	})
}

// GrantDeveloper makes a user's one key for comments, and returns its secret. authors are the user's id and then those
// of their identities. The key takes the place of any earlier one, and keeps its limits.
//
// replaces is the id of that earlier key as the user last saw it, or empty. If it is wrong, the error is
// ErrKeyReplaced, so a request that is sent again revokes nothing.
func (r *Keyring) GrantDeveloper(ctx context.Context, authors []string, terms, replaces string) (string, error) {
	r.granting.Lock()
	defer r.granting.Unlock()
	grants := Grants{Owner: authors[0], Terms: terms}
	if old := r.OfDeveloper(authors...); old != nil {
		if old.ID != replaces {
			return "", ErrKeyReplaced
		}
		grants.DailyLimit = old.DailyLimit
		grants.ReadOnly = old.ReadOnly
		grants.Disabled = old.Disabled
	}
	made, secret, err := r.Create(ctx, "developer", []Scope{Comments}, nil, grants)
	if err != nil {
		return "", err
	}
	// There may be several: another node may have made one meanwhile, and a joined account brings its own.
	for _, key := range r.developerKeys(authors) {
		if key.ID == made.ID {
			continue
		}
		if err := r.Revoke(ctx, key.ID); err != nil {
			return "", err
		}
	}
	return secret, nil
}
