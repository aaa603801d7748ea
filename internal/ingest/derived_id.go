package ingest

import "crypto/sha256"

// DerivedID returns the id of the post that a user sends under an idempotency key. No other user's key gives the same.
func DerivedID(user, key string) string {
	hash := sha256.Sum256([]byte(user + "\x00" + key))
	return idEncoding.EncodeToString(hash[:15])
}
