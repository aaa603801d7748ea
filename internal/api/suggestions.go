package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/post"
)

// namedFriends is how many of its friends a reason gives.
const namedFriends = 3

type suggestionsInput struct {
	UserID
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"20" doc:"The most in a page."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Wait   bool   `query:"wait" doc:"First wait for everything acknowledged so far, such as follows sent in bulk."`
}

type suggestion struct {
	User   userView         `json:"user" doc:"Someone whom the user does not follow."`
	Reason suggestionReason `json:"reason" doc:"Why they are suggested."`
}

type suggestionReason struct {
	Type  string        `json:"type" enum:"friends_of_friends" doc:"The kind of reason."`
	Count int           `json:"count" doc:"How many of those whom the user follows follow them."`
	Users []post.Author `json:"users" doc:"Up to 3 of those."`
}

type suggestionPage struct {
	Items []suggestion `json:"items" doc:"Best first; 200 in all at most."`
	Next  string       `json:"next,omitempty" doc:"Absent on the last page."`
}

func (s userReads) addSuggestionRoute() {
	op := route.Operation("list-suggestions", http.MethodGet+" "+userPath+"/suggestions", "Suggest whom a user might follow")
	op.Description = "Those whom the user's 100 newest follows follow, by how many do, and then by followers."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsOwn}, s.suggest)
}

func (s userReads) suggest(ctx context.Context, in *suggestionsInput) (*reply[suggestionPage], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	if err := s.Users.CheckNotErased(ctx, in.User); err != nil {
		return nil, err
	}
	reader, err := s.newUserReader(ctx, in.User, in.Wait)
	if err != nil {
		return nil, err
	}
	all, err := s.Users.Suggestions(ctx, in.User)
	if err != nil {
		return nil, err
	}
	if all, err = suggestionsAfter(all, in.Cursor); err != nil {
		return nil, err
	}
	var page suggestionPage
	if len(all) > in.Limit {
		all = all[:in.Limit]
		page.Next = suggestionCursor(all[in.Limit-1])
	}
	var ids, friends []string
	friendsOf := map[string][]string{}
	for _, one := range all {
		ids = append(ids, one.User)
		friends = append(friends, one.Friends[:min(len(one.Friends), namedFriends)]...)
		friendsOf[one.User] = one.Friends
	}
	users, err := reader.read(ctx, ids)
	if err != nil {
		return nil, err
	}
	profiles, err := s.shownProfiles(ctx, friends)
	for _, user := range users {
		reason := suggestionReason{Type: "friends_of_friends", Count: len(friendsOf[user.ID])}
		for _, friend := range friendsOf[user.ID][:min(reason.Count, namedFriends)] {
			if profile := profiles[friend]; profile != nil {
				reason.Users = append(reason.Users, *profile)
			}
		}
		page.Items = append(page.Items, suggestion{user, reason})
	}
	return &reply[suggestionPage]{page}, err
}

// A cursor is a place in the order, and not an offset: users follow some of a page before they ask for the next.

func suggestionCursor(last graph.Suggestion) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %d %s", len(last.Friends), last.Followers, last.User))
}

func suggestionsAfter(all []graph.Suggestion, cursor string) ([]graph.Suggestion, error) {
	if cursor == "" {
		return all, nil
	}
	text, decodeErr := base64.RawURLEncoding.DecodeString(cursor)
	friendsText, rest, _ := strings.Cut(string(text), " ")
	followersText, user, _ := strings.Cut(rest, " ")
	friends, friendsErr := strconv.Atoi(friendsText)
	followers, followersErr := strconv.Atoi(followersText)
	if cmp.Or(decodeErr, friendsErr, followersErr) != nil {
		return nil, fault.New(fault.Malformed, "invalid_cursor",
			`That is not a cursor for this list. Send the "next" of the page before, unchanged.`)
	}
	return slices.DeleteFunc(all, func(s graph.Suggestion) bool {
		return cmp.Or(cmp.Compare(friends, len(s.Friends)), cmp.Compare(followers, s.Followers), cmp.Compare(s.User, user)) <= 0
	}), nil
}
