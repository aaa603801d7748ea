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
	// A row whose requestStatus is set is a request.
	requestStatus
)

// status is what a row's columns say of it. Where they differ, the greatest holds.
type status int

const (
	accepted status = iota
	// unconfirmed may be a request or an ended follow.
	unconfirmed
	pending
	ended
)

func (f *Follow) setStatus(s status) {
	f.Pending = s == pending
	f.NotInForce = s == unconfirmed || s == ended
}

// statusWord is what setStatus would have to be given.
func (f *Follow) statusWord() string {
	switch {
	case f.NotInForce:
		return "rejected"
	case f.Pending:
		return "pending"
	default:
		return "accepted"
	}
}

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
	case "pending":
		return requestStatus
	case "rejected", "deleted", "rejectedat", "deletedat", "removedat", "unfollowedat":
		return endStatus
	}
	return notStatus
}

// read returns what a value of the column says of its row.
func (c statusColumn) read(value string) (status, error) {
	switch isSet := input.IsSet(value); {
	case c.kind == grantStatus && !isSet:
		return unconfirmed, nil
	case c.kind == requestStatus && isSet:
		return pending, nil
	case c.kind == endStatus && isSet:
		return ended, nil
	case c.kind != wordStatus:
		return accepted, nil
	}
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", "null", `\n`, "accepted", "approved", "active", "confirmed", "following", "followed", "mutual", "true":
		return accepted, nil
	case "pending", "requested", "waiting":
		return pending, nil
	case "rejected", "declined", "denied", "refused", "blocked", "inactive",
		"canceled", "cancelled", "withdrawn", "removed", "deleted", "unfollowed", "false":
		return ended, nil
	}
	return ended, fmt.Errorf(`%s is %s, which does not say whether this is a follow; `+
		`write "accepted", "pending" or "rejected", or rename the column to have it ignored`,
		input.Quote(c.name), input.Quote(value))
}
