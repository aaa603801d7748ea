package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/millrace/millrace/internal/cli"
)

type searchCmd struct {
	connection
	Rule     string `arg:"" help:"The rule, in quotes."`
	Since    string `placeholder:"TIME" help:"Only posts from this time on: a date or a time, or how long ago, such as 24h or 7d."`
	Until    string `placeholder:"TIME" help:"Only posts from before this time."`
	Limit    int    `default:"20" help:"The most posts to print. 0 prints all."`
	Viewer   string `placeholder:"USER" help:"Find what this user may see. The default is public posts only."`
	Counts   bool   `help:"Print a table of how many public posts match, in place of the posts."`
	Interval string `enum:"minute,hour,day," default:"" placeholder:"hour" help:"With --counts: minute, hour or day."`
}

func (searchCmd) Help() string {
	return `Prints posts as JSON lines, newest first. An invalid rule is exit 2.

Examples:

  millrace search 'otter -zoo' --since 24h
  millrace search '"sea otter" lang:en' --counts --interval day`
}

func (s *searchCmd) Validate() error {
	switch {
	case s.Limit < 0:
		return errors.New("--limit must be 0 or more")
	case s.Counts && s.Viewer != "":
		return errors.New("--counts is for public posts only, so it takes no --viewer")
	case !s.Counts && s.Interval != "":
		return errors.New("--interval is only for --counts")
	}
	return nil
}

func (s *searchCmd) Run(ctx context.Context, t cli.Terminal) error {
	search := cli.Search{Rule: s.Rule, Since: s.Since, Until: s.Until, Limit: s.Limit, Viewer: s.Viewer}
	if s.Counts {
		search.Interval = cmp.Or(s.Interval, "hour")
	}
	return search.Run(ctx, t, s.client())
}
