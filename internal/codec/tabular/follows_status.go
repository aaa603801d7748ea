package tabular

import (
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

// An app's table of follows often holds requests and ended follows too. Taking those would open followers-only posts.

// statusKind is the way in which a column says whether its row is a follow.
type statusKind int

const (
	notStatus statusKind = iota
	// wordStatus holds a word such as "pending".
	wordStatus
	// A row is a follow only if its grantStatus is set, and only if its endStatus is not.
	grantStatus
	endStatus
)

// statusColumn is a column, or a field of a JSON object, that may say that a row is no follow.
type statusColumn struct {
	index int
	name  string
	kind  statusKind
}

func statusKindOf(name string) statusKind {
	name = notInName.ReplaceAllString(strings.ToLower(name), "")
	switch strings.TrimPrefix(name, "is") {
	case "status", "state", "followstatus", "followstate", "requeststatus", "approvalstatus", "relationshipstatus":
		return wordStatus
	case "accepted", "approved", "confirmed", "active", "acceptedat", "approvedat", "confirmedat":
		return grantStatus
	case "pending", "rejected", "deleted", "rejectedat", "deletedat", "removedat", "unfollowedat":
		return endStatus
	}
	return notStatus
}

// inForce reports whether a value of the column leaves its row a follow.
func (c statusColumn) inForce(value string) (bool, error) {
	switch c.kind {
	case grantStatus:
		return input.IsSet(value), nil
	case endStatus:
		return !input.IsSet(value), nil
	}
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", "null", `\n`, "accepted", "approved", "active", "confirmed", "following", "followed", "mutual", "true":
		return true, nil
	case "pending", "requested", "waiting", "rejected", "declined", "denied", "refused", "blocked", "inactive",
		"canceled", "cancelled", "withdrawn", "removed", "deleted", "unfollowed", "false":
		return false, nil
	}
	return false, fmt.Errorf(`%s is %s, which does not say whether this is a follow; `+
		`write "accepted", "pending" or "rejected", or rename the column to have it ignored`,
		input.Quote(c.name), input.Quote(value))
}
