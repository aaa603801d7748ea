package main

import (
	"context"

	"github.com/millrace/millrace/internal/cli"
)

type importPercolatorCmd struct {
	connection
	Stream     string   `env:"-" placeholder:"NAME" help:"Add the rules to this stream, and make it if there is none. The default is to print them, which needs no server."`
	Fields     []string `name:"field" env:"-" placeholder:"FIELD=TARGET" help:"What a field of the queries is in a post: keywords, hashtag, mention, geo, meta.KEY, or an operator such as text or from. May be repeated."`
	QueryField string   `placeholder:"FIELD" help:"The percolator field. The default is query, or the only field that holds one."`
	TagField   string   `default:"tag" placeholder:"FIELD" help:"The field of each stored query that becomes its rule's tag."`
	Strict     bool     `help:"Exit with 1, and do nothing, if any query cannot be translated."`
	Files      []string `arg:"" optional:"" name:"file" help:"Replies to a search or a scroll, elasticdump's lines, or a _bulk body; plain or packed. The default is standard input."`
}

func (importPercolatorCmd) Help() string {
	return `Each rule keeps its query's _id. A query that has no rule is named on standard error, with the reason.
Running it twice is safe.

Example:

  echo '{"_id":"q1","_source":{"query":{"match_phrase":{"text":"mill pond"}}}}' | millrace import percolator`
}

func (i *importPercolatorCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.ImportPercolator{
		Files:      i.Files,
		Stream:     i.Stream,
		Fields:     i.Fields,
		QueryField: i.QueryField,
		TagField:   i.TagField,
		Strict:     i.Strict,
	}.Run(ctx, t, i.client())
}
