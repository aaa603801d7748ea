package graph

import (
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// All that the package says to users is here.

var (
	errOwnIdentity = fault.New(fault.Invalid, "invalid_identity",
		"That identity is the user's own id already.")
	errTooManyIdentities = fault.New(fault.TooLarge, "too_large",
		"A user may have at most %d identities. Unlink one first.", MaxIdentities)
	errIdentityChain = fault.New(fault.Conflict, "identity_taken",
		"An identity cannot own identities itself. Link this one to the user at the top.")
	errIdentityTaken = fault.New(fault.Conflict, "identity_taken",
		"That identity belongs to another user, who must unlink it first.")
	errNoIdentity = fault.New(fault.NotFound, "identity_not_found",
		"The user has no such identity.")
	errSelfRelation = fault.New(fault.Invalid, "invalid_request",
		"Users cannot mute or block themselves. Name another user.")
	errNoRequest = fault.New(fault.NotFound, "request_not_found",
		"That user has not asked to follow this one, or has withdrawn the request.")
	errTooManyToMerge = fault.New(fault.TooLarge, "too_large",
		"A user may have at most %d identities. Unlink some first.", MaxIdentities)
	errMergeRace = fault.New(fault.Conflict, "identity_taken",
		"One of the accounts has changed meanwhile. Start again.")
)

// BlockedError refuses a follow during a block.
func BlockedError() error {
	return fault.New(fault.Forbidden, "blocked",
		"One of these users blocks the other, so neither can follow the other until that ends.")
}

// LastIdentityError refuses an unlink that would lock a user out.
func LastIdentityError() error {
	return fault.New(fault.Conflict, "last_identity", "This is your only way to sign in. Link another identity first.")
}

func handleTakenError(handle, holder string) error {
	return fault.New(fault.Conflict, "handle_taken",
		"The handle %s belongs to the user %s. Choose another, or change theirs first.",
		input.Quote(handle), input.Quote(holder))
}
