package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// AddRules adds rules from the command line, from a file, or both.
type AddRules struct {
	Stream string
	Values []string
	// ID is for a single value. Tag is for every rule that has none.
	ID, Tag string
	File    string
	DryRun  bool
	// Backfill is how far back the rules get stored matches.
	Backfill time.Duration
}

// requestRuleBytes leaves room for JSON's escapes within the server's limit.
const requestRuleBytes = 8 << 20

// Run checks every rule before it sends any. It prints the rules from the command line, and a count of those from the
// file.
func (a AddRules) Run(ctx context.Context, t Terminal, c client.Client) error {
	var rules []client.Rule
	for _, value := range a.Values {
		parsed, err := t.parseRule(value)
		if err != nil {
			return err
		}
		for _, warning := range parsed.Warnings() {
			t.notef("warning: %s", warning)
		}
		rules = append(rules, client.Rule{ID: a.ID, Value: value, Tag: a.Tag})
	}
	if a.File != "" {
		withTag := func(r rulefile.Rule) rulefile.Rule {
			return rulefile.Rule{ID: r.ID, Value: r.Value, Tag: cmp.Or(r.Tag, a.Tag)}
		}
		err := t.readRuleFile(a.File, nil, func(r rulefile.RuleLine) string { return withTag(r.Rule).DerivedID() },
			func(parsed parsedRule) {
				r := withTag(parsed.Rule)
				if r.ID == r.DerivedID() {
					r.ID = "" // the server derives it again, and avoids one that an edited rule has kept
				}
				rules = append(rules, clientRule(r))
			})
		if err != nil {
			return err
		}
	}
	if err := a.send(ctx, t, c, rules); err != nil {
		return err
	}
	for _, r := range rules[:len(a.Values)] {
		if err := printJSON(t, r); err != nil {
			return err
		}
	}
	if a.File == "" {
		return nil
	}
	return printJSON(t, struct {
		Added  int  `json:"added"`
		DryRun bool `json:"dry_run,omitempty"`
	}{len(rules), a.DryRun})
}

func clientRule(r rulefile.Rule) client.Rule {
	return client.Rule{ID: r.ID, Value: r.Value, Tag: r.Tag}
}

// send adds the rules, and fills in the ids that the server gives them.
func (a AddRules) send(ctx context.Context, t Terminal, c client.Client, rules []client.Rule) error {
	bar := t.newProgress("Adding rules", int64(len(rules)), false)
	defer bar.clear()
	old := 0
	unresolved := 0
	for sent := 0; sent < len(rules); {
		end, size := sent, 0
		for ; end < len(rules) && end-sent < rulefile.MaxRuleChanges && size < requestRuleBytes; end++ {
			size += len(rules[end].ID) + len(rules[end].Value) + len(rules[end].Tag)
		}
		change := client.RuleChange{Add: rules[sent:end], Backfill: a.Backfill, DryRun: a.DryRun}
		reply, err := c.ChangeRules(ctx, a.Stream, change)
		if err != nil && sent > 0 {
			return fmt.Errorf("stopped after %d of %d rules, and may be run again: %w", sent, len(rules), err)
		}
		if err != nil {
			return err
		}
		for i, added := range reply.Added {
			rules[sent+i].ID = added.ID
			if slices.Contains(added.Warnings, stream.NotBackfilled) {
				old++
			}
			for _, warning := range added.Warnings {
				if !strings.HasPrefix(warning, catalog.UnresolvedHandle) {
					continue // it was printed when the rule was checked
				}
				unresolved++
				if unresolved <= maxReported {
					bar.clear()
					t.notef("warning: %s", warning)
				}
			}
		}
		bar.add(end - sent)
		sent = end
	}
	if unresolved > maxReported {
		t.notef("warning: %d more rules have handles without DIDs", unresolved-maxReported)
	}
	if old > 0 {
		bar.clear()
		t.notef("warning, for %d of the rules: %s", old, stream.NotBackfilled)
	}
	return nil
}

// DeleteRules deletes rules by id, and prints how many there were.
func DeleteRules(ctx context.Context, t Terminal, c client.Client, stream string, ids []string) error {
	reply, err := c.ChangeRules(ctx, stream, client.RuleChange{Delete: ids})
	if err != nil {
		return err
	}
	return printJSON(t, map[string]int{"deleted": reply.Deleted})
}

// parseRule parses a rule from the command line. If it is invalid, it prints it with a caret under the fault.
func (t Terminal) parseRule(value string) (*rule.Rule, error) {
	parsed, err := rule.Parse(value)
	if refusal, ok := errors.AsType[*rule.Error](err); ok {
		if len(value) <= 200 {
			t.notef("  %s\n  %s^", value, strings.Repeat(" ", refusal.Position-1))
		}
		t.notef("%v", refusal)
		return nil, ErrInvalidRules
	}
	return parsed, err
}

// Explain prints how a rule is read and, given a post as JSON or as bare text, which clauses held. It needs no server.
func Explain(t Terminal, value, postOrText string, listFiles []string) error {
	parsed, err := t.parseRule(value)
	if err != nil {
		return err
	}
	lists, err := t.loadLists(listFiles)
	if err == nil && postOrText != "" {
		parsed, err = lists.give(parsed)
	}
	if err != nil {
		return err
	}
	var p *post.Post
	if postOrText != "" {
		p = &post.Post{Text: postOrText}
		if strings.HasPrefix(postOrText, "{") {
			if err := new(native.Decoder).DecodeDraft([]byte(postOrText), p); err != nil {
				return fmt.Errorf("the post: %w", err)
			}
		}
	}
	explained := parsed.Explain(p)
	var out strings.Builder
	fmt.Fprintf(&out, "Read as: %s\n\n", parsed)
	writeClause(&out, explained.Clause, "", p != nil)
	for _, warning := range explained.Warnings {
		fmt.Fprintf(&out, "\nWarning: %s\n", warning)
	}
	_, err = io.WriteString(t.Out, out.String())
	return err
}

// writeClause writes a clause and its parts, one a line. If they were tried on a post, it says whether each held.
func writeClause(out *strings.Builder, c rule.Clause, indent string, tried bool) {
	switch {
	case tried && c.Held:
		out.WriteString("yes  ")
	case tried:
		out.WriteString("no   ")
	}
	if len(c.Parts) == 0 {
		fmt.Fprintf(out, "%s%s %s\n", indent, c.Kind, c.Text)
		return
	}
	fmt.Fprintf(out, "%s%s\n", indent, strings.ToUpper(c.Kind))
	for _, part := range c.Parts {
		writeClause(out, part, indent+"  ", tried)
	}
}
