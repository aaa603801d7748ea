package api

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/relay/spam"
)

// CommentID is the part of an input that names a comment. It is exported for huma to see it when embedded.
type CommentID struct {
	ID string `path:"id" pattern:"^[[:graph:]]{1,100}$"`
}

type commentReply struct {
	ID        string      `json:"id"`
	State     relay.State `json:"state"`
	Reason    string      `json:"reason,omitempty"`
	URL       string      `json:"url"`
	Text      string      `json:"text"`
	Author    string      `json:"author"`
	Name      string      `json:"name"`
	Key       string      `json:"key" doc:"The id of the key that sent it."`
	Post      string      `json:"post,omitempty" doc:"The id of its reply post, once it has passed the checks."`
	Reports   int         `json:"reports"`
	SpamScore float64     `json:"spam_score" doc:"From 0 to 1. It is 0 until the classifier has been trained."`
	CreatedAt time.Time   `json:"created_at"`
	Version   int         `json:"version" doc:"Rises with each verdict. Send it as If-Match."`
	Attempts  int         `json:"attempts"`
	RetryAt   time.Time   `json:"retry_at,omitzero"`
}

type commentList struct {
	Comments []commentReply `json:"comments"`
	Next     string         `json:"next,omitempty"`
}

type decisionRequest struct {
	Spam  bool `json:"spam"`
	Delay int  `json:"delay_seconds,omitempty" minimum:"0" maximum:"3600" doc:"A comment that passes waits this long before it goes to the blog, which leaves time for an undo."`
}

// SeenComment is the part of an input that names a comment as it was seen. It is exported for huma, like CommentID.
type SeenComment struct {
	CommentID
	IfMatch string `header:"If-Match" doc:"The version that the comment must be at. At another, the reply is 412 and nothing changes."`
}

func (in *SeenComment) matches(version int) bool {
	return in.IfMatch == "" || listsVersion(in.IfMatch, version)
}

type disabledRequest struct {
	Disabled bool `json:"disabled"`
}

type accountReply struct {
	User       string    `json:"user"`
	Disabled   bool      `json:"disabled"`
	DisabledAt time.Time `json:"disabled_at,omitzero"`
}

type accountList struct {
	Accounts []accountReply `json:"accounts"`
}

type exampleCounts struct {
	Spam    int  `json:"spam"`
	Good    int  `json:"good"`
	Trained bool `json:"trained" doc:"It takes 20 of each."`
}

func adminRoute(id, pattern, summary string, bodyLimit int64) route.Route {
	return route.Route{
		Operation: route.Operation(id, pattern, summary),
		Scopes:    route.Scopes(auth.Admin),
		BodyLimit: bodyLimit,
	}
}

func (s *Server) addCommentRoutes() {
	router.Handle(s.Router, adminRoute("list-comments", "GET /v1/comments", "List comments, newest first", 0), s.listComments)
	router.Handle(s.Router, adminRoute("count-comments", "GET /v1/comments/counts", "Count the comments in each state", 0),
		func(ctx context.Context, _ *struct{}) (*reply[map[relay.State]int], error) {
			counts, err := s.Relay.Counts(ctx)
			return &reply[map[relay.State]int]{counts}, err
		})
	router.Handle(s.Router, adminRoute("get-comment", "GET /v1/comments/{id}", "Read a comment", 0),
		func(ctx context.Context, in *CommentID) (*reply[commentReply], error) {
			return replyWithComment(s.Relay.FindLive(ctx, in.ID))
		})
	router.Handle(s.Router, adminRoute("moderate-comment", "PATCH /v1/comments/{id}",
		"Mark a comment as spam, or let it pass", route.SmallBody),
		func(ctx context.Context, in *struct {
			SeenComment
			Body decisionRequest
		}) (*reply[commentReply], error) {
			decision := relay.Decision{Spam: in.Body.Spam, Delay: time.Duration(in.Body.Delay) * time.Second}
			return replyWithComment(s.Relay.Moderate(ctx, in.ID, decision, in.matches))
		})
	router.Handle(s.Router, adminRoute("undo-comment-verdict", "POST /v1/comments/{id}/undo",
		"Undo a moderator's latest verdict on a comment, and all that followed from it", 0),
		func(ctx context.Context, in *SeenComment) (*reply[commentReply], error) {
			return replyWithComment(s.Relay.Undo(ctx, in.ID, in.matches))
		})
	router.Handle(s.Router, adminRoute("retry-comment", "POST /v1/comments/{id}/retry", "Try a comment's delivery again", 0),
		func(ctx context.Context, in *CommentID) (*reply[commentReply], error) {
			return replyWithComment(s.Relay.Retry(ctx, in.ID))
		})
	router.Handle(s.Router, adminRoute("delete-comment", "DELETE /v1/comments/{id}",
		"Delete a comment and its post, for good", 0),
		func(ctx context.Context, in *SeenComment) (*struct{}, error) {
			return nil, s.Relay.Delete(ctx, in.ID, in.matches)
		})

	router.Handle(s.Router, adminRoute("list-accounts", "GET /v1/relay/accounts", "List the accounts that are disabled",
		0), s.listAccounts)
	router.Handle(s.Router, adminRoute("edit-account", "PATCH /v1/relay/accounts/{user}",
		"Disable an account and its keys, or undo that", route.SmallBody), s.editAccount)

	router.Handle(s.Router, adminRoute("count-examples", "GET /v1/relay/examples", "Count the spam classifier's examples", 0),
		func(ctx context.Context, _ *struct{}) (*reply[exampleCounts], error) {
			bad, good, err := s.Relay.Examples(ctx)
			return &reply[exampleCounts]{exampleCounts{bad, good, min(bad, good) >= spam.MinExamples}}, err
		})
	rt := adminRoute("add-examples", "POST /v1/relay/examples", "Teach the spam classifier", 0)
	rt.Description = "The body is CSV of any length, plain or gzipped, whose header names a text and a label."
	rt.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("text/csv", &huma.Schema{Type: huma.TypeString}),
	}
	rt.Responses = s.bulkResponses("Every accepted example is on disk.")
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error { return s.serveBulk(w, r, s.addExamples) })
}

