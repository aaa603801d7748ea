package cli

import (
	"context"
	"errors"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

const importReactionsPath = "/v1/reactions?import=true"

// ImportReactions sends files of past reactions to a server.
type ImportReactions struct {
	Files []string
	// Strict fails the command if any line is rejected.
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i ImportReactions) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{client: c, path: importReactionsPath, noun: "reaction", lines: requestLines}
	return u.run(t, fileSet{names: i.Files}, i.Strict, func(in *inputFile) error {
		return u.sendWhileReading(ctx, func(take func([]recordio.Record) error) error { return readReactions(in, take) })
	})
}

func readReactions(in *inputFile, take func([]recordio.Record) error) error {
	var chunk []recordio.Record
	for reaction, err := range tabular.ReadReactions(in) {
		if err != nil {
			return errors.Join(take(chunk), in.failed(err))
		}
		record := recordio.Record{Line: reaction.Line, Err: reaction.Err}
		if reaction.Err == nil {
			record.Data = tabular.AppendReaction(nil, &reaction)
		}
		chunk = append(chunk, record)
		if len(chunk) == requestLines {
			if err := take(chunk); err != nil {
				return err
			}
			chunk = nil
		}
	}
	return take(chunk)
}
