package auth

import (
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
)

func invalidKey(detail string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_key", detail, args...)
}

// checkNew refuses a new key whose settings do not fit together.
func (k *Key) checkNew() error {
	for _, scope := range k.Scopes {
		if !slices.Contains(Scopes(), scope) {
			return invalidKey("There is no scope %.40q. Choose from %v.", scope, Scopes())
		}
	}
	switch {
	case k.Tied() && k.Allows(Admin):
		return invalidKey(`An admin key can make other keys, so it cannot be tied to streams. Use the scope "streams".`)
	case k.Tied() && !k.Allows(Streams):
		return invalidKey(`"streams" would have no effect without the scope "streams". Add that scope.`)
	case k.Owner != "" && !k.Allows(Comments, Partner):
		return invalidKey(`"user" says whose comments a key sends, and would have no effect without the scope "comments". ` +
			`To act for one user, make a token with POST /v1/users/{user}/tokens.`)
	}
	return k.checkChange(new(Grants), &k.Grants)
}

// checkChange refuses a grant that would have no effect on this key. One that an earlier release stored can stay, so
// that it does not block other changes.
func (k *Key) checkChange(old, next *Grants) error {
	sets := func(old, next []string) bool { return len(next) > 0 && !slices.Equal(old, next) }
	switch {
	case len(next.Feeds) > 0 && !k.Tied():
		return invalidKey(`"feeds" would have no effect, as it is for a key that is tied to streams. Add "streams".`)
	case next.DailyBytes != 0 && !k.Tied():
		return invalidKey(`"daily_bytes" would have no effect, as it is for a key that is tied to streams.`)
	case (sets(old.Providers, next.Providers) || sets(old.Blogs, next.Blogs)) && !slices.Contains(k.Scopes, Partner):
		return invalidKey(`"providers" and "blogs" are for a key with the scope "partner".`)
	}
	return nil
}
