package api

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/store/graph"
)

// relayCall is a route under /api. There the extension picks the format, of failures too, so one handler serves them all.
type relayCall struct {
	route.Route
	// required and optional are the names of its form fields, separated by spaces.
	required, optional string
	do                 func(*http.Request, *auth.Key, *params) ([]relayField, error)
}

type relayReply struct {
	Status    string `json:"status" enum:"success,failure" doc:"Whether the call was carried out."`
	CommentID string `json:"comment_id,omitempty" doc:"The comment's id."`
	State     string `json:"state,omitempty" enum:"queued,held,spam,delivered,awaiting_moderation,failed" doc:"How far the comment has got."`
	Reason    string `json:"reason,omitempty" doc:"Why it is held, or was not delivered."`
	Message   string `json:"message,omitempty" doc:"Why the request failed."`
	Code      string `json:"code,omitempty" doc:"For a failure: stable, for programs."`
}

func (s *Server) addRelayRoutes() {
	const more = "reply_to author_url ip user_agent"
	either := route.Scopes(auth.Comments, auth.Partner)
	calls := map[string]*relayCall{
		"sendcomment": {
			Route: route.Route{
				Operation: route.Operation("send-comment", "POST /api/sendcomment.{format}",
					"Send a comment as the key's own user"),
				Scopes:  route.Scopes(auth.Comments),
				ForUser: true,
			},
			required: "url comment",
			optional: more,
			do:       s.sendComment,
		},
		"sendcommentas": {
			Route: route.Route{
				Operation: route.Operation("send-comment-as", "POST /api/sendcommentas.{format}",
					"Send a comment for a partner's user"),
				Scopes: route.Scopes(auth.Partner),
			},
			required: "url comment provider identity name",
			optional: more + " deliver created_at",
			do:       s.sendCommentAs,
		},
		"commentstatus": {
			Route: route.Route{
				Operation: route.Operation("get-comment-status", "GET /api/commentstatus.{format}",
					"Ask what became of one of the key's comments"),
				Scopes:  either,
				ForUser: true,
			},
			required: "comment_id",
			do:       s.commentStatus,
		},
		"reportcomment": {
			Route: route.Route{
				Operation: route.Operation("report-comment", "POST /api/reportcomment.{format}", "Report a comment as spam"),
				Scopes:    either,
				ForUser:   true,
			},
			required: "comment_id",
			optional: "provider identity",
			do:       s.reportComment,
		},
	}
	for _, call := range calls {
		s.documentRelayCall(call)
	}
	s.HandleUndeclared("/api/", func(inner http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodOptions {
			middleware.Preflight(inner, r)
			return
		}
		w := &middleware.StatusWriter{ResponseWriter: inner}
		extension := path.Ext(r.URL.Path)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		middleware.AllowAnyOrigin(w.Header())
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(middleware.BodyTimeout + middleware.ReplyTimeout))
		f, known := relayFormats[strings.ToLower(extension)]
		if !known {
			f = relayFormats[""]
		}
		var fields []relayField
		var err error = fault.New(fault.NotFound, "route_not_found",
			"no such call; use sendcomment, sendcommentas, commentstatus or reportcomment, with .json, .xml or .php")
		if call := calls[strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/api/"), extension)]; call != nil && known {
			defer s.Metrics.Observe(call.OperationID, w, time.Now())
			fields, err = s.serveRelayCall(w, r, call)
		}
		if err == nil {
			f.write(w, http.StatusOK, append([]relayField{{"status", "success"}}, fields...)...)
			return
		}
		p := respond.PlainProblemFor(r.Context(), s.Logger, err)
		for name, values := range p.GetHeaders() {
			if w.Header().Get(name) == "" {
				w.Header()[name] = values
			}
		}
		f.write(w, p.Status, relayField{"status", "failure"}, relayField{"message", p.Detail}, relayField{"code", p.Code})
	})
}

// relayParameters describes the form fields of all calls.
var relayParameters = map[string]string{
	"url":        "The page that the comment is about.",
	"comment":    "Its text.",
	"comment_id": "The comment's id.",
	"author_url": "Its author's own page.",
	"reply_to":   "The id of the post that it answers.",
	"ip":         "The commenter's address, for Akismet.",
	"user_agent": "The commenter's browser, for Akismet.",
	"provider":   "The service that the user signed in with.",
	"identity":   "That service's id for them.",
	"name":       "The name to show.",
	"deliver":    "With false, the comment is on the blog already, and is only recorded.",
	"created_at": "When such a comment was written.",
}

func (s *Server) documentRelayCall(call *relayCall) {
	op := call.Operation
	form := &huma.Schema{
		Type:       huma.TypeObject,
		Required:   strings.Fields(call.required),
		Properties: map[string]*huma.Schema{},
	}
	op.Parameters = []*huma.Param{route.Param("path", "format", huma.TypeString,
		"json, xml or php (serialized). With no extension, the reply is plain text.")}
	for name := range strings.FieldsSeq(call.required + " " + call.optional) {
		form.Properties[name] = &huma.Schema{Type: huma.TypeString, Description: relayParameters[name]}
		if op.Method == http.MethodGet {
			op.Parameters = append(op.Parameters, &huma.Param{
				In:          "query",
				Name:        name,
				Required:    true,
				Description: relayParameters[name],
				Schema:      form.Properties[name],
			})
		}
	}
	if op.Method == http.MethodPost {
		op.RequestBody = &huma.RequestBody{Required: true, Content: route.Content("application/x-www-form-urlencoded", form)}
	}
	op.Security = call.SecurityRequirements()
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("Success.", router.SchemaOf[relayReply](s.Router)),
		"default": route.JSONReply("Failure.", router.SchemaOf[relayReply](s.Router))}
	s.OpenAPI().AddOperation(&op)
}

