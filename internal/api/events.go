package api

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/stream/delivery"
)

const maxPartitions = 1024

func (s *Server) addEventsRoute() {
	op := route.Operation("read-events", "GET "+route.StreamPath+"/events", "Read a stream")
	op.Description = "JSON lines that end in CRLF; server-sent events if Accept asks for them; " +
		"one message an event after a WebSocket upgrade. " +
		`The schema is that of the native format; in the others, a post's cursor is in its "millrace" member.`
	op.Parameters = []*huma.Param{
		route.Param("path", "name", huma.TypeString, "The stream."),
		route.Param("query", "cursor", huma.TypeString,
			"An event's cursor to resume after, or start for the oldest that is kept. The default is now."),
		route.Param("query", "follow", huma.TypeBoolean,
			"With false, end once everything acknowledged before the request has been through."),
		route.Param("query", "partition", huma.TypeString,
			"I/N: the I-th of N shares of the posts, divided by id. 0/N is the same as N/N."),
		highlightParam(),
		route.Param("header", "Last-Event-ID", huma.TypeString, "Takes the place of cursor when an EventSource reconnects."),
	}
	events := &huma.Response{
		Description: "Events, in order.",
		Content:     route.Content(sink.LinesType, router.SchemaOf[native.Event](s.Router)),
	}
	events.Content[sink.SSEType] = events.Content[sink.LinesType]
	op.Responses = map[string]*huma.Response{"200": events, "101": {Description: "A WebSocket."}}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Streams)}, s.readEvents)
}

func highlightParam() *huma.Param {
	return route.Param("query", "highlight", huma.TypeBoolean, "Adds highlights to each post: the field and the range of each match.")
}

func (s *Server) readEvents(w http.ResponseWriter, r *http.Request) error {
	request, err := parseEventsRequest(r)
	if err != nil {
		return err
	}
	ctx, end := s.Sessions.Begin(r.Context())
	defer end()
	name := r.PathValue("name")
	reader, err := s.Delivery.Open(ctx, name, request)
	if err != nil {
		return err
	}
	w.Header().Set("Millrace-Cursor", string(reader.Cursor()))
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.sender().OverWebSocket(ctx, w, r, name, reader)
	} else {
		s.sender().OverHTTP(w, r, name, reader, request.Follow)
	}
	return nil
}

func (s *Server) sender() sink.Sender { return sink.Sender{Sessions: s.Sessions, Logger: s.Logger} }

func parseEventsRequest(r *http.Request) (request delivery.Request, err error) {
	query := r.URL.Query()
	request.Cursor = r.Header.Get("Last-Event-ID")
	if request.Cursor == "" {
		request.Cursor = query.Get("cursor")
	}
	if request.Highlight, err = route.BoolQuery(r, "highlight", false); err != nil {
		return request, err
	}
	request.Follow, err = route.BoolQuery(r, "follow", true)
	if err != nil || !query.Has("partition") {
		return request, err
	}
	index, count, _ := strings.Cut(query.Get("partition"), "/")
	request.Partition, err = strconv.ParseUint(index, 10, 16)
	if err == nil {
		request.Partitions, err = strconv.ParseUint(count, 10, 16)
	}
	if err != nil || request.Partitions == 0 || request.Partitions > maxPartitions ||
		request.Partition > request.Partitions {
		return request, fault.New(fault.Malformed, "invalid_request",
			"Write partition=I/N, with I from 1 to N and N at most %d.", maxPartitions)
	}
	return request, nil
}
