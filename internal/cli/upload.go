package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

const (
	// requestLines keeps a request's rejected lines within the number that a reply lists.
	requestLines = 1000
	requestBytes = 4 << 20
	// maxRefusals in a row, without a line getting through, end the command.
	maxRefusals = 60
)

type uploadTotals struct {
	Accepted int `json:"accepted"`
	Repeats  int `json:"repeats"`
	Skipped  int `json:"skipped,omitzero"`
	Rejected int `json:"rejected"`
}

func (t *uploadTotals) add(more uploadTotals) {
	t.Accepted += more.Accepted
	t.Repeats += more.Repeats
	t.Skipped += more.Skipped
	t.Rejected += more.Rejected
}

// lineMessage is what the server says of one line of a request.
type lineMessage struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

type uploadReply struct {
	uploadTotals
	Errors   []lineMessage `json:"errors"`
	Warnings []lineMessage `json:"warnings"`
	Ignored  []string      `json:"ignored_fields"`
	NextLine int           `json:"next_line"`
}

// upload sends the records of files to one of the server's bulk routes.
type upload struct {
	client client.Client
	path   string
	// header, if there is one, is the first line of every request.
	header []byte
	// noun is what a record is called in messages.
	noun string
	// lines is the most in one request.
	lines int

	// in is the file that is being sent.
	in      *inputFile
	totals  uploadTotals
	ignored input.Ignored
	// assumedPublic is set if any reply warned of that. It is said once, at the end.
	assumedPublic bool
}

// run calls sendFile for each file, and prints the totals.
func (u *upload) run(t Terminal, files fileSet, strict bool, sendFile func(*inputFile) error) error {
	files.activity = "Sending"
	err := t.eachFile(files, func(in *inputFile) error {
		u.in = in
		return sendFile(in)
	})
	t.warnOfIgnored(u.ignored)
	if u.assumedPublic {
		t.notef("warning: %s", network.AssumedPublicWarning)
	}
	if err != nil && u.totals == (uploadTotals{}) {
		return err
	}
	printErr := printJSON(t, u.totals)
	return errors.Join(err, printErr, badLines(u.noun, u.totals.Accepted+u.totals.Skipped, u.totals.Rejected, strict))
}

// sendWhileReading reads ahead during each request, and then sends whatever has been read. So a file goes in large
// requests, and a live pipe without delay.
func (u *upload) sendWhileReading(ctx context.Context, read func(take func([]recordio.Record) error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunks := make(chan []recordio.Record, 16)
	readErr := make(chan error, 1)
	go func() {
		defer close(chunks)
		readErr <- read(func(chunk []recordio.Record) error { return send(ctx, chunks, chunk) })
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

// sendAll waits out a server that is busy, and resumes at the line that it names.
func (u *upload) sendAll(ctx context.Context, records []recordio.Record) error {
	refusals := 0
	for len(records) > 0 {
		if records[0].Err != nil {
			u.reject(records[0].Line, records[0].Err)
			records = records[1:]
			continue
		}
		done, err := u.sendRequest(ctx, records[:min(len(records), u.lines)])
		records = records[done:]
		refusals++
		if done > 0 {
			refusals = 0
		}
		if err == nil || len(records) == 0 {
			continue
		}
		problem, refused := errors.AsType[*client.Problem](err)
		if !refused || problem.RetryAfter == 0 || refusals == maxRefusals {
			return fmt.Errorf("%s: stopped at line %d: %w", u.in.name, records[0].Line, err)
		}
		u.in.report(records[0].Line, "waiting: "+problem.Detail)
		_ = retry.Pause(ctx, problem.RetryAfter) // the next request reports a context that has ended
	}
	return nil
}

// reject reports a line that is not sent.
func (u *upload) reject(line int, err error) {
	u.totals.Rejected++
	u.in.report(line, err.Error())
}

// sendRequest sends the first of the records, and returns how many of them the server has dealt with.
func (u *upload) sendRequest(ctx context.Context, records []recordio.Record) (done int, err error) {
	body, done := joinRecords(slices.Clone(u.header), records)
	firstLine := 1 + bytes.Count(u.header, []byte("\n"))
	reply, err := client.Call[uploadReply](ctx, u.client, http.MethodPost, u.path, body)
	if problem, refused := errors.AsType[*client.Problem](err); refused {
		_ = json.Unmarshal(problem.Body, &reply) // without counts, nothing got through
	}
	if err != nil {
		done = min(max(reply.NextLine-firstLine, 0), done)
	}
	u.totals.add(reply.uploadTotals)
	u.ignored.Add(reply.Ignored...)
	lineInFile := func(m lineMessage) int { return records[min(max(m.Line-firstLine, 0), len(records)-1)].Line }
	for _, m := range reply.Errors {
		u.in.report(lineInFile(m), m.Reason)
	}
	for _, m := range reply.Warnings {
		if m.Reason == network.AssumedPublicWarning {
			u.assumedPublic = true
		} else {
			u.in.warn(lineInFile(m), m.Reason)
		}
	}
	return done, err
}

// joinRecords appends the first records to a request's body, one a line, and returns how many it took.
func joinRecords(body []byte, records []recordio.Record) (_ []byte, count int) {
	// The server detects a body's layout from its start, so a first record that is not an object goes alone.
	if records[0].Whole || len(body) == 0 && !bytes.HasPrefix(bytes.TrimSpace(records[0].Data), []byte("{")) {
		return records[0].Data, 1
	}
	for ; count < len(records) && len(body) < requestBytes && records[count].Err == nil; count++ {
		// JSON treats a carriage return like a line feed: as space outside a string, and as an error inside.
		body = append(body, bytes.ReplaceAll(records[count].Data, []byte("\n"), []byte("\r"))...)
		body = append(body, '\n')
	}
	return body, count
}
