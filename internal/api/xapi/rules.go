package xapi

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
)

const xPageSize = 1000

// xRules is every reply about rules. As at X, data is left out when there is none.
type xRules struct {
	Data   []rulefile.Rule `json:"data,omitempty" doc:"The rules that were listed or added."`
	Errors []xRuleError    `json:"errors,omitempty" doc:"Those that were refused."`
	Meta   xRulesMeta      `json:"meta" doc:"Totals and paging."`
}

type xRulesMeta struct {
	Sent        string         `json:"sent" doc:"When the reply was made."`
	ResultCount *int           `json:"result_count,omitempty" doc:"How many rules this page has."`
	NextToken   string         `json:"next_token,omitempty" doc:"Send it as pagination_token for more."`
	Summary     map[string]int `json:"summary,omitempty" doc:"created, not_created, valid and invalid; or deleted and not_deleted."`
	Warnings    []xRuleWarning `json:"warnings,omitempty" doc:"Millrace's own: ways in which the added rules may not mean what they seem to."`
}

type xRuleWarning struct {
	ID     string `json:"id" doc:"The rule's id."`
	Detail string `json:"detail" doc:"What it may not mean as its writer did."`
}

type xRuleError struct {
	Title   string   `json:"title" doc:"X's name for the fault."`
	Type    string   `json:"type" doc:"X's URL for the fault."`
	ID      string   `json:"id,omitempty" doc:"The rule's id."`
	Value   string   `json:"value,omitempty" doc:"The rule."`
	Detail  string   `json:"detail" doc:"The cause, for people."`
	Details []string `json:"details,omitempty" doc:"Each fault in the rule."`
	// Errors is X's way to report a rule that it could not delete.
	Errors []xParameterError `json:"errors,omitempty" doc:"The parameters that were refused."`
}

type xParameterError struct {
	Parameters map[string][]string `json:"parameters" doc:"The values that were sent, by name."`
	Message    string              `json:"message" doc:"What is wrong with them."`
}

// xRuleCounts has its totals as strings and each app's count as a number, as X's specification does.
type xRuleCounts struct {
	Data struct {
		CapPerApp     string          `json:"cap_per_client_app" doc:"The most rules that the stream may have."`
		CapPerProject string          `json:"cap_per_project" doc:"The same as cap_per_client_app."`
		ProjectRules  string          `json:"project_rules_count" doc:"How many it has."`
		App           xAppRuleCount   `json:"client_app_rules_count" doc:"The same count, with the stream as an app."`
		AllApps       []xAppRuleCount `json:"all_project_client_apps" doc:"A list of that one app."`
	} `json:"data" doc:"The counts and the limits."`
}

type xAppRuleCount struct {
	ID    string `json:"client_app_id" doc:"Stands for the stream."`
	Rules int    `json:"rule_count" doc:"How many rules it has."`
}

func (s *API) addXRuleRoutes() {
	allowed := route.Scopes(auth.Streams)
	answer := router.SchemaOf[xRules](s.router)
	op := route.Operation("x-list-rules", "GET "+xStreamPath+"/rules", "List the rules of the key's stream, as X does")
	op.Parameters = []*huma.Param{
		route.Param("query", "ids", huma.TypeString, "Only these, separated by commas."),
		route.Param("query", "max_results", huma.TypeInteger, "1 to 1000, which is the default."),
		route.Param("query", "pagination_token", huma.TypeString, "The next_token of the page before."),
	}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page of rules.", answer)}
	s.router.HandleRaw(route.Route{Operation: op, Scopes: allowed}, s.withXRules(s.listXRules))

	op = route.Operation("x-change-rules", "POST "+xStreamPath+"/rules", "Add or delete rules of the key's stream, as X does")
	op.Description = "The first rule makes the stream, if it is not there."
	op.Parameters = []*huma.Param{
		route.Param("query", "dry_run", huma.TypeBoolean, "Check the change without making it."),
		route.Param("query", "delete_all", huma.TypeBoolean, "Delete every rule. The body is not read."),
	}
	op.RequestBody = &huma.RequestBody{Content: route.Content("application/json",
		router.SchemaOf[wire.XRuleChange](s.router))}
	op.Responses = map[string]*huma.Response{
		"200": route.JSONReply("Rules were deleted; or one to add is invalid, and none was added.", answer),
		"201": route.JSONReply("The rules were added, but for any duplicates.", answer),
	}
	s.router.HandleRaw(route.Route{
		Operation: op,
		Scopes:    allowed,
		BodyLimit: route.RuleChangeBody,
		EffectOf:  effectOfRuleChange,
	}, s.withXRules(s.changeXRules))

	op = route.Operation("x-count-rules", "GET "+xStreamPath+"/rules/counts",
		"Count the rules of the key's stream, as X does")
	router.Handle(s.router, route.Route{Operation: op, Scopes: allowed}, s.countXRules)
}

