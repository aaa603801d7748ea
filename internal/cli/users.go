package cli

import (
	"context"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// ImportUsers sends exports of users to a server.
type ImportUsers struct {
	Files []string
	// Strict fails the command if any line is rejected.
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i ImportUsers) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{client: c, path: client.Path("import", "users"), noun: "line of `export users`", lines: requestLines}
	lines := &postReader{format: network.Native, exports: true}
	return u.run(t, fileSet{names: i.Files, wants: mayHoldPosts}, i.Strict, func(in *inputFile) error {
		return u.sendWhileReading(ctx, func(take func([]recordio.Record) error) error { return lines.read(in, take) })
	})
}
