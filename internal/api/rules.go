package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

type ruleList struct {
	Rules []rulefile.Rule `json:"rules" doc:"By id."`
	Next  string          `json:"next,omitempty" doc:"Absent on the last page."`
}

type ruleName struct {
	StreamName
	ID string `path:"id" doc:"The rule's id, percent-encoded."`
}

type explainRequest struct {
	Value  string          `json:"value" doc:"The rule." example:"otter -zoo"`
	Stream string          `json:"stream,omitempty" doc:"The stream that it is meant for, whose own lists it may then name."`
	Post   json.RawMessage `json:"post,omitempty" doc:"A post to try it on. Text alone is enough."`
}

type explanation struct {
	Reading  string          `json:"reading" doc:"The rule as it was read, with every group in parentheses."`
	Warnings []string        `json:"warnings" doc:"What the rule may not mean as its writer did."`
	Matches  *bool           `json:"matches,omitempty" doc:"Present if a post was sent."`
	Clause   explainedClause `json:"clause" doc:"The whole rule, as a tree."`
}

type explainedClause struct {
	Kind  string            `json:"kind" doc:"and, or, not, keyword, prefix, phrase, proximity, domain, hashtag, mention, cashtag or operator."`
	Text  string            `json:"text" doc:"The clause as it is understood."`
	Held  *bool             `json:"held,omitempty" doc:"Present if a post was sent."`
	Parts []explainedClause `json:"parts,omitempty" doc:"The clauses that it joins or negates."`
}

func (s *Server) addRuleRoutes() {
	s.addListRoutes()
	allowed := route.Scopes(auth.Streams)
	op := route.Operation("change-rules", "POST "+route.StreamPath+"/rules", "Add and delete rules")
	op.Description = "All or nothing. The change applies to every post sent after the reply."
	op.Parameters = []*huma.Param{route.Param("path", "name", huma.TypeString, "The stream."),
		route.Param("query", "dry_run", huma.TypeBoolean, "Check the change without making it.")}
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("application/json", router.SchemaOf[wire.RuleChange](s.Router)),
	}
	op.Responses = map[string]*huma.Response{
		"200": route.JSONReply("The change is on disk.", router.SchemaOf[catalog.RuleResult](s.Router)),
		"422": {
			Description: "Nothing was changed.",
			Content:     route.Content(respond.ProblemType, router.SchemaOf[respond.RulesProblem](s.Router)),
		},
	}
	s.HandleRaw(route.Route{
		Operation: op,
		Scopes:    allowed,
		BodyLimit: route.RuleChangeBody,
		EffectOf:  effectOfRuleChange,
	}, s.changeRules)

	op = route.Operation("list-rules", "GET "+route.StreamPath+"/rules", "List a stream's rules, by id")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.listRules)

	op = route.Operation("get-rule", "GET "+route.StreamPath+"/rules/{id}", "Read one rule")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.getRule)

	op = route.Operation("delete-rule", "DELETE "+route.StreamPath+"/rules/{id}", "Delete one rule, if it is there")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed},
		func(ctx context.Context, in *ruleName) (*struct{}, error) {
			change := rulefile.RuleChange{Delete: []string{in.ID}}
			_, err := s.Streams.ChangeRules(ctx, in.Name, change, changeOptions(ctx, false))
			return nil, err
		})
	router.Handle(s.Router, route.Route{
		Operation: route.Operation("explain-rule", "POST /v1/rules/explain", "Show how a rule is read, and try it on a post"),
		Scopes:    allowed,
		BodyLimit: input.MaxLineBytes,
		Safe:      true,
	}, s.explain)
}

func effectOfRuleChange(r *http.Request, body []byte) route.Effect {
	if dryRun, _ := route.BoolQuery(r, "dry_run", false); dryRun {
		return route.Reads
	}
	if change, err := rulefile.ParseRuleChange(body); err == nil && len(change.Add) == 0 {
		return route.Removes
	}
	return route.Adds
}

func (s *Server) changeRules(w http.ResponseWriter, r *http.Request) error {
	dryRun, err := route.BoolQuery(r, "dry_run", false)
	if err != nil {
		return err
	}
	change, err := rulefile.ParseRuleChange(middleware.BodyOf(r))
	if err != nil {
		return input.Refusal("invalid_request", err)
	}
	result, err := s.Streams.ChangeRules(r.Context(), r.PathValue("name"), change, changeOptions(r.Context(), dryRun))
	if err == nil {
		respond.JSON(w, result)
	}
	return err
}

