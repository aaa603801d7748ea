package cli

import (
	"context"
	"io"
	"net/http"

	"github.com/millrace/millrace/client"
)

// Export prints all of a server's posts, users, follows or rules.
func Export(ctx context.Context, t Terminal, c client.Client, what string) error {
	response, err := c.Do(ctx, http.MethodGet, client.Path("export", what), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	in := t.download(response.Body, "Exporting")
	if IsTerminal(t.Out) {
		in.progress = nil
	}
	_, err = io.Copy(t.Out, in)
	in.close()
	if hidden := response.Trailer.Get("Millrace-Hidden"); hidden != "" && hidden != "0" {
		t.notef("warning: hidden posts were left out (%s), counting those of private accounts; `export users` has them", hidden)
	}
	return err
}
