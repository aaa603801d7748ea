package pages

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/store/graph"
)

func (v *visit) enter(ctx context.Context) error {
	return v.redirectToAccount(v.Identities.Enter(ctx, v.r.Form.Get("ticket")))
}

func (v *visit) start(ctx context.Context) error {
	// The button Link, pressed after the session has ended, would make a second account.
	if v.session == nil && v.r.PostForm.Get("user") != "" {
		return errSignedOut
	}
	address, seed, err := v.Identities.Begin(ctx, v.r.PathValue("provider"), v.session)
	if err != nil {
		return err
	}
	v.setCookie(seedCookie, seed, identity.LinkLife)
	http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	return nil
}

func (v *visit) finish(ctx context.Context) error {
	v.setCookie(seedCookie, "", -time.Second)
	secret, offer, err := v.Identities.Finish(ctx, v.r.PathValue("provider"), v.cookie(seedCookie), v.session, v.r.Form)
	if err != nil || offer == nil {
		return v.redirectToAccount(secret, err)
	}
	page := joinPage{Base: v.Identities.PublicURL + AccountPath, Offer: offer}
	if page.Kept, err = v.Users.User(ctx, offer.Kept); err != nil {
		return err
	}
	if page.Absorbed, err = v.Users.User(ctx, offer.Absorbed); err != nil {
		return err
	}
	v.w.WriteHeader(http.StatusConflict)
	render(v.w, "join", &page)
	return nil
}

type joinPage struct {
	Base           string
	Offer          *identity.Join
	Kept, Absorbed graph.User
}

func (v *visit) join(ctx context.Context) error {
	if err := v.checkSignedIn(ctx); err != nil {
		return err
	}
	offer, err := v.Identities.RedeemJoin(ctx, v.r.PostForm.Get("ticket"), v.session)
	if err != nil {
		return err
	}
	if err := v.checkEnabled(ctx, offer.Other()); err != nil {
		return err
	}
	return v.redirectToAccount(v.Identities.AcceptJoin(ctx, offer))
}

func (v *visit) signOut(ctx context.Context) error {
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirectToAccount("", v.Identities.SignOut(ctx, v.cookie(sessionCookie)))
}
