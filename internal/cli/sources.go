package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// opmlTotals is what ImportOPML prints.
type opmlTotals struct {
	Created  int `json:"created"`
	Existing int `json:"existing"`
	Rejected int `json:"rejected"`
}

// ImportOPML makes a source of each feed in a file, and prints the totals. settings are those that they all get.
func ImportOPML(ctx context.Context, t Terminal, c client.Client, file string, settings url.Values) error {
	type importReply struct {
		Created  []string      `json:"created"`
		Existing int           `json:"existing"`
		Errors   []lineMessage `json:"errors"`
	}
	var totals opmlTotals
	err := t.eachFile(fileSet{names: []string{file}, wants: mayHoldOPML}, func(in *inputFile) error {
		document, err := io.ReadAll(io.LimitReader(in, recordio.MaxDocumentBytes+1))
		if err != nil {
			return in.failed(err)
		}
		reply, err := client.Call[importReply](ctx, c, http.MethodPost, client.Path("sources")+"?"+settings.Encode(), document)
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		for _, bad := range reply.Errors {
			in.report(bad.Line, bad.Reason)
		}
		totals.Created += len(reply.Created)
		totals.Existing += reply.Existing
		totals.Rejected += len(reply.Errors)
		return nil
	})
	if err != nil {
		return err
	}
	if err := printJSON(t, totals); err != nil {
		return err
	}
	return badLines("feed", totals.Created+totals.Existing, totals.Rejected, false)
}

// mayHoldOPML passes over the saved articles that feed readers export beside their subscriptions.
func mayHoldOPML(member string) bool {
	extension := strings.ToLower(path.Ext(member))
	return extension == ".opml" || extension == ".xml"
}
