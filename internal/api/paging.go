package api

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
)

const (
	defaultLimit = 20
	waitTimeout  = 30 * time.Second
)

// The cursor of a timeline or a list of relations is a direction and a sort key, in hexadecimal. A sort key is a place
// in time, so the cursor never expires. A restored server appends its log's epoch, so that it can refuse a sort key
// that was handed out after the backup.
const (
	backward byte = iota + 1
	forward
)

func (s *Server) appendListCursor(dst []byte, key eventlog.SortKey, direction byte) []byte {
	raw := [9]byte{direction}
	binary.BigEndian.PutUint64(raw[1:], uint64(key))
	return append(hex.AppendEncode(dst, raw[:]), s.Log.KeyEpoch()...)
}

func (s *Server) listCursor(key eventlog.SortKey, direction byte) string {
	return string(s.appendListCursor(nil, key, direction))
}

func (s *Server) parseListCursor(cursor string) (key eventlog.SortKey, direction byte, err error) {
	raw, err := hex.DecodeString(cursor)
	if err != nil || len(raw) != 9 && len(raw) != 17 || raw[0] != backward && raw[0] != forward || raw[1] >= 0x7f {
		return 0, 0, fault.New(fault.Malformed, "invalid_cursor",
			`That is not a cursor of this list. Send an item's "cursor", or a page's "next" or "newest", unchanged.`)
	}
	key = eventlog.SortKey(binary.BigEndian.Uint64(raw[1:]))
	if !s.Log.SharesKey(hex.EncodeToString(raw[9:]), key) {
		return 0, 0, fault.New(fault.Gone, "cursor_unknown",
			"That cursor is from another server, or from after the backup that this one was restored from. "+
				"Read the list again without it.")
	}
	return key, raw[0], nil
}

// A long cursor is a list's cursor for the latest key in it, by which a restored server knows it, and then a mark of its
// kind and its own bytes.
const (
	threadMark = ".t"
	rankMark   = ".r"
)

func (s *Server) appendLongCursor(dst []byte, last eventlog.SortKey, mark string, data []byte) []byte {
	dst = append(s.appendListCursor(dst, last, backward), mark...)
	return base64.RawURLEncoding.AppendEncode(dst, data)
}

func (s *Server) parseLongCursor(cursor, mark string) ([]byte, error) {
	short, encoded, marked := strings.Cut(cursor, mark)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !marked || err != nil {
		return nil, errInvalidNext()
	}
	_, _, err = s.parseListCursor(short)
	return data, err
}

func errInvalidNext() error {
	return fault.New(fault.Malformed, "invalid_cursor",
		`That is not a cursor of this list in this order. Send the "next" of the page before, unchanged.`)
}

func directionOf(span eventlog.Span) byte {
	if span.Forward {
		return forward
	}
	return backward
}

func pagingParams() []*huma.Param {
	return []*huma.Param{
		route.Param("query", "limit", huma.TypeInteger, "1 to 200. The default is 20."),
		route.Param("query", "cursor", huma.TypeString,
			"The next of the page before, or an item's cursor to get what is older."),
		route.Param("query", "after", huma.TypeString,
			"The newest of an earlier page, or an item's cursor: get the items that came next after it."),
		waitParam(),
	}
}

func waitParam() *huma.Param {
	return route.Param("query", "wait", huma.TypeBoolean,
		"First wait for everything acknowledged so far, such as posts sent in bulk.")
}

// openPage reads the parameters that all lists in order of sort key take, and waits if they ask for that.
func (s *Server) openPage(r *http.Request, query url.Values, limit int) (span eventlog.Span, _ int, err error) {
	if limit, err = limitOf(query, limit); err != nil {
		return span, 0, err
	}
	span.Before = eventlog.MaxKey
	if after := query.Get("after"); after != "" {
		span.Forward = true
		if span.After, _, err = s.parseListCursor(after); err != nil {
			return span, 0, err
		}
	}
	if cursor := query.Get("cursor"); cursor != "" {
		key, direction, err := s.parseListCursor(cursor)
		if err != nil {
			return span, 0, err
		}
		span.Forward = direction == forward
		span = span.Past(key)
	}
	return span, limit, s.waitIfAsked(r, query)
}

func limitOf(query url.Values, absent int) (int, error) {
	text := query.Get("limit")
	if text == "" {
		return absent, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > timeline.MaxLimit {
		return 0, fault.New(fault.Invalid, "invalid_request", "Write limit as a whole number from 1 to %d.", timeline.MaxLimit)
	}
	return limit, nil
}

func (s *Server) waitIfAsked(r *http.Request, query url.Values) error {
	if !query.Has("wait") {
		return nil
	}
	if wait, err := route.BoolQuery(r, "wait", false); err != nil || !wait {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), waitTimeout)
	defer cancel()
	// Matching first, as it adds its filings to the log.
	if s.Matcher.Wait(ctx, s.Log.Head()) != nil {
		return fault.New(fault.Unavailable, "store_behind",
			"Matching is too far behind to wait for. Try again, or leave out wait.")
	}
	return s.SharedStage.SyncAll(ctx)
}
