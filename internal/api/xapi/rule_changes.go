package xapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

func effectOfRuleChange(r *http.Request, body []byte) route.Effect {
	if dryRun, _ := route.BoolQuery(r, "dry_run", false); dryRun {
		return route.Reads
	}
	if all, _ := route.BoolQuery(r, "delete_all", false); all {
		return route.Removes
	}
	if change, err := rulefile.ParseXRuleChange(body); err == nil && change.Delete != nil {
		return route.Removes
	}
	return route.Adds
}

func (s *API) changeXRules(r *http.Request, st *stream.Stream, out *xRules) (status int, err error) {
	dryRun, err := route.BoolQuery(r, "dry_run", false)
	if err != nil {
		return 0, err
	}
	all, err := route.BoolQuery(r, "delete_all", false)
	if err != nil {
		return 0, err
	}
	if all {
		return http.StatusOK, s.deleteAllXRules(r.Context(), st, dryRun, out)
	}
	change, err := rulefile.ParseXRuleChange(middleware.BodyOf(r))
	if _, over := errors.AsType[*input.LimitError](err); over {
		return 0, input.Refusal("", err)
	}
	if err != nil {
		return 0, xInvalid(err.Error())
	}
	if change.Delete != nil {
		return http.StatusOK, s.deleteXRules(r.Context(), st, change.Delete, dryRun, out)
	}
	return s.addXRules(r.Context(), st, change.Add, dryRun, out)
}

// addXRules keys rules by their value, as X does. A duplicate is reported and passed over; an invalid rule stops them
// all.
func (s *API) addXRules(
	ctx context.Context, st *stream.Stream, sent []rulefile.Rule, dryRun bool, out *xRules,
) (status int, err error) {
	values := make([]string, len(sent))
	for i, r := range sent {
		values[i] = r.Value
	}
	known, err := s.Streams.RulesByValue(ctx, st.ID, values)
	if err != nil {
		return 0, err
	}
	idOf := make(map[string]string, len(sent))
	for _, r := range known {
		idOf[r.Value] = r.ID
	}
	var fresh []rulefile.Rule
	for _, r := range sent {
		if id, repeated := idOf[r.Value]; repeated {
			out.Errors = append(out.Errors, xRuleError{
				Title:  "DuplicateRule",
				Type:   xProblems + "duplicate-rules",
				ID:     id,
				Value:  r.Value,
				Detail: "The stream already has this rule.",
			})
			continue
		}
		// From the value alone, so that two calls that add it at once make one rule.
		r.ID = rulefile.Rule{Value: r.Value}.DerivedID()
		idOf[r.Value] = r.ID
		fresh = append(fresh, r)
	}

	derived := make([]*rulefile.Rule, len(fresh))
	for i := range fresh {
		derived[i] = &fresh[i]
	}
	if err := s.Streams.AvoidEditedRules(ctx, st.ID, derived, nil); err != nil {
		return 0, err
	}

	status = http.StatusCreated
	valid := len(fresh)
	out.Meta.Warnings, err = s.applyXRules(ctx, st, fresh, dryRun)
	if bad, ok := errors.AsType[*catalog.BadRules](err); ok {
		status = http.StatusOK
		valid -= bad.Count
		fresh = nil
		err = nil
		for _, r := range bad.Rules {
			detail := strings.TrimSuffix(r.Message+"; "+r.Hint, "; ")
			if r.Position > 0 {
				detail += fmt.Sprintf(" (at position %d)", r.Position)
			}
			out.Errors = append(out.Errors, xRuleError{
				Title:   "UnprocessableEntity",
				Type:    xProblems + "invalid-rules",
				Value:   r.Value,
				Detail:  detail,
				Details: []string{detail},
			})
		}
	}
	out.Data = fresh
	out.Meta.Summary = map[string]int{
		"created":     len(fresh),
		"not_created": len(sent) - len(fresh),
		"valid":       valid,
		"invalid":     len(sent) - valid,
	}
	return status, err
}

func (s *API) applyXRules(
	ctx context.Context, st *stream.Stream, rules []rulefile.Rule, dryRun bool,
) (warnings []xRuleWarning, err error) {
	if st.ID == 0 {
		if added, err := catalog.CheckRules(rules); err != nil || dryRun || len(rules) == 0 {
			return warningsOf(added), err
		}
		settings, err := s.Streams.SettingsForTiedKey(ctx, st.Name)
		if err != nil {
			return nil, err
		}
		if _, _, err := s.Streams.Put(ctx, st.Name, settings); err != nil {
			return nil, err
		}
	}
	result, err := s.Streams.ChangeRules(ctx, st.Name, rulefile.RuleChange{Add: rules}, changeOptions(ctx, dryRun))
	if err != nil {
		return nil, err
	}
	return warningsOf(result.Added), nil
}

func warningsOf(added []catalog.AddedRule) (warnings []xRuleWarning) {
	for _, r := range added {
		for _, warning := range r.Warnings {
			warnings = append(warnings, xRuleWarning{r.ID, warning})
		}
	}
	return warnings
}

func changeOptions(ctx context.Context, dryRun bool) catalog.ChangeOptions {
	if key := middleware.KeyOf(ctx); key.Tied() {
		return catalog.ChangeOptions{DryRun: dryRun, Tied: true, Payer: key.ID}
	}
	return catalog.ChangeOptions{DryRun: dryRun}
}

func (s *API) deleteXRules(
	ctx context.Context, st *stream.Stream, d *rulefile.XRuleDeletion, dryRun bool, out *xRules,
) error {
	byID, err := s.xRulesByID(ctx, st, d.IDs)
	if err != nil {
		return err
	}
	byValue, err := s.Streams.RulesByValue(ctx, st.ID, d.Values)
	if err != nil {
		return err
	}
	found := slices.Concat(byID, byValue)
	ids := map[string]bool{}
	values := map[string]bool{}
	for _, r := range found {
		ids[r.ID] = true
		values[r.Value] = true
	}
	report := func(parameter string, sent []string, known map[string]bool) {
		const message = "Rule does not exist"
		for _, name := range sent {
			if !known[name] {
				out.Errors = append(out.Errors, xRuleError{
					Title:  "Invalid Request",
					Type:   xProblems + "invalid-request",
					Detail: message,
					Errors: []xParameterError{{map[string][]string{parameter: {name}}, message}},
				})
			}
		}
	}
	report("ids", d.IDs, ids)
	report("values", d.Values, values)
	out.Meta.Summary = map[string]int{"deleted": len(ids), "not_deleted": len(out.Errors)}
	return s.dropRules(ctx, st, found, dryRun)
}

func (s *API) deleteAllXRules(ctx context.Context, st *stream.Stream, dryRun bool, out *xRules) error {
	out.Meta.Summary = map[string]int{"deleted": 0, "not_deleted": 0}
	for after := ""; ; {
		rules, err := s.Streams.Rules(ctx, st.ID, after, rulefile.MaxRuleChanges)
		if err == nil {
			err = s.dropRules(ctx, st, rules, dryRun)
		}
		if err != nil || len(rules) == 0 {
			return err
		}
		after = rules[len(rules)-1].ID
		out.Meta.Summary["deleted"] += len(rules)
	}
}

func (s *API) dropRules(ctx context.Context, st *stream.Stream, rules []rulefile.Rule, dryRun bool) error {
	if dryRun || len(rules) == 0 {
		return nil
	}
	var change rulefile.RuleChange
	for _, r := range rules {
		change.Delete = append(change.Delete, r.ID)
	}
	_, err := s.Streams.ChangeRules(ctx, st.Name, change, changeOptions(ctx, false))
	return err
}
