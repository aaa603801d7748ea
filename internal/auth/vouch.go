package auth

import "context"

type vouchedKey struct{}

// Vouch gives a request a key without its secret. The console does so for a request that has a valid session.
func Vouch(ctx context.Context, key *Key) context.Context {
	return context.WithValue(ctx, vouchedKey{}, key)
}

// Vouched returns the key that Vouch was given, or nil.
func Vouched(ctx context.Context) *Key {
	key, _ := ctx.Value(vouchedKey{}).(*Key)
	return key
}
