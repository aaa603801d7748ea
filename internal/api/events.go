package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/stream"
)

const (
	linesType     = "application/x-ndjson"
	sseType       = "text/event-stream"
	maxPartitions = 1024
)

func (s *Server) addEventsRoute() {
	op := operation("read-events", "GET "+streamPath+"/events", "Read a stream")
	op.Description = "JSON lines that end in CRLF; server-sent events if Accept asks for them; one message an event after a WebSocket upgrade. " +
		`The schema is that of the native format; in the others, a post's cursor is in its "millrace" member.`
	op.Parameters = []*huma.Param{
		param("path", "name", huma.TypeString, "The stream."),
		param("query", "cursor", huma.TypeString,
			"An event's cursor to resume after, or start for the oldest that is kept. The default is now."),
		param("query", "follow", huma.TypeBoolean,
			"With false, end once everything acknowledged before the request has been through."),
		param("query", "partition", huma.TypeString,
			"I/N: the I-th of N shares of the posts, divided by id. 0/N is the same as N/N."),
		param("header", "Last-Event-ID", huma.TypeString, "Takes the place of cursor when an EventSource reconnects."),
	}
	events := &huma.Response{Description: "Events, in order.", Content: content(linesType, schemaOf[native.Event](s))}
	events.Content[sseType] = events.Content[linesType]
	op.Responses = map[string]*huma.Response{"200": events, "101": {Description: "A WebSocket."}}
	s.handleRaw(route{Operation: op, scopes: scopes(auth.Streams)}, s.readEvents)
}

func (s *Server) readEvents(w http.ResponseWriter, r *http.Request) error {
	request, err := parseEventsRequest(r)
	if err != nil {
		return err
	}
	ctx, end := s.whileWelcome(r.Context())
	defer end()
	name := r.PathValue("name")
	reader, err := s.Delivery.Open(ctx, name, request)
	if err != nil {
		return err
	}
	w.Header().Set("Millrace-Cursor", string(reader.Cursor()))
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		defer reader.Close()
		s.logStreamEnd(ctx, name, s.sendOverSocket(ctx, w, r, reader))
	} else {
		s.sendOverHTTP(w, r, name, reader, request.Follow)
	}
	return nil
}

// logStreamEnd reports why a reader ended, if that was the server's fault.
func (s *Server) logStreamEnd(ctx context.Context, name string, err error) {
	_, refused := errors.AsType[*fault.Error](err)
	if _, gone := errors.AsType[clientError](err); err != nil && !refused && !gone && !errors.Is(err, context.Canceled) {
		s.Logger.ErrorContext(ctx, "a stream failed", "stream", name, "error", err)
	}
}

// clientError is a failure to write to a reader, which is the reader's own affair.
type clientError struct{ error }

func blameClient(err error) error {
	if err == nil {
		return nil
	}
	return clientError{err}
}

func parseEventsRequest(r *http.Request) (request stream.Request, err error) {
	query := r.URL.Query()
	request.Cursor = r.Header.Get("Last-Event-ID")
	if request.Cursor == "" {
		request.Cursor = query.Get("cursor")
	}
	if request.Follow, err = boolQuery(r, "follow", true); err != nil || !query.Has("partition") {
		return request, err
	}
	index, count, _ := strings.Cut(query.Get("partition"), "/")
	if request.Partition, err = strconv.ParseUint(index, 10, 16); err == nil {
		request.Partitions, err = strconv.ParseUint(count, 10, 16)
	}
	if err != nil || request.Partitions == 0 || request.Partitions > maxPartitions || request.Partition > request.Partitions {
		return request, fault.New(fault.Malformed, "invalid_request",
			"Write partition=I/N, with I from 1 to N and N at most %d.", maxPartitions)
	}
	return request, nil
}
