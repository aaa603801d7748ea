package auth

import "context"

type vouchedKey struct{}

// Vouch marks a request, inside the process, as made with a key whose holder has proved it in another way.
func Vouch(ctx context.Context, key *Key) context.Context {
	return context.WithValue(ctx, vouchedKey{}, key)
}

// Vouched returns the key that Vouch was given, or nil.
func Vouched(ctx context.Context) *Key {
	key, _ := ctx.Value(vouchedKey{}).(*Key)
	return key
}
