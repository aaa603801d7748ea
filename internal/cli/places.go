package cli

import (
	"bytes"
	"context"
	"errors"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

// placesInRequest is large, as each request has the server redraw the districts of the countries in it.
const placesInRequest = 100_000

// ImportPlaces sends files of places to a server.
type ImportPlaces struct {
	Files  []string
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i ImportPlaces) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{
		client: c,
		path:   client.Path("spotlight", "places"),
		header: tabular.AppendPlacesHeader(nil),
		noun:   "place",
		lines:  placesInRequest,
	}
	return u.run(t, fileSet{names: i.Files}, i.Strict, func(in *inputFile) error { return u.sendPlaces(ctx, in) })
}

// sendPlaces sends only what the server keeps, which is a small part of a dump.
func (u *upload) sendPlaces(ctx context.Context, in *inputFile) error {
	var records []recordio.Record
	for place, err := range tabular.ReadPlaces(in) {
		switch {
		case err != nil:
			return errors.Join(u.sendAll(ctx, records), in.failed(err))
		case ctx.Err() != nil:
			return ctx.Err()
		case place.Skipped:
			u.totals.Skipped++
		case place.Err != nil:
			u.reject(place.Line, place.Err)
		default:
			records = append(records, recordio.Record{
				Line: place.Line,
				Data: bytes.TrimSuffix(tabular.AppendPlace(nil, place), []byte("\n")),
			})
		}
		if len(records) == placesInRequest {
			if err := u.sendAll(ctx, records); err != nil {
				return err
			}
			records = records[:0]
		}
	}
	return u.sendAll(ctx, records)
}