func (s *API) countXRules(ctx context.Context, _ *struct{}) (*struct{ Body xRuleCounts }, error) {
	st, err := s.xStream(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := s.Streams.SettingsForTiedKey(ctx, st.Name)
	if err != nil {
		return nil, err
	}
	var out struct{ Body xRuleCounts }
	d := &out.Body.Data
	count, err := s.Streams.CountRules(ctx, st.ID)
	d.ProjectRules = strconv.Itoa(count)
	d.CapPerApp = strconv.Itoa(int(settings.Limits.ForTiedKey().Rules))
	d.CapPerProject = d.CapPerApp
	d.App = xAppRuleCount{st.Name, count}
	d.AllApps = []xAppRuleCount{d.App}
	return &out, err
}

// xRulesHandler fills in a reply about the rules of a stream.
type xRulesHandler func(*http.Request, *stream.Stream, *xRules) (status int, err error)

func (s *API) withXRules(fill xRulesHandler) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		st, err := s.xStream(r.Context())
		if err != nil {
			return err
		}
		var out xRules
		status, err := fill(r, st, &out)
		if err != nil {
			return err
		}
		out.Meta.Sent = s.Now().UTC().Format("2006-01-02T15:04:05.000Z")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		respond.JSON(w, out)
		return nil
	}
}

func (s *API) listXRules(r *http.Request, st *stream.Stream, out *xRules) (status int, err error) {
	query := r.URL.Query()
	limit := xPageSize
	if text := query.Get("max_results"); text != "" {
		limit, err = strconv.Atoi(text)
		if err != nil || limit < 1 || limit > xPageSize {
			return 0, xInvalid("max_results must be from 1 to 1000.")
		}
	}
	after, ok := parseXToken(query.Get("pagination_token"))
	if !ok {
		return 0, xInvalid(`pagination_token must be the "next_token" of the page before, unchanged.`)
	}
	if ids := strings.Join(query["ids"], ","); ids == "" {
		out.Data, err = s.Streams.Rules(r.Context(), st.ID, after, limit+1)
	} else {
		out.Data, err = s.xRulesByID(r.Context(), st, strings.Split(ids, ","))
		out.Data = slices.DeleteFunc(out.Data, func(r rulefile.Rule) bool { return r.ID <= after })
		slices.SortFunc(out.Data, func(a, b rulefile.Rule) int { return strings.Compare(a.ID, b.ID) })
	}
	if len(out.Data) > limit {
		out.Data = out.Data[:limit]
		out.Meta.NextToken = xToken(out.Data[limit-1].ID)
	}
	out.Meta.ResultCount = new(len(out.Data))
	return http.StatusOK, err
}

func (s *API) xRulesByID(ctx context.Context, st *stream.Stream, ids []string) ([]rulefile.Rule, error) {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool {
		return input.CheckID("", id) != nil
	})
	return s.Streams.RulesByID(ctx, st.ID, ids)
}

// xToken has X's 16 characters for any id that X could have given.
func xToken(id string) string {
	if n, err := strconv.ParseUint(id, 10, 64); err == nil && strconv.FormatUint(n, 10) == id {
		return fmt.Sprintf("%016x", n)
	}
	return "_" + base64.RawURLEncoding.EncodeToString([]byte(id))
}

func parseXToken(token string) (id string, ok bool) {
	if encoded, other := strings.CutPrefix(token, "_"); other || token == "" {
		id, err := base64.RawURLEncoding.DecodeString(encoded)
		return string(id), err == nil && input.CheckID("", string(id)) == nil
	}
	n, err := strconv.ParseUint(token, 16, 64)
	return strconv.FormatUint(n, 10), err == nil && len(token) == 16
}