func describeComment(c *relay.Comment) commentReply {
	described := commentReply{
		ID:        c.ID,
		URL:       c.URL,
		Text:      c.Text,
		Author:    c.Author,
		Name:      c.Name,
		Key:       c.Key,
		Reports:   c.Reports,
		SpamScore: c.Score,
		CreatedAt: c.CreatedAt,
		Version:   c.Version(),
		Attempts:  c.Delivery.Attempts,
		RetryAt:   c.Due().UTC(),
	}
	described.State, described.Reason = c.State()
	if c.Verdict == relay.Passed {
		described.Post = c.PostID()
	}
	return described
}

func replyWithComment(c *relay.Comment, err error) (*reply[commentReply], error) {
	if err != nil {
		return nil, err
	}
	return &reply[commentReply]{describeComment(c)}, nil
}

func (s *Server) listComments(ctx context.Context, in *struct {
	State  string `query:"state" enum:"queued,held,spam,delivered,awaiting_moderation,failed,review" doc:"review is held and spam together."`
	User   string `query:"user" doc:"Only this user's, with those of their identities."`
	Limit  int    `query:"limit" default:"50" minimum:"1" doc:"A page has at most 200."`
	Cursor string `query:"cursor" pattern:"^[0-9a-z]{0,40}$"`
}) (*reply[commentList], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	states := []relay.State{relay.State(in.State)}
	limit := min(in.Limit, 200)
	switch in.State {
	case "":
		states = relay.States()
	case "review":
		states = []relay.State{relay.Held, relay.Spam}
	}
	found, err := s.Relay.List(ctx, states, in.User, in.Cursor, limit+1)
	var list commentList
	if len(found) > limit {
		found, list.Next = found[:limit], found[limit-1].ID
	}
	for _, c := range found {
		list.Comments = append(list.Comments, describeComment(c))
	}
	return &reply[commentList]{list}, err
}

func (s *Server) listAccounts(ctx context.Context, _ *struct{}) (*reply[accountList], error) {
	disabled, err := s.Relay.Disabled(ctx)
	var list accountList
	for _, user := range slices.Sorted(maps.Keys(disabled)) {
		list.Accounts = append(list.Accounts, accountReply{user, true, disabled[user]})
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
	return &reply[accountReply]{accountReply{in.User, len(disabled) > 0, disabled[in.User]}}, err
}

func (s *Server) addExamples(ctx context.Context, body io.Reader) (ingest.Result, error) {
	return ingest.InBatches(func(yield func(ingest.Row[spam.Example], error) bool) {
		for e, err := range tabular.ReadLabelled(body) {
			if !yield(ingest.Row[spam.Example]{
				Line:  e.Line,
				Value: spam.Example{Text: e.Text, Spam: e.Spam},
				Size:  len(e.Text),
				Err:   e.Err,
			}, err) {
				return
			}
		}
	}, 5000, func(examples []spam.Example) error { return s.Relay.Learn(ctx, examples) })
}

// listsVersion reports whether an If-Match header takes in a version. It also accepts one without its quotes, and one
// that a proxy has marked weak.
func listsVersion(ifMatch string, version int) bool {
	for tag := range strings.SplitSeq(ifMatch, ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if tag == "*" || tag == strconv.Itoa(version) {
			return true
		}
	}
	return false
}
