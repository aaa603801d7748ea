package cli

import (
	"context"
	"errors"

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
	return u.run(t, fileSet{names: i.Files}, i.Strict, func(in *inputFile) error { return u.sendExamples(ctx, in) })
}

func (u *upload) sendExamples(ctx context.Context, in *inputFile) error {
	var records []recordio.Record
	for e, err := range tabular.ReadLabelled(in) {
		switch {
		case err != nil:
			return errors.Join(u.sendAll(ctx, records), in.failed(err))
		case e.Err != nil:
			u.reject(e.Line, e.Err)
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