func changeOptions(ctx context.Context, dryRun bool) catalog.ChangeOptions {
	key := middleware.KeyOf(ctx)
	options := catalog.ChangeOptions{DryRun: dryRun, Tied: key.Tied()}
	if key.Tied() {
		options.Payer = key.ID
	}
	return options
}

func (s *Server) listRules(ctx context.Context, in *struct {
	StreamName
	Page
	Text string   `query:"text" maxLength:"1024" doc:"Only rules with this in their value, tag or id, in any letter case."`
	Tag  string   `query:"tag" doc:"Only rules with exactly this tag."`
	IDs  []string `query:"id,explode" maxItems:"100" doc:"Only the rule with this id. It may be given up to 100 times."`
}) (*reply[ruleList], error) {
	found, err := s.Streams.Get(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	filter := catalog.RuleFilter{Text: in.Text, Tag: in.Tag, IDs: in.IDs}
	var list ruleList
	list.Rules, list.Next, err = readPage(in.Page, func(after string, limit int) ([]rulefile.Rule, error) {
		return s.Streams.FindRules(ctx, found.ID, filter, after, limit)
	}, func(r *rulefile.Rule) (string, int) { return r.ID, len(r.ID) + len(r.Value) + len(r.Tag) })
	return &reply[ruleList]{list}, err
}

func (s *Server) getRule(ctx context.Context, in *ruleName) (*reply[rulefile.Rule], error) {
	found, err := s.Streams.Get(ctx, in.Name)
	var rules []rulefile.Rule
	if err == nil && input.CheckID("", in.ID) == nil {
		rules, err = s.Streams.RulesByID(ctx, found.ID, []string{in.ID})
	}
	if err != nil {
		return nil, err
	}
	if len(rules) == 0 {
		return nil, fault.New(fault.NotFound, "rule_not_found",
			"This stream has no rule with that id. GET its /rules to list them.")
	}
	return &reply[rulefile.Rule]{rules[0]}, nil
}

// parseRule gives one rule its lists and DIDs, or refuses it as a change to rules would.
func (s *Server) parseRule(ctx context.Context, streamName, value string) (*rule.Rule, error) {
	parsed, err := rule.Parse(value)
	if err == nil {
		parsed, err = s.Streams.BindIn(ctx, streamName, parsed, value, middleware.KeyOf(ctx))
	}
	if _, refused := errors.AsType[*rule.Error](err); refused {
		bad := new(catalog.BadRules)
		bad.Add(0, rulefile.Rule{Value: value}, err)
		return nil, bad
	}
	return parsed, err
}

func (s *Server) explain(ctx context.Context, in *struct{ Body explainRequest }) (*reply[explanation], error) {
	parsed, err := s.parseRule(ctx, in.Body.Stream, in.Body.Value)
	if err != nil {
		return nil, err
	}
	var p *post.Post
	if sent := in.Body.Post; len(sent) > 0 && string(sent) != "null" {
		p = new(post.Post)
		if err := new(native.Decoder).DecodeDraft(sent, p); err != nil {
			return nil, input.Refusal("invalid_post", err)
		}
		if steps := parsed.RegexSteps(p); steps > clause.QuickRegexSteps {
			return nil, fault.New(fault.TooLarge, "too_large", "The size of the rule's regular expressions times the bytes "+
				"of the post's texts is %d, over the limit of %d. Try a shorter post, or use millrace rules explain.",
				steps, clause.QuickRegexSteps)
		}
	}
	explained := parsed.Explain(p)
	root := describeClause(explained.Clause, p != nil)
	return &reply[explanation]{explanation{
		Reading:  parsed.String(),
		Warnings: explained.Warnings,
		Matches:  root.Held,
		Clause:   root,
	}}, nil
}

func describeClause(c rule.Clause, tried bool) explainedClause {
	described := explainedClause{Kind: c.Kind, Text: c.Text}
	if tried {
		described.Held = &c.Held
	}
	for _, part := range c.Parts {
		described.Parts = append(described.Parts, describeClause(part, tried))
	}
	return described
}
