package main

import (
	"context"
	"errors"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/codec/input"
)

type rulesCmd struct {
	Add     addRulesCmd    `cmd:"" help:"Add rules to a stream."`
	List    listRulesCmd   `cmd:"" help:"List a stream's rules, as JSON lines that add and match read."`
	Delete  deleteRulesCmd `cmd:"" help:"Delete rules by id."`
	Explain explainCmd     `cmd:"" help:"Show how a rule is read, and try it on a post. Needs no server."`
}

type addRulesCmd struct {
	onStream
	Values   []string `arg:"" optional:"" name:"rule" help:"Rules, each in quotes."`
	File     string   `placeholder:"FILE" help:"A file of rules, as for match. \"-\" is standard input."`
	ID       string   `help:"An id for a single rule. A known id is replaced."`
	Tag      string   `help:"A tag for the rules that have none."`
	Backfill string   `placeholder:"PERIOD" help:"Also deliver their stored matches from this far back, such as 24h or 7d."`
	DryRun   bool     `help:"Check the rules without adding them."`
}

func (addRulesCmd) Help() string {
	return `Every rule is checked before any is sent; an invalid one is exit 2.

Examples:

  millrace rules add otters 'otter -zoo' '"sea otter"' --tag wildlife
  millrace rules add otters --file rules.jsonl --backfill 7d`
}

func (a *addRulesCmd) Validate() error {
	switch {
	case len(a.Values) == 0 && a.File == "":
		return errors.New("give a rule, or --file")
	case a.ID != "" && len(a.Values) != 1:
		return errors.New("--id is for exactly one rule; put a rule of several words in quotes")
	}
	return nil
}

func (a *addRulesCmd) Run(ctx context.Context, t cli.Terminal) error {
	backfill, ok := input.ParsePeriod(a.Backfill)
	if !ok && a.Backfill != "" {
		return errors.New("--backfill must be a time from a second to 100 years, such as 24h or 7d")
	}
	return cli.AddRules{
		Stream:   a.Stream,
		Values:   a.Values,
		ID:       a.ID,
		Tag:      a.Tag,
		File:     a.File,
		DryRun:   a.DryRun,
		Backfill: backfill,
	}.Run(ctx, t, a.client())
}

type listRulesCmd struct {
	onStream
	Text string   `help:"Only rules with this in their value, tag or id, in any letter case."`
	Tag  string   `help:"Only rules with exactly this tag."`
	IDs  []string `name:"id" sep:"none" placeholder:"ID" help:"Only the rule with this id. May be repeated."`
}

func (l *listRulesCmd) Run(ctx context.Context, t cli.Terminal) error {
	query := client.RuleFilter{Text: l.Text, Tag: l.Tag, IDs: l.IDs}.Query()
	return cli.List(ctx, t, l.client(), client.Path("streams", l.Stream, "rules")+"?"+query.Encode(), "rules")
}

type deleteRulesCmd struct {
	onStream
	IDs []string `arg:"" name:"id" help:"The rules' ids."`
}

func (d *deleteRulesCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.DeleteRules(ctx, t, d.client(), d.Stream, d.IDs)
}

type explainCmd struct {
	listFiles
	Rule string `arg:"" help:"The rule, in quotes."`
	Post string `arg:"" optional:"" help:"A post to try it on: its text, or its JSON."`
}

func (e *explainCmd) Run(t cli.Terminal) error { return cli.Explain(t, e.Rule, e.Post, e.Lists) }
