package identity

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/graph"
)

func newUserID() string { return "user_" + strings.ToLower(rand.Text()[:16]) }

// madeBySignIn matches what newUserID returns. Any other user is one of the app's, which goes on using that id.
var madeBySignIn = regexp.MustCompile(`^user_[a-z2-7]{16}$`)

// Join is an offer to make one account of two, to someone who has signed in to both. It is stored as JSON.
type Join struct {
	// Session is that of the browser, and Proven the identity by which it then signed in to the other account.
	Session Session `json:"session"`
	Proven  string  `json:"proven"`
	// Kept is the user who remains, and Absorbed the one who becomes an identity of theirs.
	Kept     string `json:"kept"`
	Absorbed string `json:"absorbed"`
	// Ticket is the secret with which to accept the offer.
	Ticket string `json:"-"`
}

// Other returns the account that the browser is not signed in to.
func (j *Join) Other() string {
	if j.Kept == j.Session.User {
		return j.Absorbed
	}
	return j.Kept
}

// offerJoin is for an identity that was to be linked, and turns out to have another owner.
func (s *Service) offerJoin(ctx context.Context, session *Session, proven, owner string) (offer *Join, err error) {
	offer = &Join{Session: *session, Proven: proven, Kept: session.User, Absorbed: owner}
	if !madeBySignIn.MatchString(owner) {
		offer.Kept = owner
		offer.Absorbed = session.User
	}
	if !madeBySignIn.MatchString(offer.Absorbed) {
		return nil, fault.New(fault.Conflict, "identity_taken",
			"That identity belongs to another user of the app. Open that user's account page, and unlink it there first.")
	}
	offer.Ticket, err = issue(ctx, s, joinTicket, offer, LinkLife)
	return offer, err
}

// RedeemJoin uses up the ticket of an offer that was made to a session's user, and returns the offer.
func (s *Service) RedeemJoin(ctx context.Context, ticket string, session *Session) (*Join, error) {
	expired := fault.New(fault.Gone, "link_expired",
		"This page has been used or has expired. If the accounts are still apart, link the identity again.")
	offer, err := redeem[Join](ctx, s, joinTicket, ticket)
	if err != nil {
		return nil, err
	}
	if offer == nil || offer.Session.User != session.User {
		return nil, expired
	}
	owner, err := s.Users.Owner(ctx, offer.Proven)
	if err == nil && owner != offer.Other() {
		return nil, expired
	}
	return offer, err
}

// AcceptJoin joins the accounts. If the browser's was the one absorbed, it returns the secret of a new session.
func (s *Service) AcceptJoin(ctx context.Context, offer *Join) (secret string, err error) {
	if err := s.Users.MergeUsers(ctx, offer.Kept, offer.Absorbed); err != nil || offer.Kept == offer.Session.User {
		return "", err
	}
	session := &Session{User: offer.Kept, Via: offer.Proven, ReturnTo: offer.Session.ReturnTo}
	return issue(ctx, s, sessionTicket, session, SessionLife)
}

// Unlink takes an identity from a session's user. Unless the app signed them in, it refuses to leave them without an
// identity whose provider is set up. One that is unlinked already is no error.
func (s *Service) Unlink(ctx context.Context, session *Session, author string) error {
	owned, err := s.Users.Identities(ctx, session.User)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(owned, func(i graph.Identity) bool { return i.Author == author })
	if at < 0 {
		return nil
	}
	if owned[at].Provider == graph.JoinedAccount {
		return fault.New(fault.Conflict, "account_joined", "Accounts that were joined cannot be parted again.")
	}
	if session.Via == "" {
		return s.Users.Unlink(ctx, session.User, author)
	}
	providers, err := s.Providers(ctx)
	if err != nil {
		return err
	}
	for _, i := range owned {
		if i.Author != author && slices.ContainsFunc(providers, func(p *Provider) bool { return p.Name == i.Provider }) {
			return s.Users.UnlinkKeeping(ctx, owned[at], i.Author)
		}
	}
	return graph.LastIdentityError()
}
