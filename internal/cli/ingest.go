package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

// Ingest sends files of posts to a server.
type Ingest struct {
	Files  []string
	Format network.Format
	Source string
	// Import sends the posts as history.
	Import bool
	// Follows takes the follows that a network sent.
	Follows bool
	// Strict fails the command if any line is rejected.
	Strict bool
}

const (
	// requestLines keeps a request's rejected lines within the number that a reply lists.
	requestLines = 1000
	requestBytes = 4 << 20
	// maxRefusals in a row, without a line getting through, end the command.
	maxRefusals = 60
)

type ingestTotals struct {
	Accepted int `json:"accepted"`
	Repeats  int `json:"repeats"`
	Skipped  int `json:"skipped,omitempty"`
	Rejected int `json:"rejected"`
}

type ingestReply struct {
	ingestTotals
	Errors []struct {
		Line   int
		Reason string
	}
	NextLine int `json:"next_line"`
}

// Run carries out the command, and prints the totals.
func (i Ingest) Run(ctx context.Context, t Terminal, c client.Client) error {
	query := url.Values{"source": {i.Source}, "import": {strconv.FormatBool(i.Import)}, "format": {string(i.Format)},
		"follows": {strconv.FormatBool(i.Follows)}}
	read := func(in *inputFile, take func([]recordio.Record) error) error { return readChunks(in, i.Format, take) }
	u := &upload{client: c, path: client.Path("ingest") + "?" + query.Encode(), read: read, noun: "post", lines: requestLines}
	return u.run(ctx, t, i.Files, i.Strict, u.sendFile)
}

// ImportFollows sends files of follows to a server.
type ImportFollows struct {
	Files  []string
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i ImportFollows) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{
		client: c,
		path:   client.Path("follows"),
		read:   readFollows,
		header: tabular.AppendFollowsHeader(nil),
		noun:   "follow",
		lines:  requestLines,
	}
	return u.run(ctx, t, i.Files, i.Strict, u.sendFile)
}

func (u *upload) run(
	ctx context.Context, t Terminal, files []string, strict bool, sendFile func(context.Context) error,
) (err error) {
	for _, name := range orStdin(files) {
		if u.in, err = t.open(name, "Sending"); err != nil {
			break
		}
		err = sendFile(ctx)
		u.in.close()
		if err != nil {
			break
		}
	}
	if err != nil && u.totals == (ingestTotals{}) {
		return err
	}
	return errors.Join(err, json.NewEncoder(t.Out).Encode(u.totals),
		badLines(u.noun, u.totals.Accepted+u.totals.Skipped, u.totals.Rejected, strict))
}

type upload struct {
	client client.Client
	path   string
	read   func(*inputFile, func([]recordio.Record) error) error
	// header, if there is one, is the first line of every request.
	header []byte
	noun   string
	// lines is the most in one request.
	lines  int
	in     *inputFile
	totals ingestTotals
}

// sendFile reads ahead while a request is out, and sends whatever is at hand, so it serves a file and a live pipe alike.
func (u *upload) sendFile(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunks := make(chan []recordio.Record, 16)
	readErr := make(chan error, 1)
	go func() {
		defer close(chunks)
		readErr <- u.read(u.in, func(chunk []recordio.Record) error { return send(ctx, chunks, chunk) })
	}()
	var pending []recordio.Record
	for taken := 1; ; taken++ {
		select {
		case chunk, more := <-chunks:
			pending = append(pending, chunk...)
			if !more {
				return errors.Join(u.sendAll(ctx, pending), <-readErr)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
		if len(chunks) == 0 || taken%cap(chunks) == 0 {
			if err := u.sendAll(ctx, pending); err != nil {
				return err
			}
			pending = nil
		}
	}
}

// sendAll waits out a server that is busy, and resumes where it says.
func (u *upload) sendAll(ctx context.Context, records []recordio.Record) error {
	for refusals := 0; len(records) > 0; {
		if records[0].Err != nil {
			u.totals.Rejected++
			u.in.report(records[0].Line, records[0].Err.Error())
			records = records[1:]
			continue
		}
		body, count := joinRecords(slices.Clone(u.header), records[:min(len(records), u.lines)])
		first := 1 + bytes.Count(u.header, []byte("\n"))
		reply, err := client.Call[ingestReply](ctx, u.client, http.MethodPost, u.path, body)
		problem, refused := errors.AsType[*client.Problem](err)
		if refused {
			_ = json.Unmarshal(problem.Body, &reply) // without counts, nothing got through
		}
		if err != nil {
			count = min(max(reply.NextLine-first, 0), count)
		}
		u.totals = ingestTotals{u.totals.Accepted + reply.Accepted, u.totals.Repeats + reply.Repeats,
			u.totals.Skipped + reply.Skipped, u.totals.Rejected + reply.Rejected}
		for _, bad := range reply.Errors {
			u.in.report(records[min(max(bad.Line-first, 0), len(records)-1)].Line, bad.Reason)
		}
		records, refusals = records[count:], refusals+1
		if count > 0 {
			refusals = 0
		}
		if err == nil || len(records) == 0 {
			continue
		}
		if !refused || problem.RetryAfter == 0 || refusals == maxRefusals {
			return fmt.Errorf("%s: stopped at line %d: %w", u.in.name, records[0].Line, err)
		}
		u.in.report(records[0].Line, "waiting: "+problem.Detail)
		_ = retry.Pause(ctx, problem.RetryAfter) // the next request reports a context that has ended
	}
	return nil
}

// joinRecords appends the first records to a request's body, one a line, and returns how many it took.
func joinRecords(body []byte, records []recordio.Record) (_ []byte, count int) {
	// The server tells a body's layout from its start, so what is no object must not lead others.
	if records[0].Whole || len(body) == 0 && !bytes.HasPrefix(bytes.TrimSpace(records[0].Data), []byte("{")) {
		return records[0].Data, 1
	}
	for ; count < len(records) && len(body) < requestBytes && records[count].Err == nil; count++ {
		// To JSON a carriage return is what a line feed is: space outside a string, and an error inside.
		body = append(append(body, bytes.ReplaceAll(records[count].Data, []byte("\n"), []byte("\r"))...), '\n')
	}
	return body, count
}
