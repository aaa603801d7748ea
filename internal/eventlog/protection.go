package eventlog

// The kinds by which an account goes private, and public again.
const (
	UserProtected   Kind = 50
	UserUnprotected Kind = 51
)
