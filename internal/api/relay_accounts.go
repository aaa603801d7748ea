package api

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
)

type disabledRequest struct {
	Disabled bool `json:"disabled" doc:"Refuses the account's comments, or takes them again."`
}

type accountReply struct {
	User       string    `json:"user" doc:"The user, or the key that stands for one."`
	Disabled   bool      `json:"disabled" doc:"Its comments are refused."`
	DisabledAt time.Time `json:"disabled_at,omitzero" doc:"When it was disabled."`
}

type accountList struct {
	Accounts []accountReply `json:"accounts" doc:"The accounts that are disabled."`
}

func (s *Server) addRelayAccountRoutes() {
	rt := adminRoute("list-accounts", "GET /v1/relay/accounts", "List the accounts that are disabled", 0)
	router.Handle(s.Router, rt, s.listAccounts)

	rt = adminRoute("edit-account", "PATCH /v1/relay/accounts/{user}",
		"Disable an account and its keys, or undo that", route.SmallBody)
	router.Handle(s.Router, rt, s.editAccount)
}

func (s *Server) listAccounts(ctx context.Context, _ *struct{}) (*reply[accountList], error) {
	disabled, err := s.Relay.Disabled(ctx)
	var list accountList
	for _, user := range slices.Sorted(maps.Keys(disabled)) {
		list.Accounts = append(list.Accounts, accountReply{User: user, Disabled: true, DisabledAt: disabled[user]})
	}
	return &reply[accountList]{list}, err
}

func (s *Server) editAccount(ctx context.Context, in *struct {
	UserID
	Body disabledRequest
}) (*reply[accountReply], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	if err := s.Relay.SetDisabled(ctx, in.User, in.Body.Disabled); err != nil {
		return nil, err
	}
	disabled, err := s.Relay.Disabled(ctx, in.User)
	account := accountReply{User: in.User, Disabled: len(disabled) > 0, DisabledAt: disabled[in.User]}
	return &reply[accountReply]{account}, err
}
