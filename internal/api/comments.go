package api

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/relay"
)

// CommentID is the part of an input that names a comment. It is exported for huma to see it when embedded.
type CommentID struct {
	ID string `path:"id" pattern:"^[[:graph:]]{1,100}$" doc:"The comment's id."`
}

type commentReply struct {
	ID        string      `json:"id" doc:"The comment's id."`
	State     relay.State `json:"state" enum:"queued,held,spam,delivered,awaiting_moderation,failed,deleted" doc:"How far it has got."`
	Reason    string      `json:"reason,omitempty" doc:"Why it is held, or was not delivered."`
	URL       string      `json:"url" doc:"The page that it is about."`
	Text      string      `json:"text" doc:"What it says."`
	Author    string      `json:"author" doc:"The id of who wrote it."`
	Name      string      `json:"name" doc:"The name that is shown with it."`
	Key       string      `json:"key" doc:"The id of the key that sent it."`
	Post      string      `json:"post,omitempty" doc:"The id of its reply post, once it has passed the checks."`
	Reports   int         `json:"reports" doc:"How many have reported it as spam."`
	SpamScore float64     `json:"spam_score" doc:"From 0 to 1. It is 0 until the classifier has been trained."`
	CreatedAt time.Time   `json:"created_at" doc:"When it was sent."`
	Version   int         `json:"version" doc:"Rises with each verdict. Send it as If-Match."`
	Attempts  int         `json:"attempts" doc:"How often its delivery has been tried."`
	RetryAt   time.Time   `json:"retry_at,omitzero" doc:"When the next attempt is due."`
}

type commentList struct {
	Comments []commentReply `json:"comments" doc:"A page of them."`
	Next     string         `json:"next,omitempty" doc:"Send it as cursor for more. Absent on the last page."`
}

type decisionRequest struct {
	Spam  bool `json:"spam" doc:"True rejects the comment, and false passes it."`
	Delay int  `json:"delay_seconds,omitempty" minimum:"0" maximum:"3600" doc:"A comment that passes waits this long before it goes to the blog, which leaves time for an undo."`
}

// ConditionalComment is CommentID with a precondition on the comment's version.
type ConditionalComment struct {
	CommentID
	IfMatch string `header:"If-Match" doc:"The version that the comment must be at. At another, the reply is 412 and nothing changes."`
}

func (in *ConditionalComment) matches(version int) bool {
	return in.IfMatch == "" || listsVersion(in.IfMatch, version)
}

func (s *Server) addCommentRoutes() {
	const path = "/v1/comments/{id}"
	rt := adminRoute("list-comments", "GET /v1/comments", "List comments, newest first", 0)
	router.Handle(s.Router, rt, s.listComments)

	rt = adminRoute("count-comments", "GET /v1/comments/counts", "Count the comments in each state", 0)
	router.Handle(s.Router, rt, s.countComments)

	rt = adminRoute("get-comment", "GET "+path, "Read a comment", 0)
	router.Handle(s.Router, rt, s.getComment)

	rt = adminRoute("moderate-comment", "PATCH "+path, "Mark a comment as spam, or let it pass", route.SmallBody)
	router.Handle(s.Router, rt, s.moderateComment)

	rt = adminRoute("undo-comment-verdict", "POST "+path+"/undo",
		"Undo a moderator's latest verdict on a comment, and all that followed from it", 0)
	router.Handle(s.Router, rt, s.undoCommentVerdict)

	rt = adminRoute("retry-comment", "POST "+path+"/retry", "Try a comment's delivery again", 0)
	router.Handle(s.Router, rt, s.retryComment)

	rt = adminRoute("delete-comment", "DELETE "+path, "Delete a comment and its post, for good", 0)
	router.Handle(s.Router, rt, s.deleteComment)

	s.addRelayAccountRoutes()
	s.addSpamExampleRoutes()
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
	Text   string `query:"text" maxLength:"200" doc:"Only those with this in their text, name, author, page or reason, in any letter case. A page ends early, with next, once 5,000 have been looked at."`
	Limit  int    `query:"limit" default:"50" minimum:"1" doc:"A page has at most 200."`
	Cursor string `query:"cursor" pattern:"^[0-9a-z]{0,40}$" doc:"The previous page's next."`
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
	found, next, err := s.Relay.Search(ctx, relay.Filter{States: states, User: in.User, Text: in.Text}, in.Cursor, limit)
	list := commentList{Next: next}
	for _, c := range found {
		list.Comments = append(list.Comments, describeComment(c))
	}
	return &reply[commentList]{list}, err
}

func (s *Server) countComments(ctx context.Context, _ *struct{}) (*reply[map[relay.State]int], error) {
	counts, err := s.Relay.Counts(ctx)
	return &reply[map[relay.State]int]{counts}, err
}

func (s *Server) getComment(ctx context.Context, in *CommentID) (*reply[commentReply], error) {
	return replyWithComment(s.Relay.FindLive(ctx, in.ID))
}

func (s *Server) moderateComment(ctx context.Context, in *struct {
	ConditionalComment
	Body decisionRequest
}) (*reply[commentReply], error) {
	decision := relay.Decision{Spam: in.Body.Spam, Delay: time.Duration(in.Body.Delay) * time.Second}
	return replyWithComment(s.Relay.Moderate(ctx, in.ID, decision, in.matches))
}

func (s *Server) undoCommentVerdict(ctx context.Context, in *ConditionalComment) (*reply[commentReply], error) {
	return replyWithComment(s.Relay.Undo(ctx, in.ID, in.matches))
}

func (s *Server) retryComment(ctx context.Context, in *CommentID) (*reply[commentReply], error) {
	return replyWithComment(s.Relay.Retry(ctx, in.ID))
}

func (s *Server) deleteComment(ctx context.Context, in *ConditionalComment) (*struct{}, error) {
	return nil, s.Relay.Delete(ctx, in.ID, in.matches)
}

// listsVersion reports whether an If-Match header lists a version. It also accepts one without its quotes, and one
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