func (s *Server) serveRelayCall(w http.ResponseWriter, r *http.Request, call *relayCall) ([]relayField, error) {
	if r.Method != call.Method {
		w.Header().Set("Allow", call.Method)
		return nil, respond.NewProblem(http.StatusMethodNotAllowed, "method_not_allowed", "this call takes "+call.Method)
	}
	if err := s.AwaitCluster(&call.Route, r); err != nil {
		return nil, err
	}
	key, err := middleware.Identify(s.Keys, &call.Route, r)
	switch {
	case err != nil:
		return nil, err
	case key.User != "" && (!call.ForUser || !key.MayComment):
		return nil, fault.New(fault.Forbidden, "token_forbidden",
			`a user token comments only as its user, and only if it was made with "comments": true`)
	case !key.Allows(call.Scopes...):
		return nil, fault.New(fault.Forbidden, "scope_missing", "this needs a key with the scope '%s'", call.Scopes[0])
	}
	if err := s.Relay.CheckEnabled(r.Context(), key.Account(), cmp.Or(key.Owner, key.ID)); err != nil {
		return nil, err
	}
	if err := key.CheckUsable(call.Writes()); err != nil {
		return nil, err
	}
	quota, err := s.Keys.SpendRelayCall(r.Context(), key)
	if err != nil {
		return nil, err
	}
	if err := middleware.ReportQuota(w.Header(), quota); err != nil {
		return nil, err
	}
	if err := s.Bodies.ReadForm(w, r, middleware.BodyTimeout); err != nil {
		return nil, err
	}
	return call.do(r, key, &params{Values: r.Form})
}

func stateFields(c *relay.Comment, err error) ([]relayField, error) {
	if err != nil {
		return nil, err
	}
	state, reason := c.State()
	fields := []relayField{{"comment_id", c.ID}, {"state", string(state)}}
	if reason != "" {
		fields = append(fields, relayField{"reason", reason})
	}
	return fields, nil
}

func (s *Server) sendComment(r *http.Request, key *auth.Key, p *params) ([]relayField, error) {
	d := p.draft()
	if p.Has("deliver") {
		p.refuse("deliver", "is for sendcommentas")
	}
	d.Author = key.Account()
	if p.err != nil {
		return nil, p.err
	}
	if key.User == "" && key.Owner == "" {
		d.Name = key.Name
	}
	// A token comes from a browser, which must not choose what Akismet is told about it.
	if key.User != "" || d.IP == "" {
		d.IP = s.TrustedProxies.ClientIP(r).String()
		d.UserAgent = fmt.Sprintf("%.1024s", r.UserAgent())
	}
	return stateFields(s.Relay.Send(r.Context(), key, d))
}

// vouchedFor returns the partner's user whom a request names.
func vouchedFor(key *auth.Key, p *params) (i graph.Identity, err error) {
	provider := p.line("provider", 100)
	subject := p.line("identity", input.MaxIDBytes)
	name := p.line("name", 400)
	if p.err != nil {
		return i, p.err
	}
	if i, err = identity.Of(provider, subject, name); err != nil {
		return i, err
	}
	if key.User != "" || !key.Allows(auth.Partner) || !key.Allows(auth.Admin) && !slices.Contains(key.Providers, i.Provider) {
		return i, fault.New(fault.Forbidden, "provider_forbidden", "this key has not been granted the provider '%s'",
			i.Provider)
	}
	return i, nil
}

func (s *Server) sendCommentAs(r *http.Request, key *auth.Key, p *params) ([]relayField, error) {
	d := p.draft()
	p.require("provider", "identity", "name")
	p.standing(&d)
	user, err := vouchedFor(key, p)
	if err != nil {
		return nil, err
	}
	d.Author = user.Author
	d.Name = user.Name
	if d.IP == "" {
		d.IP = s.TrustedProxies.ClientIP(r).String()
	}
	return stateFields(s.Relay.Send(r.Context(), key, d))
}

func (s *Server) commentStatus(r *http.Request, key *auth.Key, p *params) ([]relayField, error) {
	p.require("comment_id")
	id := p.line("comment_id", 100)
	if p.err != nil {
		return nil, p.err
	}
	return stateFields(s.Relay.FindOwn(r.Context(), key, id))
}

func (s *Server) reportComment(r *http.Request, key *auth.Key, p *params) ([]relayField, error) {
	p.require("comment_id")
	id := p.line("comment_id", 100)
	reporter := key.Account()
	if p.Has("provider") || p.Has("identity") {
		p.require("provider", "identity")
		user, err := vouchedFor(key, p)
		reporter = user.Author
		if err != nil {
			return nil, err
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return nil, s.Relay.Report(r.Context(), id, reporter)
}
