package cli

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strings"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

// ImportFollows sends files of follows to a server.
type ImportFollows struct {
	Files []string
	// Follower is the user whose list it is, for a network's export.
	Follower string
	Strict   bool
}

// Run carries out the command, and prints the totals.
func (i ImportFollows) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{
		client: c,
		path:   client.Path("follows"),
		header: tabular.AppendFollowsHeader(nil),
		noun:   "follow",
		lines:  requestLines,
	}
	return u.run(t, fileSet{names: i.Files, wants: mayHoldFollows}, i.Strict, func(in *inputFile) error {
		return u.sendWhileReading(ctx, func(take func([]recordio.Record) error) error { return i.read(in, take) })
	})
}

// mayHoldFollows chooses the files of an archive to read follows from. Beside a network's list of follows lie its lists
// of blocks and mutes, which look much the same.
func mayHoldFollows(member string) bool {
	name := strings.ToLower(path.Base(member))
	if strings.HasSuffix(name, ".js") {
		return name == "following.js"
	}
	return name != "outbox.json" && !strings.HasPrefix(name, "blocked_") && !strings.HasPrefix(name, "muted_") &&
		!exportExtras.MatchString(member)
}

// read passes on a file's follows in chunks, each as a line of plain CSV.
func (i ImportFollows) read(in *inputFile, take func([]recordio.Record) error) error {
	var chunk []recordio.Record
	for follow, err := range tabular.ReadFollowsOf(i.Follower, in) {
		if err != nil {
			return errors.Join(take(chunk), in.failed(err))
		}
		if follow.Warning != "" {
			in.warn(follow.Line, follow.Warning)
		}
		record := recordio.Record{Line: follow.Line, Err: follow.Err}
		if follow.Err == nil {
			record.Data = bytes.TrimRight(tabular.AppendFollow(nil, follow), "\r\n")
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
