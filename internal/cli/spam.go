package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

const examplesInRequest = 1000

// ImportSpam sends files of labelled comments to a server.
type ImportSpam struct {
	Files  []string
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i ImportSpam) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{
		client: c,
		path:   client.Path("relay", "examples"),
		header: []byte(tabular.LabelledHeader),
		noun:   "comment",
		lines:  examplesInRequest,
	}
	return u.run(ctx, t, i.Files, i.Strict, u.sendExamples)
}

func (u *upload) sendExamples(ctx context.Context) error {
	var records []recordio.Record
	for e, err := range tabular.ReadLabelled(u.in) {
		switch {
		case err != nil:
			return errors.Join(u.sendAll(ctx, records), fmt.Errorf("reading %s: %w", u.in.name, err))
		case e.Err != nil:
			u.totals.Rejected++
			u.in.report(e.Line, e.Err.Error())
		default:
			records = append(records, recordio.Record{Line: e.Line, Data: tabular.AppendLabelled(nil, e)})
		}
		if len(records) == examplesInRequest {
			if err := u.sendAll(ctx, records); err != nil {
				return err
			}
			records = records[:0]
		}
	}
	return u.sendAll(ctx, records)
}
