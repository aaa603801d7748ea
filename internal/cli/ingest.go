package cli

import (
	"context"
	"net/url"
	"strconv"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// Ingest sends files of posts to a server.
type Ingest struct {
	Files  []string
	Format network.Format
	Source string
	// Author is given to the posts of Twitter's archive and of Mastodon's outbox.
	Author string
	// Visibility is given to the posts of Twitter's archive.
	Visibility string
	// Import sends the posts as history.
	Import bool
	// Follows and Likes take those that a network sent.
	Follows, Likes bool
	// Strict fails the command if any line is rejected.
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i Ingest) Run(ctx context.Context, t Terminal, c client.Client) error {
	query := url.Values{
		"source":  {i.Source},
		"import":  {strconv.FormatBool(i.Import)},
		"format":  {string(i.Format)},
		"follows": {strconv.FormatBool(i.Follows)},
	}
	if i.Likes {
		query.Set("likes", "true")
	}
	if i.Author != "" {
		query.Set("author", i.Author)
	}
	if i.Visibility != "" {
		query.Set("visibility", i.Visibility)
	}
	u := &upload{client: c, path: client.Path("ingest") + "?" + query.Encode(), noun: "post", lines: requestLines}
	posts := &postReader{format: i.Format, hasAuthor: i.Author != "", needsVisibility: i.Visibility == "", exports: i.Import}
	files := fileSet{names: withProtectionHistory(i.Files), wants: mayHoldPosts}
	posts.unpacked = len(files.names) > len(i.Files)
	return u.run(t, files, i.Strict, func(in *inputFile) error {
		return u.sendWhileReading(ctx, func(take func([]recordio.Record) error) error { return posts.read(in, take) })
	})
}
