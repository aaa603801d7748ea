package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// ImportOPML makes a source of each feed in a file, and prints the totals. settings are those that they all get.
func ImportOPML(ctx context.Context, t Terminal, c client.Client, file string, settings url.Values) error {
	in, err := t.open(file, "")
	if err != nil {
		return err
	}
	defer in.close()
	document, err := io.ReadAll(io.LimitReader(in, recordio.MaxDocumentBytes+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", in.name, err)
	}
	reply, err := client.Call[struct {
		Created  []string
		Existing int
		Errors   []struct {
			Line   int
			Reason string
		}
	}](ctx, c, http.MethodPost, client.Path("sources")+"?"+settings.Encode(), document)
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	for _, bad := range reply.Errors {
		in.report(bad.Line, bad.Reason)
	}
	if _, err := fmt.Fprintf(t.Out, `{"created":%d,"existing":%d,"rejected":%d}`+"\n", len(reply.Created), reply.Existing,
		len(reply.Errors)); err != nil {
		return err
	}
	return badLines("feed", len(reply.Created)+reply.Existing, len(reply.Errors), false)
}
