package api

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

// UserQuery is the part of an input that says how users are read. It is exported for huma to see it when embedded.
type UserQuery struct {
	Viewer string `query:"viewer" doc:"Adds how this user stands to them, and shows only what this user may see."`
	Wait   bool   `query:"wait" doc:"First wait for everything acknowledged so far, so that counts are exact."`
}

type userInput struct {
	UserID
	UserQuery
}

type usersInput struct {
	IDs     []string `query:"id,explode" maxItems:"200" doc:"A user's id. May be repeated."`
	Handles []string `query:"handle,explode" maxItems:"200" doc:"A handle, in any letter case. May be repeated."`
	UserQuery
}

type userView struct {
	wire.User
	Counts userCounts    `json:"counts" doc:"Each equals the length of its list."`
	Viewer *userStanding `json:"viewer,omitempty" doc:"Only with a viewer."`
}

type userCounts struct {
	Followers int `json:"followers" doc:"The users who follow them."`
	Following int `json:"following" doc:"Users and feeds."`
	Posts     int `json:"posts" doc:"The items in the list of their posts: what they wrote and reposted, as far as the viewer may see it."`
}

type userStanding struct {
	Following   bool `json:"following" doc:"The viewer follows them."`
	FollowedBy  bool `json:"followed_by" doc:"They follow the viewer."`
	Requested   bool `json:"requested" doc:"The viewer has asked to follow them."`
	RequestedBy bool `json:"requested_by" doc:"They have asked to follow the viewer."`
	Blocking    bool `json:"blocking" doc:"The viewer blocks them."`
	BlockedBy   bool `json:"blocked_by" doc:"They block the viewer."`
	Muting      bool `json:"muting" doc:"The viewer has muted them."`
}

type userList struct {
	Items []userView `json:"items" doc:"In the order asked: ids, and then handles."`
}

// userReads serves the routes that read users.
type userReads struct {
	*Server
	posts *timeline.PostCounter
}

func (s userReads) addRoutes() {
	declare := func(id, pattern, summary, description string) route.Route {
		op := route.Operation(id, pattern, summary)
		op.Description = description
		return route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsAsViewer}
	}
	router.Handle(s.Router, declare("get-user", "GET "+userPath, "Read a user's profile and counts",
		"A user who is hidden is 404 to any other viewer."), s.getUser)
	router.Handle(s.Router, declare("get-users", "GET /v1/users", "Read up to 200 users, by id or handle",
		"It leaves out erased users, handles that nobody has, and those who are hidden from the viewer or block them."), s.getUsers)
	s.addSuggestionRoute()
}

func (s userReads) getUser(ctx context.Context, in *userInput) (*reply[userView], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	reader, err := s.newUserReader(ctx, in.Viewer, in.Wait)
	if err != nil {
		return nil, err
	}
	users, err := reader.read(ctx, []string{in.User})
	if err != nil {
		return nil, err
	}
	if len(users) > 0 {
		return &reply[userView]{users[0]}, nil
	}
	if err := s.Users.CheckNotErased(ctx, in.User); err != nil {
		return nil, err
	}
	return nil, fault.New(fault.NotFound, "user_not_found", "That user cannot be shown.")
}

func (s userReads) getUsers(ctx context.Context, in *usersInput) (*reply[userList], error) {
	if count := len(in.IDs) + len(in.Handles); count == 0 || count > timeline.MaxLimit {
		return nil, fault.New(fault.Invalid, "invalid_request", "Name 1 to %d users, each with id= or handle=.", timeline.MaxLimit)
	}
	if err := route.CheckID(slices.Concat(in.IDs, in.Handles)...); err != nil {
		return nil, err
	}
	reader, err := s.newUserReader(ctx, in.Viewer, in.Wait)
	if err != nil {
		return nil, err
	}
	holders, err := s.Users.Holders(ctx, in.Handles)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, id := range slices.Concat(in.IDs, holders) {
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	users, err := reader.read(ctx, ids)
	users = slices.DeleteFunc(users, func(u userView) bool { return u.Viewer != nil && u.Viewer.BlockedBy })
	return &reply[userList]{userList{users}}, err
}

// userReader reads users for one request. Without a viewer it is the app's, and gives hidden users too.
type userReader struct {
	userReads
	viewer *timeline.Viewer
	exact  bool
}

func (s userReads) newUserReader(ctx context.Context, viewer string, wait bool) (*userReader, error) {
	if err := route.CheckID(viewer); err != nil {
		return nil, err
	}
	if wait {
		if err := s.SharedStage.SyncAll(ctx); err != nil {
			return nil, err
		}
	}
	v, err := s.Timelines.Viewer(ctx, viewer)
	return &userReader{s, v, wait}, err
}

// read returns those of some users who may be shown, in order.
func (r *userReader) read(ctx context.Context, ids []string) (views []userView, err error) {
	users, err := r.Users.Users(ctx, ids)
	if err != nil {
		return nil, err
	}
	follows, err := r.Users.Counts(ctx, ids)
	if err != nil {
		return nil, err
	}
	hasViewer := r.viewer.User() != ""
	var standings map[string]graph.Standing
	if hasViewer {
		if standings, err = r.Users.Between(ctx, r.viewer.User(), ids); err != nil {
			return nil, err
		}
	}
	for _, user := range users {
		if user.Hidden && hasViewer && !r.viewer.Owns(user.ID) {
			continue
		}
		view := userView{User: wire.User(user)}
		view.Counts = userCounts{Followers: follows[user.ID].Followers, Following: follows[user.ID].Following}
		if view.Counts.Posts, err = r.posts.Count(ctx, r.viewer, user.ID, r.exact); err != nil {
			return nil, err
		}
		if view.Pinned, err = r.shownPins(ctx, user.Pinned); err != nil {
			return nil, err
		}
		if hasViewer {
			view.Viewer = new(userStanding(standings[user.ID]))
		}
		views = append(views, view)
	}
	return views, nil
}

// shownPins returns the pinned posts that the viewer may see. The app gets all that are not deleted, so that it can
// write back what it has read.
func (r *userReader) shownPins(ctx context.Context, pinned []string) (shown []string, err error) {
	if len(pinned) == 0 {
		return nil, nil
	}
	headers, err := r.Posts.Headers(ctx, pinned)
	if err != nil {
		return nil, err
	}
	for _, id := range pinned {
		var visible bool
		if h, stored := headers[id]; r.viewer.User() == "" {
			var restriction poststore.Restriction
			restriction, err = r.Posts.RestrictionOf(ctx, []byte(id))
			visible = restriction&poststore.Deleted == 0
		} else if stored {
			visible, err = r.viewer.MaySee(ctx, id, &h)
		}
		if err != nil {
			return nil, err
		}
		if visible {
			shown = append(shown, id)
		}
	}
	return shown, nil
}
